add_probe(sycl KIT)
