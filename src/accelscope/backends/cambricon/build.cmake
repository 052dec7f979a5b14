add_probe(cambricon KIT)
