"""The model file, as docs/model-file.md describes it."""

import contextlib
import os
import stat
from typing import IO, Any, TypeAlias

from numpy.typing import NDArray

from .._data.schema import Schema
from .checks import invalid, require
from .container import FORMAT_VERSION, MALFORMED, SIGNATURE, check_signature, pack, unpack
from .exact import DTYPES
from .forest import Forest, Link
from .labels import read_labels, write_labels
from .model import Model

PathOrFile: TypeAlias = "str | os.PathLike[str] | IO[bytes]"


def dumps(model: Model) -> bytes:
    """Return the bytes of a model's file."""
    return pack_model(model, model.classes_)


def pack_model(model: Model, classes: NDArray[Any] | None) -> bytes:
    """The file of this model with those labels."""
    arrays = dict(vars(model.forest))
    header = {"link": vars(model.link), "schema": model.schema.to_json(), "classes": None}
    if classes is not None:
        header["classes"], arrays["classes"] = write_labels(classes)
    return pack(header, arrays, FORMAT_VERSION)


def loads(data: bytes) -> Model:
    """Read the bytes of a model file. Anything wrong with them is a ValueError."""
    header, arrays = unpack(data, FORMAT_VERSION)
    try:
        return _read_model(header, arrays)
    except MALFORMED as error:
        raise ValueError(f"The model file's header is malformed: {error!r}.") from error


def _read_model(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Model:
    for name, dtype in DTYPES.items():
        if arrays[name].dtype.type is not dtype.type:
            raise invalid(f"{name} must be {dtype}")
    forest = Forest(*map(arrays.__getitem__, DTYPES))
    link, schema = Link(**header["link"]), Schema.from_json(header["schema"])
    numbers = (link.divisor, link.scale, link.cut)
    require(all(type(x) in (int, float) for x in numbers), "the link needs numbers")
    require(all(type(k) is int for k in link.absent), "absent classes go by position")
    described = header["classes"]
    classes = None if described is None else read_labels(described, arrays["classes"])
    return Model(forest, link, schema, classes)


def load(path_or_file: PathOrFile) -> Model:
    """Read a model that ``Model.save`` wrote, from a path or a binary file object.

    No code in the file is run. A damaged, inconsistent or too new file is a ValueError.
    """
    if not hasattr(path_or_file, "read"):
        with open(os.fspath(path_or_file), "rb") as file:
            return load(file)
    opening = path_or_file.read(8 + len(SIGNATURE))
    if isinstance(opening, str):
        raise TypeError("A model file must be opened in binary mode ('rb').")
    check_signature(opening)  # before reading the whole of what may be some huge other file
    return loads(opening + path_or_file.read())


def save(model: Model, path_or_file: PathOrFile) -> None:
    data = dumps(model)
    if hasattr(path_or_file, "write"):
        path_or_file.write(data)
    else:
        _replace_file(os.fsdecode(path_or_file), data)


def _replace_file(path: str, data: bytes) -> None:
    """Write beside the file and rename, so that readers find the old one whole or the new one."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or device must stay one
        with open(path, "wb") as file:
            file.write(data)
        return
    path = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}.adaboost.tmp")
    try:
        with open(draft, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), path) from error
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)
