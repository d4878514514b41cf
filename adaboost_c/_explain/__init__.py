"""Ways to read a trained model."""
