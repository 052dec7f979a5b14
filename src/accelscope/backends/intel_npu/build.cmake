add_probe(intel_npu KIT)
