"""A header and named arrays as bytes, in the safetensors layout with a closing checksum."""

import json
import math
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMAT_VERSION = 1
#: Follows the eight bytes that hold the length of the JSON table.
SIGNATURE = b'{"__metadata__":{"format":"adaboost_c",'
DTYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype(bool),
    **{f"F{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
    **{f"I{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"U{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
#: What Python raises when well-formed JSON holds something of the wrong type or size.
MALFORMED = (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class NewerFormatError(ValueError):
    """The file is whole, but a later release wrote it."""


def pack(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> bytes:
    """Write a header that JSON can hold, and arrays of numbers or booleans."""
    metadata = {"format": "adaboost_c", "version": str(FORMAT_VERSION), "header": _json(header)}
    table: dict[str, Any] = {"__metadata__": metadata}
    chunks, end = [], 0
    # The widest items come first, which aligns every array.
    widest_first = sorted(arrays.items(), key=lambda item: -item[1].itemsize)
    for name, array in [*widest_first, ("crc32", np.zeros(4, np.uint8))]:
        dtype = array.dtype.newbyteorder("<")
        start, end = end, end + array.nbytes
        table[name] = {"dtype": NAMES[dtype], "shape": array.shape, "data_offsets": (start, end)}
        chunks.append(np.ascontiguousarray(array, dtype))
    text = _json(table).encode()
    text += b" " * (-len(text) % 8)
    body: list[Any] = [len(text).to_bytes(8, "little"), text, *chunks[:-1]]
    checksum = 0
    for chunk in body:
        checksum = zlib.crc32(chunk, checksum)
    return b"".join([*body, checksum.to_bytes(4, "little")])


def unpack(data: bytes) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Read what ``pack`` wrote. The arrays are read-only views of ``data``."""
    check_signature(data)
    view = memoryview(data)
    if zlib.crc32(view[:-4]) != int.from_bytes(view[-4:], "little"):
        raise ValueError("The model file is damaged or cut short: its checksum doesn't match.")
    start = 8 + int.from_bytes(view[:8], "little")
    try:
        table = json.loads(str(view[8:start], "utf-8"))
        metadata = table.pop("__metadata__")
        _check_version(int(metadata["version"]))
        return json.loads(metadata["header"]), _read_arrays(table, view[start:])
    except MALFORMED as error:
        raise ValueError(f"The model file's table of arrays is malformed: {error!r}.") from error


def check_signature(data: bytes) -> None:
    if data[8 : 8 + len(SIGNATURE)] != SIGNATURE:
        raise ValueError("This is not an adaboost_c model file; Model.save writes those.")


def _check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"The model is in format {version}, and this adaboost_c reads formats up to "
            f"{FORMAT_VERSION}. Please upgrade adaboost_c."
        )
    if version < 1:
        raise ValueError(f"There is no model format {version}.")


def _read_arrays(table: dict[str, Any], data: memoryview) -> dict[str, NDArray[Any]]:
    arrays, end = {}, 0
    for name, entry in table.items():
        dtype, shape = DTYPES[entry["dtype"]], entry["shape"]
        if len(shape) > 8 or not all(type(n) is int and 0 <= n < 2**48 for n in shape):
            raise ValueError(f"The model file's array {name!r} has an impossible shape.")
        start, end = end, end + math.prod(shape) * dtype.itemsize
        if entry["data_offsets"] != [start, end] or end > len(data):
            raise ValueError(f"The model file's array {name!r} doesn't lie where it should.")
        arrays[name] = np.ndarray(shape, dtype, data, start)
    if end != len(data):
        raise ValueError("The model file has bytes that belong to no array.")
    del arrays["crc32"]
    return arrays
