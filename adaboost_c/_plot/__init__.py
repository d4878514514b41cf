"""The parts of ``adaboost_c.plot``."""
