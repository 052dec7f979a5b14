"""NCCL, and RCCL, which has the same functions."""
