add_probe(sycl KIT)
add_compiled_module(backends/sycl/lines)
