add_compiled_module(drawing/stacking)
