"""What the ranks of a job did together, worked out from small tables of each."""
