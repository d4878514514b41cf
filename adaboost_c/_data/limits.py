"""The stated limits on input, checked before anything of that size is allocated."""

MAX_ROWS = 2**31 - 2
MAX_FEATURES = 2**24
MAX_CLASSES = 10_000
#: For one column, after rare ones are pooled.
MAX_CATEGORIES = 2**16 - 1


def check_limit(count: int, limit: int, subject: str, things: str, advice: str = "") -> None:
    if count > limit:
        raise ValueError(f"{subject} has {count:,} {things}; the limit is {limit:,}.{advice}")


def check_shape(shape: tuple[int, ...], min_rows: int) -> None:
    """Refuse an X that isn't 2-D, or is too small or too large, in scikit-learn's words."""
    if len(shape) != 2:
        raise ValueError(
            f"X must be 2-D, one row a sample, but has shape {shape}. Reshape your data: "
            "X.reshape(-1, 1) for a single feature, X.reshape(1, -1) for a single sample."
        )
    rows, features = shape
    if min_rows <= rows <= MAX_ROWS and 1 <= features <= MAX_FEATURES:
        return
    check_limit(rows, MAX_ROWS, "X", "rows")
    check_limit(features, MAX_FEATURES, "X", "features")
    lacking = "sample" if rows < min_rows else "feature"
    raise ValueError(f"X has 0 {lacking}(s) (shape={shape}) while a minimum of 1 is required.")
