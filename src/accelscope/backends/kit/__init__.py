"""What backends with a probe share: tables of functions, generated C, and decoding."""
