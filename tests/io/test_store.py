import os

import numpy as np
import pytest
from numpy.testing import assert_equal

from causalmeta.core.errors import InputError
from causalmeta.io.files import atomic_file, atomic_folder, write_text
from causalmeta.io.store import MANIFEST, WEIGHTS, read_store, write_store

ARRAYS = {"transposed": np.arange(6.0).reshape(2, 3).T, "scalar": np.array(2), "empty": np.zeros((0, 3), np.float32)}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def model(tmp_path):
    write_store(tmp_path / "model", "model", {"seed": 1, "by_number": {9: "a", 10: "b"}}, ARRAYS)
    return tmp_path / "model"


def test_a_store_is_read_back(model):
    details, arrays = read_store(model, "model")
    assert (details["seed"], details["packages"]["numpy"]) == (1, np.__version__)
    assert_equal(arrays, ARRAYS)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (WEIGHTS, lambda raw: raw[:-1] + b"\1", "no longer matches"),
        (MANIFEST, lambda raw: raw.replace(b'"seed": 1', b'"seed": 2'), "no longer matches"),
        (MANIFEST, lambda raw: raw[:40], "unreadable"),
        (MANIFEST, lambda raw: b"[]", "unreadable"),
        (MANIFEST, lambda raw: raw.replace(b'"format_version": ', b'"format_version": 9'), "Upgrade"),
    ],
)
def test_damage_is_noticed_and_can_be_written_over(model, name, damage, message):
    (model / name).write_bytes(damage((model / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        read_store(model, "model")
    write_store(model, "model", {"seed": 3}, ARRAYS)
    assert read_store(model, "model")[0]["seed"] == 3


def test_a_model_is_neither_read_nor_overwritten_as_a_predictor(model):
    with pytest.raises(InputError, match="is a model, not a predictor"):
        read_store(model, "predictor")
    with pytest.raises(InputError, match="would overwrite"):
        write_store(model, "predictor", {}, ARRAYS)


def test_writing_again_keeps_the_user_s_files(model, monkeypatch):
    for name in ("notes.txt", ".hidden", "plots/a.png"):
        write_text(model / name, "mine")
    monkeypatch.chdir(model)
    write_store(".", "model", {"seed": 2}, ARRAYS)
    assert read_store(".", "model")[0]["seed"] == 2
    assert list(contents(model).values()).count(b"mine") == 3
    assert len(list(model.iterdir())) == 5


@pytest.mark.parametrize(
    "names",
    [["out"], ["out/thesis.tex"], [f"out/{WEIGHTS}"], [f"out/{MANIFEST}"], [f"out/{MANIFEST}", f"out/{WEIGHTS}"]],
)
def test_a_folder_of_the_user_s_own_is_refused(tmp_path, names):
    for name in names:
        write_text(tmp_path / name, "{}")
    with pytest.raises(InputError, match="Choose another output"):
        write_store(tmp_path / "out", "model", {}, ARRAYS)
    assert contents(tmp_path) == dict.fromkeys(names, b"{}")


def test_a_marker_alone_does_not_make_a_folder_ours(tmp_path):
    write_text(tmp_path / "about.json", "mine")
    with pytest.raises(InputError, match="not written by"), atomic_folder(tmp_path, "about.json") as staged:
        (staged / "about.json").touch()
        (staged / "data").touch()
    assert contents(tmp_path) == {"about.json": b"mine"}


def test_a_failed_write_changes_nothing(tmp_path, model):
    before = contents(tmp_path)
    for folder in (model, tmp_path / "new"):
        with pytest.raises(KeyboardInterrupt), atomic_folder(folder, MANIFEST) as staged:
            (staged / WEIGHTS).write_text("half")
            raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), atomic_file(model / MANIFEST) as staged:
        staged.write_text("half")
        raise KeyboardInterrupt
    assert (contents(tmp_path), list(tmp_path.iterdir())) == (before, [model])


def test_links_and_permissions_survive_and_pipes_are_not_replaced(tmp_path):
    real, link, pipe = (tmp_path / name for name in ("real", "link", "pipe"))
    real.touch(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)
    os.mkfifo(pipe)
    with pytest.raises(InputError, match="Name a file"):
        write_text(pipe, "new")
