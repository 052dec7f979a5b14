add_compiled_module(render/export/packets)
