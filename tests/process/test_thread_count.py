"""Where the thread count comes from, and that kernels use it."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fresh_python import attempt, granted, needs_linux, needs_openmp, output_of

import mxops
from mxops.kernels.runtime import machine, openmp

REPORT = "import mxops; print(mxops.get_num_threads())"


@pytest.fixture(autouse=True)
def no_process_count():
    outer = openmp.swap_process_count(0)
    yield
    openmp.swap_process_count(outer)


def count_in_another_thread():
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(mxops.get_num_threads).result()


def test_set_num_threads_is_for_the_process_and_num_threads_for_one_thread():
    mxops.set_num_threads(5)
    with mxops.num_threads(3):
        assert (mxops.get_num_threads(), count_in_another_thread()) == (granted(3), granted(5))
    assert mxops.get_num_threads() == granted(5)


def test_num_threads_nests_and_survives_an_error():
    with mxops.num_threads(3):
        with pytest.raises(KeyError), mxops.num_threads(7):
            raise KeyError
        assert mxops.get_num_threads() == granted(3)


@pytest.mark.parametrize(
    ("count", "error"), [(0, ValueError), (-1, ValueError), (10**6, ValueError), (2.0, TypeError), (True, TypeError)]
)
def test_bad_count_is_refused_and_changes_nothing(count, error):
    mxops.set_num_threads(3)
    with pytest.raises(error, match="set_num_threads: the thread count"):
        mxops.set_num_threads(count)
    with pytest.raises(error, match="num_threads: the thread count"), mxops.num_threads(count):
        pass
    assert mxops.get_num_threads() == granted(3)


def test_a_long_value_is_shortened_in_the_refusal():
    with pytest.raises(TypeError, match=r"not an array of shape \(900,\)$"):
        mxops.set_num_threads(np.arange(900))


@needs_linux
def test_default_is_every_available_cpu():
    cpus = len(os.sched_getaffinity(0))
    assert int(output_of(REPORT)) == granted(min(cpus, machine.cpu_quota() or cpus))


@pytest.mark.parametrize(
    ("variables", "count"),
    [
        ({"OMP_NUM_THREADS": "1"}, 1),
        ({"OMP_THREAD_LIMIT": "1"}, 1),
        ({"MXOPS_NUM_THREADS": "1"}, 1),
        ({"MXOPS_NUM_THREADS": "37", "OMP_NUM_THREADS": "1"}, 37),
    ],
)
def test_environment_sets_the_default(variables, count):
    assert int(output_of(REPORT, **variables)) == granted(count)


@pytest.mark.parametrize(
    ("name", "value"),
    [("MXOPS_NUM_THREADS", "many"), ("MXOPS_NUM_THREADS", "0"), ("MXOPS_CACHE_MB", "-1"), ("MXOPS_SIMD", "mmx")],
)
def test_bad_setting_is_named_on_import(name, value):
    last_line = attempt("import mxops", **{name: value}).stderr.splitlines()[-1]
    assert name in last_line
    assert value in last_line


@needs_linux
def test_default_heeds_affinity():
    assert output_of(f"import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); {REPORT}") == "1"


def test_default_heeds_threadpoolctl():
    program = """
        import mxops, threadpoolctl
        before = mxops.get_num_threads()
        with threadpoolctl.threadpool_limits(1):
            print(mxops.get_num_threads())
        print(mxops.get_num_threads() == before)
    """
    assert output_of(program).split() == ["1", "True"]


def test_default_heeds_the_quota_but_an_explicit_count_does_not(monkeypatch):
    monkeypatch.setattr(machine, "cpu_quota", lambda: 1)
    assert mxops.get_num_threads() == 1
    with mxops.num_threads(4):
        assert mxops.get_num_threads() == granted(4)


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/", {}, None),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "1000 100000"}, 1),
        ("0::/pod/app", {"pod/cpu.max": "300000 100000", "pod/app/cpu.max": "800000 100000"}, 3),
        ("4:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ("4:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ("0::/a b:c\rd", {"a b:c\rd/cpu.max": "300000 100000"}, 3),
        ("0::/a:/b", {"b/cpu.max": "100000 100000"}, None),
        ("0::/../beside", {"cpu.max": "100000 100000"}, None),
        ("4:cpuacct,cpu:/a", {"cpuacct,cpu/a/cpu.cfs_quota_us": "20", "cpuacct,cpu/a/cpu.cfs_period_us": "10"}, 2),
        ("3:cpuset:/a\n1:cpu:/b\n0::/a", {"cpu/a/cpu.cfs_quota_us": "10", "cpu/a/cpu.cfs_period_us": "10"}, None),
        ("9:name=systemd:/a\n0::/b", {"a/cpu.max": "10 10", "b/cpu.max": "50 10"}, 5),
    ],
)
def test_quota_is_read_from_control_groups(membership, files, quota, tmp_path):
    contents = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert machine.cpu_quota(tmp_path) == quota


def test_cache_sizes_are_read_by_level(tmp_path):
    for index, size in enumerate(["48K", "32K", "1280K", "49152K"]):
        folder = tmp_path / f"sys/devices/system/cpu/cpu0/cache/index{index}"
        folder.mkdir(parents=True)
        (folder / "size").write_text(size + "\n")
    assert (machine.second_cache_bytes(tmp_path), machine.largest_cache_bytes(tmp_path)) == (1280 << 10, 48 << 20)


@pytest.mark.parametrize(
    ("variables", "spins"),
    [
        ({}, "5000"),
        ({"KMP_BLOCKTIME": "200"}, "5000"),
        ({"GOMP_SPINCOUNT": "7"}, "7"),
        ({"OMP_WAIT_POLICY": "passive"}, "0"),
    ],
)
def test_gnu_runtime_spins_briefly_unless_its_own_setting_is_given(variables, spins):
    report = attempt("import mxops", OMP_DISPLAY_ENV="verbose", **variables).stderr
    if "GOMP_SPINCOUNT" not in report or "KMP_" in report:
        pytest.skip("this build does not use GNU's OpenMP")
    assert f"GOMP_SPINCOUNT = '{spins}'" in report


@needs_linux
@needs_openmp
def test_only_a_large_call_starts_threads_and_as_many_as_asked():
    program = """
        import os
        import numpy as np
        import mxops

        before = len(os.listdir("/proc/self/task"))
        for count, size in [(4, 100), (1, 1 << 20), (4, 1 << 20)]:
            with mxops.num_threads(count):
                mxops.negative(np.ones(size))
            print(len(os.listdir("/proc/self/task")) - before)
    """
    assert output_of(program).split() == ["0", "0", "3"]


@needs_linux
@needs_openmp
@pytest.mark.parametrize("call", ["a @ a", "np.dot(a, a)", "np.linalg.solve(a, a)", "np.linalg.slogdet(a)[1]"])
def test_short_calls_wake_no_thread_while_blas_spins_after_a_traced_call(call):
    program = f"""
        import os, time
        import numpy as np
        import mxops

        def loss(a):
            return np.sum({call})

        def threads_started():
            before = len(os.listdir("/proc/self/task"))
            with mxops.num_threads(4):
                mxops.negative(np.ones(1 << 18))
            return len(os.listdir("/proc/self/task")) - before

        mxops.set_num_threads(1)
        mxops.grad(loss)(np.eye(3))
        start = time.monotonic()
        mxops.grad(loss)(np.eye(100))
        print(threads_started() if time.monotonic() - start < 0.05 else "stalled")
        time.sleep(0.2)
        print(threads_started())
    """
    while_spinning, afterwards = output_of(program).split()
    assert afterwards == "3"
    if while_spinning == "stalled":
        pytest.skip("the machine was too busy to make the call while BLAS's threads spin")
    assert while_spinning == "0"


def test_result_is_whole_when_fewer_threads_arrive_than_were_asked_for():
    program = """
        import numpy as np
        import mxops

        x = np.arange(1 << 20).reshape(1024, 1024)
        print(np.array_equal(mxops.transpose(x), x.T), mxops.sum(x).item() == x.sum())
    """
    assert output_of(program, MXOPS_NUM_THREADS="8", OMP_THREAD_LIMIT="2") == "True True"
