"""Time adaboost_c beside its peers: ``python -m benchmarks --help``."""
