"""What vendors' and frameworks' names mean, for decoders, readers and rules."""
