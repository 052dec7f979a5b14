add_compiled_module(render/export/packets)
add_compiled_module(render/export/joining)
