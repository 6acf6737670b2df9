import numpy as np
import pytest

from causalmeta.cohorts.synthetic import Settings, draw_world
from causalmeta.core.embeddings import Embeddings
from causalmeta.io.embedding_files import write_embeddings


@pytest.fixture(scope="session")
def z():
    """The paper's geometry: sources task_0 to task_19, and targets task_20 to task_24, ever farther out."""
    return draw_world(Settings(people_per_task=20), seed=500).embeddings


@pytest.fixture
def diseases(tmp_path):
    """A z.csv that lacks the target, with names that a page or a spreadsheet might run."""
    names = ["emphysema", "angina", "Sjögren, primary", "=1+1", "<img src=x onerror=alert(1)>", "NA"]
    values = np.random.default_rng(0).normal(size=(len(names), 2))
    descriptions = tuple(f"@about {name}" for name in names)
    write_embeddings(Embeddings.of(names, ["a", "b"], values, descriptions=descriptions), tmp_path / "z.csv")
    return tmp_path / "z.csv"
