"""What is wrong with a job's communication: hangs, mismatches and bad buffers."""
