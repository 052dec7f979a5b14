"""MPI: collectives and messages, in MPICH, Open MPI and their relatives."""
