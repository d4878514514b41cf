"""What a prediction kernel is asked to write for each row. ``link.pxd`` has the same numbers."""

#: float64, one per output: the sum of the leaves, or their weighted median.
TOTALS = 0
#: float64, one per output.
DECISION = 1
#: float64, one per class.
PROBABILITIES = 2
#: int64: a position in the classes, or 0 or 1 per output of a multi-label model.
LABELS = 3
