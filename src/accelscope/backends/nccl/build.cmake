add_probe(nccl KIT)
