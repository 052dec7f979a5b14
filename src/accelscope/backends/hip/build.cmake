add_probe(hip KIT)
