"""No file may lead a kernel astray. These tests lie here to run under the sanitizers too."""

import json
import os
import tracemalloc
import zlib

import numpy as np
import pytest

from adaboost_c._model.container import pack, unpack
from adaboost_c._model.file import dumps, loads

from ..random_forests import as_float32, as_sparse, random_model, random_rows

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ROUNDS = int(os.environ.get("ADABOOST_C_FUZZ_ROUNDS", 400))
COUNTS = (0, 0, 33, 2)
MODELS = [
    random_model(0, trees=6, leaves=(1, 2)),
    random_model(1, "softmax", 4, (1, 2), COUNTS, outputs=3, named=True),
    random_model(2, "multilabel", 4, (1, 6), COUNTS, outputs=2),
    random_model(3, "median", 5, (2, 6), COUNTS),
    random_model(4, trees=1, leaves=260, counts=COUNTS),
]
INTEGERS = [-(2**31), -2, -1, 0, 1, 2, 3, 4, 7, 255, 2**31 - 1]
FLOATS = [np.nan, np.inf, -np.inf, -1.0, 0.0, 5e-324, 1e306, 1.7e308]
JUNK = [None, True, -1, 0, 1, 10**12, 10**400, 1e-320, float("nan"), [], {}, [[]], [9], {"a": 1}]
JUNK += ["", "O", "T", "|b1", "<U1", "<U999999999", "<M8[xx]", "<M8[9D]", "median", "softmax", "U8"]


def refused(data):
    """Load, and say if that was a ValueError. A model that loads must then work."""
    try:
        model = loads(data)
    except ValueError:
        return True
    if model.n_features_in_ < 100:
        X = random_rows(model, 30)
        for matrix in (X, as_float32(X), as_sparse(X), X[:1]):
            assert np.isfinite(model.totals(matrix)).all()
        row = [None] * model.n_features_in_
        model.predict_one(row)
        if model.classes_ is not None:
            assert np.isfinite(model.predict_proba_one(row)).all()
    return False


def with_table(data, text):
    """Put another JSON table into a file, with the right checksum."""
    body = (
        len(text).to_bytes(8, "little") + text + data[8 + int.from_bytes(data[:8], "little") : -4]
    )
    return body + zlib.crc32(body).to_bytes(4, "little")


def table_of(data):
    return json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])


def spoil(value, rng):
    """Replace or drop one thing somewhere in nested JSON."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return JUNK[rng.integers(len(JUNK))]
    value = value.copy()
    key = (list(value) if isinstance(value, dict) else range(len(value)))[rng.integers(len(value))]
    value[key] = spoil(value[key], rng)
    if rng.random() < 0.1:
        del value[key]
    return value


def test_any_cut_or_flipped_bit_is_refused():
    data = dumps(MODELS[1])
    assert refused(data + b"\0")
    for at in range(len(data)):
        assert refused(data[:at])
        for bit in range(8):
            assert refused(data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :])


@pytest.mark.parametrize(
    ("name", "at", "value", "message"),
    [
        ("child", 0, 0, "children must follow"),  # a cycle
        ("child", 0, 2**31 - 1, "children must follow"),
        ("child", 0, 3, "exactly one parent"),
        ("child", -1, 10**6, "outside values"),
        ("child", -1, -1, "outside values"),
        ("feature", 0, 4, "feature is out of range"),
        ("feature", 0, -1, "exactly one parent"),
        ("tree_start", 1, 2**31 - 1, "tree_start"),
        ("category_start", 0, 2**31 - 1, "subset"),
        ("category_start", -1, 0, "subset"),
        ("threshold", 0, np.nan, "NaN"),
        ("values", 0, np.inf, "finite"),
        ("values", ..., 1e308, "overflows"),
        ("missing_left", 0, 2, "0 or 1"),
        ("tree_start", 0, 1, "tree_start"),
        ("feature", -1, -2, "feature is out of range"),
        ("category_start", 0, -2, "subset"),
        ("tree_weight", 0, np.nan, "weights must be finite"),
        ("cover", -1, -1.0, "covers"),
        ("cover", 0, np.nan, "covers"),
    ],
)
def test_an_inconsistent_forest_is_refused_by_name(backend, name, at, value, message):
    header, arrays = unpack(dumps(MODELS[4]))
    arrays[name] = arrays[name].copy()
    arrays[name][at] = value
    with pytest.raises(ValueError, match=message):
        loads(pack(header, arrays))


def test_arrays_that_lie_unaligned_are_copied(backend):
    data = dumps(MODELS[1])
    model = loads(with_table(data, data[8 : 8 + int.from_bytes(data[:8], "little")] + b" "))
    assert all(array.flags.aligned for array in vars(model.forest).values())
    assert dumps(model) == data


def test_sizes_that_claim_terabytes_cost_nothing():
    data = dumps(MODELS[0])
    header, arrays = unpack(data)
    table = table_of(data)
    start = table["values"]["data_offsets"][0]
    table["values"] |= {"shape": [2**40, 1], "data_offsets": [start, start + 2**43]}
    text = json.dumps(table, separators=(",", ":")).encode()
    body = (2**43).to_bytes(8, "little") + data[8:-4]
    claims = [
        with_table(data, text),
        with_table(data, text[:39] + b'"deep":' + b"[" * 100_000),
        body + zlib.crc32(body).to_bytes(4, "little"),
        pack(header | {"schema": header["schema"] | {"n_features": 10**12}}, arrays),
        pack(header | {"classes": {"dtype": "<U500000000"}}, arrays),
        pack(header, arrays | {"values": np.empty((2**40, 0))}),
    ]
    tracemalloc.start()
    outcomes = [refused(claim) for claim in claims]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert all(outcomes)
    assert peak < 5e6


def test_random_arrays_are_refused_or_harmless(backend):
    rng, files, outcomes = np.random.default_rng(0), [dumps(model) for model in MODELS], []
    for attempt in range(ROUNDS):
        header, arrays = unpack(files[attempt % len(files)])
        for name in rng.choice(list(arrays), rng.integers(1, 3)):
            array, how = arrays[name].copy(), rng.integers(12)
            if how > 2 and array.size:
                odd = np.array(FLOATS if array.dtype.kind == "f" else INTEGERS).astype(array.dtype)
                array.flat[rng.integers(array.size)] = rng.choice(odd if how > 6 else array.ravel())
            else:
                array = [array[:-1], array[None], array.view(np.uint8)][how % 3]
            arrays[name] = array
        outcomes.append(refused(pack(header, arrays)))
    assert 0.1 < np.mean(outcomes) < 0.9


def test_random_headers_are_refused_or_harmless(backend):
    rng, files, outcomes = np.random.default_rng(1), [dumps(model) for model in MODELS], []
    for attempt in range(ROUNDS):
        data = files[attempt % len(files)]
        header, arrays = unpack(data)
        outcomes.append(refused(pack(spoil(header, rng), arrays)))
        text = json.dumps(spoil(table_of(data), rng), separators=(",", ":")).encode()
        outcomes.append(refused(with_table(data, text)))
    assert np.mean(outcomes) > 0.8
