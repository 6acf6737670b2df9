import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_equal

from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import InputError
from causalmeta.io.embedding_files import read_embeddings, write_embeddings


def read(folder, text):
    (folder / "z.csv").write_text(text, encoding="utf-8")
    return read_embeddings(folder / "z.csv")


@pytest.mark.parametrize("prefix", ["z_", "feature_", "PC_", "Z "])
def test_blanks_stay_blank_and_other_columns_are_ignored(tmp_path, prefix):
    z = read(tmp_path, f"Task;{prefix}a;{prefix}b;se_b;role;norm\nNA;0,5;;;train;9\ngout;−0,003;2;0,25;Target;9\n")
    assert (z.tasks, z.axes, z.roles) == (("NA", "gout"), ("a", "b"), ("source", "target"))
    assert_equal((z.values.tolist(), z.se.tolist()), ([[0.5, np.nan], [-0.003, 2]], [[0, 0], [0, 0.25]]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,z_a\ngout,1\nGout,2\n", "'gout' has two rows"),
        ("task,z_a\n,1\n", "row 2: blank"),
        ("task,a\ngout,1\n", "holds no embeddings"),
        ("task,z_a\n", "holds no embeddings"),
        ("task,z_a,z_b\ngout,1,2\nasthma,1", "row 3: only 2 of 3"),
        ("task,z_a,se_a\ngout,1,-1\n", "negative"),
        ("task,z_a,labels_used\ngout,1,1.200\n", "not a count"),
        ("task,z_a,role\ngout,1,traget\n", "unknown role"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"z\.csv.*{message}"):
        read(tmp_path, text)


@given(arrays(float, (3, 2), elements=st.floats(-1e300, 1e300) | st.just(np.nan)), st.booleans())
def test_written_embeddings_are_read_back(tmp_path_factory, values, simulated):
    z = Embeddings.of(
        ["=cmd", "heart attack, acute", "1.0"],
        ["E11", "heart attack"],
        values,
        se=np.abs(np.nan_to_num(values)),
        labels_used=np.array([0, 1200, 3]),
        roles=("source", "", "target"),
        descriptions=("", 'Two\n"lines"', ""),
        notes=("not invariant", "", ""),
        simulated=simulated,
    )
    path = tmp_path_factory.getbasetemp() / "z.csv"
    write_embeddings(z, path)
    assert_equal(vars(read_embeddings(path)), vars(z))
