"""The collectives and messages of torch.distributed, on any of its backends."""
