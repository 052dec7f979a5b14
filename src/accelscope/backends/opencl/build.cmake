add_probe(opencl KIT)
