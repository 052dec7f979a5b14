"""Running a model on an inference engine, and reading what each layer cost."""
