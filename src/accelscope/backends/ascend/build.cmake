add_probe(ascend KIT)
