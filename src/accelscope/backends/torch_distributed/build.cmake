add_probe(torch_distributed KIT)
