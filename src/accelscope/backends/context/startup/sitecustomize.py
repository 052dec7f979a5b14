"""Starts accelscope inside a recorded Python, and then makes way for the program's own.

`accelscope record` puts this folder on PYTHONPATH, where every version of Python finds it.
"""

import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if entry != _folder]
sys.path_importer_cache.pop(_folder, None)

if sys.hexversion >= 0x03080000 and "ACCELSCOPE_INSIDE" in os.environ:
    try:
        from _frozen_importlib import module_from_spec
        from _frozen_importlib_external import spec_from_file_location

        _path = os.path.join(os.path.dirname(_folder), "inside", "__init__.py")
        _spec = spec_from_file_location("_accelscope", _path)
        assert _spec
        sys.modules["_accelscope"] = module_from_spec(_spec)
        __import__("_accelscope.starting")
    except Exception:
        pass  # a Python that lacks ctypes, say: the program must run all the same

# If there is no other, `site` gets the ImportError that it expects.
_this = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
