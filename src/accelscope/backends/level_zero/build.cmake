add_probe(level_zero KIT)
