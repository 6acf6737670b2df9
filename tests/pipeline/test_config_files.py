"""A configuration as people save it plans the same jobs, with the same settings, as a clean one."""

from contextlib import nullcontext

import pytest

from causalmeta.core.errors import InputError
from causalmeta.pipeline.config_files import refuse_repeated_keys

CLEAN = """# Mäkinen's study
cohort: {kind: folder, folder: données}
learners: [logistic]
label_budgets: [10, all]
"""
SAVED = {
    "Notepad": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "ANSI": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "typed": "Cohort : {Kind: Folder, FOLDER: données }\n\nLearners: Logistic\nlabel budgets: [10, All]\n".encode(),
}


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    cli("cohort", "synthetic", "--set", "source_tasks=3", "--set", "people_per_task=200", "-o", "données", cwd=folder)
    (folder / "my study.yaml").write_text(CLEAN, "utf-8")
    cli("run", "table1", "--configfile", "my study.yaml", cwd=folder)
    return folder


@pytest.mark.parametrize("way", SAVED)
def test_saving_it_another_way_changes_nothing(cli, folder, way):
    (folder / "my study.yaml").write_bytes(SAVED[way])
    done = cli("run", "table1", "--configfile", "my study.yaml", cwd=folder)
    assert "Nothing to be done" in done.stderr + done.stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seeds: 1\nrepeats: 2\nSeeds: 3\n", "line 3: 'Seeds' is already set"),
        ("expert:\n  tau: 1\n  tau: 2\n", "line 3: 'tau' is already set"),
        ("label_budgets: 10\nlabel budgets: 20\n", "differ only in spelling"),
        ("expert:\n\ttau: 1\n", "tab"),
    ],
)
def test_an_ambiguous_one_is_refused(cli, tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    done = cli("run", "--dry-run", "--configfile", "mine.yaml", cwd=tmp_path, status=2)
    assert cause in done.stderr + done.stdout


@pytest.mark.parametrize(
    ("text", "repeat"),
    [
        ("only: {C50: female, c50: male}\n", "line 1: 'c50'"),
        ("targets:\n  - name: a\n    Name: b\n", "line 3: 'Name'"),
        ('{"seeds": 1,\n "seeds": 2}', "line 2: 'seeds'"),
        ("a: &Same {tau: 1}\nb: {<<: *Same, tau: 2}\nlike: {008: a, 8: b}\n", None),
        ('{\n\t"seeds": 1\n}', None),
    ],
)
def test_a_repeated_key_is_found_at_any_depth(tmp_path, text, repeat):
    (file := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=repeat) if repeat else nullcontext():
        refuse_repeated_keys(file)
