"""A trained model as code or a graph that runs without this package."""
