"""Scripts written for MXNet run unchanged, and print what they printed there."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mxops

PROGRAMS = Path(__file__).parent / "programs"
MODELS = Path(__file__).parent.parent / "data/models"
DECIMAL = re.compile(r"(-?\d+\.\d{4,}(?:e[+-]\d+)?)")


def python(*arguments, cwd):
    environment = {**os.environ, "PYTHONPATH": str(Path(mxops.__file__).parent.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)


def run(*arguments, cwd):
    return python("-m", "mxops.mxnet", *arguments, cwd=cwd)


@pytest.mark.parametrize("record", sorted(PROGRAMS.glob("*.txt")), ids=lambda path: path.stem)
def test_a_script_prints_what_it_did_under_mxnet(record, tmp_path):
    result = run(record.with_suffix(".py"), MODELS, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    for line, recorded in zip(result.stdout.splitlines(), record.read_text().splitlines(), strict=True):
        parts, wanted = DECIMAL.split(line), DECIMAL.split(recorded)
        assert parts[::2] == wanted[::2]
        numbers = [float(number) for number in wanted[1::2]]
        bound = 1e-4 * max(map(abs, numbers), default=0) + 2e-6
        assert [float(number) for number in parts[1::2]] == pytest.approx(numbers, abs=bound), recorded


def test_a_script_gets_its_arguments_its_folder_and_its_exit_status(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/beside.py").write_text("from mxnet.io import DataBatch\nimport mxnet.ndarray.contrib")
    (tmp_path / "app/main.py").write_text(
        "import os, sys, beside, mxnet, mxops.mxnet.io\nassert os.path.isabs(__file__)\n"
        "print(__name__, sys.argv[1:], beside.DataBatch is mxops.mxnet.io.DataBatch, mxnet is mxops.mxnet)\n"
        "sys.exit(3)"
    )
    result = run("app/main.py", "--help", "-m", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (3, "__main__ ['--help', '-m'] True True\n")
    result = run("-m", "main", "x", cwd=tmp_path / "app")
    assert (result.returncode, result.stdout) == (3, "__main__ ['x'] True True\n")


def test_spawned_workers_import_the_stand_in_too(tmp_path):
    (tmp_path / "main.py").write_text(
        "import multiprocessing, mxnet as mx\n"
        "def double(x): return x * mx.nd.array([2])\n"
        "if __name__ == '__main__':\n"
        "    with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
        "        print(pool.apply_async(double, [mx.nd.ones(1)]).get(60).asscalar())"
    )
    assert run("main.py", cwd=tmp_path).stdout == "2.0\n"


def test_a_gpu_draws_one_warning_that_points_at_the_script(tmp_path):
    (tmp_path / "main.py").write_text(
        "import warnings, mxnet as mx\nwarnings.simplefilter('always')\n"
        "for n in range(3): print(mx.nd.ones(2, mx.gpu(n)).as_in_context(mx.gpu()).sum().asscalar())"
    )
    result = run("main.py", cwd=tmp_path)
    assert result.stdout == "2.0\n" * 3
    assert result.stderr.count("runs on the CPU") == 1
    assert "main.py:3" in result.stderr


@pytest.mark.parametrize(("arguments", "message"), [([], "usage"), (["absent.py"], "there is no script absent.py")])
def test_a_wrong_command_line(arguments, message, tmp_path):
    result = run(*arguments, cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr


def test_importing_the_stand_in_does_not_claim_the_name_mxnet(tmp_path):
    code = "import sys, mxops.mxnet; assert 'mxnet' not in sys.modules"
    assert python("-c", code, cwd=tmp_path).returncode == 0
