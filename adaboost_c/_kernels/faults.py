"""The rules that a forest may break, as ``forests.first_fault`` names them."""

from enum import StrEnum


class Fault(StrEnum):
    TREE_START = "tree_start must rise from 0 to the number of nodes"
    LEAF_ROW = "a leaf points outside values"
    CHILDREN = "children must follow a split in its tree"
    PARENTS = "each node but a root must have exactly one parent"
    FEATURE = "a feature is out of range"
    THRESHOLD = "a threshold is NaN"
    MISSING_LEFT = "missing_left must be 0 or 1"
    SUBSET = "a subset must split a categorical feature, and lie within category_bits"
    VALUES = "leaf values must be finite"
    WEIGHTS = "tree weights must be finite"
    COVER = "covers must be finite, not negative"
