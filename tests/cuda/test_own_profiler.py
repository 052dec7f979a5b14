"""A program's own profiler gets every record from its start, however it reaches CUPTI."""

import subprocess
from pathlib import Path

import pytest

from tests.cuda.standin.building import REAL_CUPTI, build_library, compile_c

PROGRAM = """
    import ctypes, gpu
    {before}
    gpu.launch("ours")
    gpu.synchronize()
    profiler = ctypes.CDLL("{library}")
    assert profiler.start() == 0
    for _ in range(5):
        gpu.launch("theirs")
    gpu.synchronize()
    profiler.stop()
    assert ctypes.c_int.in_dll(profiler, "kernels").value == 5
    assert ctypes.c_int.in_dll(profiler, "surprises").value == 0
"""


@pytest.fixture
def profiler(standin, tmp_path):
    def built(binding="now"):
        library = tmp_path / "libprofiler.so"
        build_library("profiler.c", library, 13, standin["ACCELSCOPE_CUPTI"], f"-Wl,-z,{binding}")
        return library

    return built


@pytest.mark.parametrize(
    ("binding", "before"),
    [
        ("now", "ctypes.CDLL('{}')"),
        ("lazy", "ctypes.CDLL(None).dlopen(b'{}', 1)"),
        ("now", "pass"),
    ],
    ids=["bound before", "bound lazily", "loaded later"],
)
def test_it_is_left_working(recorded, profiler, binding, before):
    library = profiler(binding)
    trace = recorded(PROGRAM.format(library=library, before=before.format(library)))
    assert trace.events.filter(kind="kernel")["name"].to_list() == ["ours"]
    assert +trace.metadata.health == {"displaced": 1}
    assert "its own CUDA profiler" in trace.done.stderr


def test_one_that_looks_its_functions_up_can_subscribe(recorded):
    trace = recorded("""
        import ctypes, gpu
        gpu.launch()
        gpu.synchronize()
        callback = ctypes.CFUNCTYPE(None)(lambda: None)
        assert gpu.cupti().cuptiSubscribe(ctypes.byref(ctypes.c_void_p()), callback, None) == 0
    """)
    assert +trace.metadata.health == {"displaced": 1}


def test_proton_is_given_the_copy_in_use(recorded, tmp_path):
    source, proton = tmp_path / "proton.c", tmp_path / "libproton.so"
    source.write_text("""
        #include <dlfcn.h>
        int start(const char *own_copy) {
            void *cupti = dlopen(own_copy, RTLD_LAZY);
            int (*subscribe)(void **, void *, void *) = dlsym(cupti, "cuptiSubscribe");
            void *handle;
            return subscribe(&handle, start, 0);
        }
    """)
    compile_c(source, proton, [], "-shared", "-fPIC", "-ldl")
    trace = recorded(f"""
        import ctypes, gpu
        proton = ctypes.CDLL("{proton}")
        gpu.synchronize()
        assert proton.start(b"{REAL_CUPTI[12]}") == 0
    """)
    assert +trace.metadata.health == {"displaced": 1}


def test_one_that_came_first_keeps_cupti(recorded, profiler):
    trace = recorded(f"""
        import ctypes, gpu
        profiler = ctypes.CDLL("{profiler()}")
        assert profiler.start() == 0
        gpu.launch()
        gpu.synchronize()
        profiler.stop()
        assert ctypes.c_int.in_dll(profiler, "kernels").value == 1
    """)
    assert +trace.metadata.health == {"displaced": 1}


@pytest.mark.parametrize("major", [12, 13])
def test_the_real_library_can_be_redirected(tmp_path, major):
    source = Path(__file__).parents[2] / "src/accelscope"
    (tmp_path / "main.c").write_text("""
        #include "probe.h"
        int cuptiSubscribe(void *, void *, void *), heard;
        static void hear(void) { heard++; }
        int main(int count, char **words) {
            void *library = dlopen(words[1], RTLD_LAZY | RTLD_NOLOAD);
            int unchanged = cuptiSubscribe(NULL, NULL, NULL);
            before_other_profiler(library, hear);
            int (*enable)(int) = dlsym(library, "cuptiActivityEnable");
            enable(0);
            return cuptiSubscribe(NULL, NULL, NULL) != unchanged || heard != 2;
        }
    """)
    cuda, real = source / "backends/cuda", REAL_CUPTI[major]
    sources = [cuda / "redirect.c", source / "spool/symbols.c"]
    flags = [*sources, real, f"-Wl,-rpath,{real.parent}", "-ldl"]
    compile_c(tmp_path / "main.c", tmp_path / "main", [cuda, source / "spool"], *flags)
    assert subprocess.run([tmp_path / "main", real]).returncode == 0
