"""What the command line says of itself, and what bash completes."""

import shutil
import subprocess

import pytest

import accelscope
from tests.support import ACCELSCOPE, run


def test_the_version():
    assert run("--version").stdout == f"accelscope {accelscope.__version__}\n"


def test_short_help_is_ours_before_the_program_and_the_programs_after_it(tmp_path):
    assert "--last 30s" in run("record", "-h").stdout
    assert run("record", "echo", "-h", "--version", cwd=tmp_path).stdout == "-h --version\n"


@pytest.mark.parametrize("words", [["run.parquet"], ["SELECT 1"], ["SELECT 1", "run.parquet"]])
def test_query_says_what_it_takes(words, tmp_path):
    (tmp_path / "run.parquet").touch()
    assert "a trace and then SQL" in run("query", *words, expect=2, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("record train.py", "Put `python` before it"),
        ("diff model.onnx model.onnx", "accelscope layers MODEL -o"),
        ("layers model.onnx -o layers.json", "--format json"),
        ("record -- sh missing.sh", "failed first, with exit status"),
    ],
)
def test_a_newcomers_mistake_gets_its_next_step(words, advice, tmp_path):
    for name in ("train.py", "model.onnx"):
        (tmp_path / name).write_bytes(b"\x08\x07")
    done = subprocess.run(
        [ACCELSCOPE, *words.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode and advice in " ".join(done.stderr.split())


@pytest.fixture(scope="module")
def completion():
    if not shutil.which("bash"):
        pytest.skip("there is no bash")
    return run(env={"_ACCELSCOPE_COMPLETE": "source_bash"}).stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("re", ["record", "report"]),
        ("diff a b --format h", ["html"]),
        ("report a --table kernel", ["kernel_types", "kernels"]),
        ("record --backends nvtx,n", ["nvtx,nccl"]),
        ("report ru", []),  # bash then offers files
    ],
)
def test_bash_completes(typed, offered, completion):
    script = f"""{completion}
        COMP_WORDS=(accelscope {typed}) COMP_CWORD={len(typed.split())}
        _accelscope_completion {ACCELSCOPE}; echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offered
