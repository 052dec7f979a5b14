"""Huawei Ascend NPUs, through MSPTI."""
