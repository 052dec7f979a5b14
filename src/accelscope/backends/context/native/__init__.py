"""The probe. Cython turns these modules into plain C functions, and nothing imports them.

They use no Python object and have no module-level code, since neither would ever be set up.
"""
