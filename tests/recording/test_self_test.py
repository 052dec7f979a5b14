import json

from tests.cuda.standin.building import build
from tests.support import run


def self_tests(expect=0, **env):
    done = run("doctor", "--self-test", "--format", "json", env=env, expect=expect)
    return {each["name"]: each["self_test"] for each in json.loads(done.stdout)["backends"]}


def test_usable_backends_record_real_work(tmp_path):
    results = self_tests(**build(tmp_path))
    assert results["opencl"]["passed"] and "1 kernel" in results["cuda"]["summary"]


def test_a_device_that_cannot_run_the_program_fails_it():
    results = self_tests(expect=1, POCL_EXTRA_BUILD_FLAGS="-Dget_global_id=missing")
    assert not results["opencl"]["passed"] and "clBuildProgram" in results["opencl"]["summary"]
    assert results["cuda"] is None
