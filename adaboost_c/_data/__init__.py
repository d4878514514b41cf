"""What users hand in, turned into checked matrices, labels and weights."""
