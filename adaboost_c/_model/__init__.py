"""The immutable trained model, and its file."""
