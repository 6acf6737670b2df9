import sys
from pathlib import Path

import pytest
import yaml
from worlds import clinic

import causalmeta as cm


@pytest.fixture(scope="session")
def miniature(tmp_path_factory):
    """The command that makes a few outputs of a miniature study, in whatever folder it is run."""
    folder = tmp_path_factory.mktemp("miniature")
    cm.write_cohort(clinic(600)[0], folder / "cohort")
    config = {
        "cohort": {"kind": "folder", "folder": str(folder / "cohort")},
        "learners": {"causal_laplace": {"learned_features": 0}, "hbm": {"outer_steps": 5}},
        "target_embeddings": ["simulated"],
        "expert": {"budget": 2},
        "label_budgets": [50],
        "repeats": 2,
    }
    (folder / "tiny.yaml").write_text(yaml.safe_dump(config))
    program = Path(sys.executable).with_name("causalmeta")
    return [program, "run", "table1", "summary", "comparison", "--configfile", folder / "tiny.yaml"]


@pytest.fixture(scope="session")
def on_one_core(miniature, tmp_path_factory):
    from workflow.ways import on_cores

    folder = tmp_path_factory.mktemp("one core")
    on_cores(1, folder, miniature)
    return folder
