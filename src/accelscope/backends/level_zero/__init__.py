"""Level Zero, through its loader's tracing layer."""
