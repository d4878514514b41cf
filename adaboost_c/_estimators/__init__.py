"""The classifier, the regressor, and the bridge to scikit-learn."""
