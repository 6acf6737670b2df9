import os
import sys
from pathlib import Path

import pytest
import yaml
from filelock import FileLock
from worlds import clinic

import causalmeta as cm


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One for all of xdist's workers, so that a run is made once."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def miniature(shared_folder):
    """The command that makes a few outputs of a miniature study, in whatever folder it is run."""
    folder = shared_folder / "miniature"
    config = {
        "cohort": {"kind": "folder", "folder": str(folder / "cohort")},
        "learners": {"causal_laplace": {"learned_features": 0}, "hbm": {"outer_steps": 5}},
        "target_embeddings": ["simulated"],
        "expert": {"budget": 2},
        "label_budgets": [50],
        "repeats": 2,
    }
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            cm.write_cohort(clinic(600)[0], folder / "cohort")
            (folder / "tiny.yaml").write_text(yaml.safe_dump(config))
    program = Path(sys.executable).with_name("causalmeta")
    return [program, "run", "table1", "summary", "comparison", "--configfile", folder / "tiny.yaml"]


@pytest.fixture(scope="session")
def on_one_core(miniature, shared_folder):
    from workflow.ways import on_cores

    folder = shared_folder / "one core"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            folder.mkdir()
            on_cores(1, folder, miniature)
    return folder
