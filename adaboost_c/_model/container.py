"""A header and named arrays as bytes, in the safetensors layout with a closing checksum."""

import json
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
NAMES = {same: name for name, dtype in DTYPES.items() for same in (dtype, dtype.newbyteorder())}
#: What Python raises when well-formed JSON holds something of the wrong type or size.
MALFORMED = (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class NewerFormatError(ValueError):
    """The file is whole, but a later release wrote it."""


def pack(
    header: dict[str, Any], arrays: dict[str, NDArray[Any]], version: int = FORMAT_VERSION
) -> bytes:
    """Write a header that JSON can hold, and arrays of numbers or booleans."""
    metadata = {"format": "adaboost_c", "version": str(version), "header": _json(header)}
    table: dict[str, Any] = {"__metadata__": metadata}
    chunks: list[Any] = []
    end = 0
    # The widest items come first, which aligns every array.
    for name, array in sorted(arrays.items(), key=lambda item: -item[1].itemsize):
        kind = NAMES[array.dtype]
        start, end = end, end + array.nbytes
        table[name] = {"dtype": kind, "shape": array.shape, "data_offsets": (start, end)}
        chunks.append(np.ascontiguousarray(array, DTYPES[kind]))
    table["crc32"] = {"dtype": "U8", "shape": (4,), "data_offsets": (end, end + 4)}
    text = _json(table).encode()
    text += b" " * (-len(text) % 8)
    chunks.insert(0, len(text).to_bytes(8, "little") + text)
    checksum = 0
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    return b"".join([*chunks, checksum.to_bytes(4, "little")])


def unpack(
    data: bytes, newest: int = FORMAT_VERSION
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Read what ``pack`` wrote. The arrays are read-only views of ``data``."""
    check_signature(data)
    if zlib.crc32(memoryview(data)[:-4]) != int.from_bytes(data[-4:], "little"):
        raise ValueError("The model file is damaged or cut short: its checksum doesn't match.")
    start = 8 + int.from_bytes(data[:8], "little")
    try:
        table = json.loads(data[8:start].decode())
        metadata = table.pop("__metadata__")
        _check_version(int(metadata["version"]), newest)
        return json.loads(metadata["header"]), _read_arrays(table, data, start)
    except MALFORMED as error:
        raise ValueError(f"The model file's table of arrays is malformed: {error!r}.") from error


def check_signature(data: bytes) -> None:
    if data[8 : 8 + len(SIGNATURE)] != SIGNATURE:
        raise ValueError("This is not an adaboost_c model file; Model.save writes those.")


def _check_version(version: int, newest: int) -> None:
    if version > newest:
        raise NewerFormatError(
            f"The model is in format {version}, and this adaboost_c reads formats up to "
            f"{newest}. Please upgrade adaboost_c."
        )
    if version < 1:
        raise ValueError(f"There is no model format {version}.")


def _read_arrays(table: dict[str, Any], data: bytes, first: int) -> dict[str, NDArray[Any]]:
    arrays, end, room = {}, 0, len(data) - first
    for name, entry in table.items():
        dtype, shape = DTYPES[entry["dtype"]], entry["shape"]
        size = dtype.itemsize
        for n in shape:
            if len(shape) > 8 or type(n) is not int or not 0 <= n < 2**48:
                raise ValueError(f"The model file's array {name!r} has an impossible shape.")
            size *= n
        start, end = end, end + size
        if entry["data_offsets"] != [start, end] or end > room:
            raise ValueError(f"The model file's array {name!r} doesn't lie where it should.")
        arrays[name] = np.ndarray(shape, dtype, data, first + start)
    if end != room:
        raise ValueError("The model file has bytes that belong to no array.")
    del arrays["crc32"]
    return arrays
