add_probe(mpi KIT)
