"""What the backends that are reached through Level Zero's loader share."""
