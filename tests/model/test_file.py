import datetime
import enum
import io
import json
import os
import pickle
import pickletools
import stat
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from adaboost_c import Model, load
from adaboost_c._model import container, file
from adaboost_c._model.file import dumps, loads

from ..random_forests import random_model

FIXTURES = Path(__file__).with_name("fixtures")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def with_classes(classes):
    model = random_model(0)
    return Model(model.forest, model.link, model.schema, classes)


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.json")))
def test_files_and_pickles_of_each_format_still_answer_the_same(backend, name):
    """Never regenerate a fixture: add new ones beside them when the format changes."""
    expected = json.loads((FIXTURES / f"{name}.json").read_text())
    pickled = pickle.loads((FIXTURES / f"{name}.pickle").read_bytes())
    for model in (load(FIXTURES / f"{name}.adaboost"), pickled):
        assert [model.predict_one(row) for row in expected["rows"]] == expected["predictions"]
        for row, probabilities in zip(expected["rows"], expected["probabilities"], strict=False):
            assert model.predict_proba_one(row).tolist() == probabilities


def test_the_present_format_has_fixtures():
    files = list(FIXTURES.glob(f"format{container.FORMAT_VERSION}-*.adaboost"))
    assert len(files) == 3
    for path in files:
        assert dumps(load(path)) == path.read_bytes()


def test_paths_and_file_objects(tmp_path):
    model, stream = random_model(1, "median", counts=(0, 40), named=True), io.BytesIO()
    model.save(stream)
    model.save(tmp_path / "a")
    model.save(str(tmp_path / "a"))
    stream.seek(0)
    for source in (stream, tmp_path / "a", str(tmp_path / "a")):
        loaded = load(source)
        assert loaded.schema == model.schema
        for name, array in vars(model.forest).items():
            assert_array_equal(getattr(loaded.forest, name), array, strict=True)
    assert os.listdir(tmp_path) == ["a"]
    with pytest.raises(TypeError, match="binary mode"):
        load(io.StringIO("text"))
    with pytest.raises(FileNotFoundError, match="wanted"):
        model.save(tmp_path / "absent" / "wanted")


def test_files_that_cannot_seek_or_take_only_bytes():
    model, written = random_model(0), []
    model.save(SimpleNamespace(write=written.append))
    assert written == [dumps(model)]
    stream = io.BytesIO(b"other" + written[0])
    for source in (stream, SimpleNamespace(read=stream.read)):
        stream.seek(5)
        assert dumps(load(source)) == written[0]


def test_a_loaded_model_is_apart_from_its_source_and_read_only():
    stream = io.BytesIO()
    random_model(0).save(stream)
    stream.seek(0)
    model = load(stream)
    stream.getbuffer()[:] = bytes(stream.tell())
    assert dumps(model) == dumps(random_model(0))
    assert not any(array.flags.writeable for array in vars(model.forest).values())


def test_the_safetensors_library_reads_the_file(tmp_path):
    safetensors = pytest.importorskip("safetensors")
    model = random_model(0, counts=(0, 5))
    model.save(tmp_path / "model")
    with safetensors.safe_open(tmp_path / "model", "numpy") as file:
        assert json.loads(file.metadata()["header"])["link"]["scale"] == 0.4
        for name, array in vars(model.forest).items():
            assert_array_equal(file.get_tensor(name), array, strict=True)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([False, True]),
        np.array([-3, 7], np.int8),
        np.array([1, 2**64 - 1], np.uint64),
        np.array([1, 2], ">i4"),
        np.array([0.1, np.inf], np.float32),
        np.array(['"\n', "naïve 🙂 \ud800"]),
        np.array([b"a\0b", b"\xff"]),
        np.array(["2024-02-29", "2025-01-01T00:00:00.000000001"], "M8[ns]"),
        np.array([1, 2], "m8[D]"),
        np.array(["1", 1], object),
        np.array([True, 2**80], object),
        np.array([b"\0", 0.1], object),
        np.array([datetime.date(2020, 1, 1), datetime.datetime.now(datetime.UTC)], object),
    ],
    ids=lambda classes: classes.dtype.str,
)
def test_labels_keep_their_type(classes):
    model = with_classes(classes)
    for copy in (loads(dumps(model)), pickle.loads(pickle.dumps(model))):
        assert copy.classes_.dtype == classes.dtype.newbyteorder("=")
        assert [(type(c), c) for c in copy.classes_] == [(type(c), c) for c in classes]
        assert copy.predict_one([0] * 6) == model.predict(np.zeros((1, 6)))[0]


def test_numpys_variable_width_strings():
    if not hasattr(np.dtypes, "StringDType"):
        pytest.skip("needs NumPy 2")
    classes = np.array(["a", "ü"], "T")
    assert_array_equal(loads(dumps(with_classes(classes))).classes_, classes, strict=True)


@pytest.mark.parametrize("classes", [np.array([1j, 2j]), np.array([range(1), enum.Enum], object)])
def test_other_labels_only_pickle(tmp_path, classes):
    model = with_classes(classes)
    with pytest.raises(TypeError, match="pickle the model"):
        model.save(tmp_path / "model")
    assert not os.listdir(tmp_path)
    assert_array_equal(pickle.loads(pickle.dumps(model)).classes_, classes)


@pytest.mark.parametrize("classes", [np.arange(2), np.array(["a", "b"], object)])
def test_a_pickle_is_the_file_and_one_public_name(classes):
    model = with_classes(classes)
    pickled = pickle.dumps(model)
    texts = [text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)]
    assert [text for text in texts if "adaboost" in text or "numpy" in text] == ["adaboost_c"]
    assert dumps(model) in pickled


def test_a_newer_format_says_to_upgrade(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(file, "FORMAT_VERSION", container.FORMAT_VERSION + 1)
        data, pickled = dumps(random_model(0)), pickle.dumps(random_model(0))
    with pytest.raises(ValueError, match="upgrade adaboost_c"):
        load(io.BytesIO(data))
    with pytest.raises(ValueError, match="upgrade adaboost_c"):
        pickle.loads(pickled)


def test_another_kind_of_file_is_refused_unread():
    stream = io.BytesIO(pickle.dumps(list(range(10_000))))
    with pytest.raises(ValueError, match="not an adaboost_c model file"):
        load(stream)
    assert stream.tell() < 100


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("error", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch, step, error):
    def fail(*_):
        raise error

    random_model(0).save(tmp_path / "model")
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(type(error)):
        random_model(1).save(tmp_path / "model")
    assert os.listdir(tmp_path) == ["model"]
    assert (tmp_path / "model").read_bytes() == dumps(random_model(0))


def test_a_save_that_runs_out_of_room_leaves_the_old_file(tmp_path):
    resource = pytest.importorskip("resource")
    random_model(0).save(tmp_path / "model")
    larger, limits = random_model(1, leaves=50), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            larger.save(tmp_path / "model")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert os.listdir(tmp_path) == ["model"]
    assert (tmp_path / "model").read_bytes() == dumps(random_model(0))


@posix
def test_saving_keeps_permissions_links_and_pipes(tmp_path):
    real, link, pipe, model = (
        tmp_path / "real",
        tmp_path / "link",
        tmp_path / "pipe",
        random_model(0),
    )
    real.touch(0o600)
    link.symlink_to(real)
    model.save(link)
    assert link.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (dumps(model), 0o600)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        model.save(pipe)
        assert reader.read() == dumps(model)


def test_the_container_holds_any_numbers():
    arrays = {
        "flags": np.array([True, False, True]),
        "strided": np.arange(24.0).reshape(2, 3, 4).T,
        "empty": np.empty((0, 3), np.int16),
        "scalar": np.array(7, np.uint64),
    }
    header, copies = container.unpack(container.pack({"key": ["é", None]}, arrays))
    assert (header, set(copies)) == ({"key": ["é", None]}, set(arrays))
    for name, array in arrays.items():
        assert_array_equal(copies[name], array, strict=True)
