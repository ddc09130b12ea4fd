"""A forked child computes the right result and never waits for its parent's threads."""

import ctypes.util
import textwrap

import pytest
from fresh_python import output_of

PARENT = """
import multiprocessing, os, signal, threading
import numpy as np
import mxops

x = np.random.default_rng(0).integers(-9, 9, (700, 600)).astype(np.float32)
rows = np.arange(3000) * 7 % 700

def is_right(_=None):
    return (
        np.array_equal(mxops.transpose(x), x.T)
        and np.array_equal(mxops.multiply(x, x), x * x)
        and np.array_equal(mxops.sum(x, axis=0), x.sum(0))
        and np.array_equal(mxops.take(x, rows), x[rows])
    )

def holds_in_child(check):
    child = os.fork()
    if child == 0:
        signal.alarm(100)  # a hung child must not outlive the test
        os._exit(0 if check() else 1)
    return os.waitpid(child, 0)[1] == 0

mxops.set_num_threads(3)
assert is_right()
"""


def after_threaded_work(program):
    return output_of(PARENT + textwrap.dedent(program))


def test_child_and_grandchild_are_right_and_so_is_the_parent_afterwards():
    program = """
        before = mxops.get_num_threads()
        print(holds_in_child(lambda: is_right() and holds_in_child(is_right)))
        print(is_right(), mxops.get_num_threads() == before)
    """
    assert after_threaded_work(program).split() == ["True"] * 3


def test_child_stays_serial_whatever_it_asks_for():
    program = """
        def ask_for_threads():
            mxops.set_num_threads(4)
            with mxops.num_threads(2):
                return mxops.get_num_threads() == 1 and is_right()

        print(holds_in_child(ask_for_threads))
    """
    assert after_threaded_work(program) == "True"


def test_fork_while_another_thread_computes():
    program = """
        done = threading.Event()

        def compute():
            while not done.is_set():
                mxops.transpose(x)

        thread = threading.Thread(target=compute)
        thread.start()
        print(all(holds_in_child(is_right) for _ in range(8)))
        done.set()
    """
    assert after_threaded_work(program) == "True"


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_multiprocessing_pool(method):
    program = f"""
        with multiprocessing.get_context({method!r}).Pool(2) as pool:
            results = pool.map_async(mxops.transpose, [x, x + 1]).get(timeout=100)
        print(np.array_equal(results, [x.T, x.T + 1]))
    """
    assert after_threaded_work(program) == "True"


@pytest.mark.skipif(not ctypes.util.find_library("gomp"), reason="needs the system's GNU OpenMP")
def test_child_that_is_first_to_import_after_another_library_ran_threads():
    program = """
        import ctypes, os, signal
        import numpy as np

        libc, openmp = ctypes.CDLL(None), ctypes.CDLL("libgomp.so.1")
        openmp.GOMP_parallel(libc.sched_yield, None, 2, 0)
        if os.fork() == 0:
            signal.alarm(20)
            import mxops

            mxops.set_num_threads(2)
            os._exit(int(mxops.sum(np.ones(1 << 20)).item() != 1 << 20))
        print(os.wait()[1])
    """
    assert output_of(textwrap.dedent(program)).strip() == "0"
