"""Cambricon MLUs, through CNRT and mlu-ops."""
