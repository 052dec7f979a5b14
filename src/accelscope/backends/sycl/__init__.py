"""SYCL, through XPTI."""
