"""The NCCL that PyTorch installs. Without a GPU it gets as far as refusing a null communicator."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import accelscope
from accelscope.backends.nccl.table import FUNCTIONS, REDUCTIONS, RESULTS, TYPES
from tests.support import run

if "ACCELSCOPE_NCCL" not in os.environ:
    pytest.skip("ACCELSCOPE_NCCL is not set", allow_module_level=True)
PREFIX = Path(os.environ["ACCELSCOPE_NCCL"])
HEADER = (PREFIX / "include/nccl.h").read_text()

# As in PyTorch: an extension that is opened privately is linked to NCCL, and binds at once.
EXTENSION = """
int ncclAllReduce(void *, void *, unsigned long, int, int, void *, void *);
int reduce(void) { return ncclAllReduce(0, 0, 123, 7, 0, 0, 0); }
"""
PROGRAM = """
#include <dlfcn.h>
int main(int count, char **words) {
    return ((int (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "reduce"))();
}
"""


def test_functions_take_what_the_header_says():
    words = {"size_t": "size", "int": "i32", "ncclDataType_t": "i32", "ncclRedOp_t": "i32"}
    for function in FUNCTIONS:
        (declared,) = re.findall(rf"ncclResult_t\s+{function.name}\((.*?)\);", HEADER, re.DOTALL)
        parameters = [each.split() for each in declared.split(",") if each not in ("", "void")]
        types = ["ptr" if "*" in "".join(it) else words.get(it[0], "ptr") for it in parameters]
        assert list(function.parameters.values()) == types, function.name


def test_constants_are_the_header_s():
    reductions = [f"nccl{name.title()}" for name in REDUCTIONS]
    for names in (RESULTS, list(TYPES), reductions):
        for code, name in enumerate(names):
            assert re.search(rf"\b{name}\s*=\s*{code}\b", HEADER), name


def test_a_call_from_an_extension_is_recorded_and_logged(tmp_path):
    lib, extension, program = PREFIX / "lib", tmp_path / "extension.so", tmp_path / "program"
    linking = ["-shared", "-fPIC", f"-L{lib}", "-l:libnccl.so.2", f"-Wl,-rpath,{lib},-z,now"]
    for source, output, flags in [(EXTENSION, extension, linking), (PROGRAM, program, ["-ldl"])]:
        subprocess.run(["cc", "-xc", "-", "-o", output, *flags], input=source.encode(), check=True)
    path = tmp_path / "run.parquet"
    done = run("record", "-o", path, "--log", "calls", "--", program, extension, expect=4)
    assert "count=123" in done.stderr
    calls = accelscope.load(path).events.filter(backend="nccl")
    assert calls.select("name", "bytes", "error").rows() == [
        ("ncclAllReduce", 492, "ncclInvalidArgument")
    ]


def test_the_status_has_the_version(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(PREFIX / "lib"))
    parts = re.findall(r"define NCCL_(?:MAJOR|MINOR|PATCH) (\d+)", HEADER)
    assert accelscope.backend("nccl").version == ".".join(parts)
