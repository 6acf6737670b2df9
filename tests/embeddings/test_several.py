import numpy as np
import pytest
from worlds import clinic

import causalmeta as cm
from causalmeta.core.errors import InputError
from causalmeta.embeddings.several import settings_by_method
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.tables import write_table

COHORT = clinic(600)[0]


def test_parts_keep_their_values_errors_and_labels_through_a_file(tmp_path):
    write_table(cm.embed(COHORT, "Names, chi2,icp"), tmp_path / "z.csv")
    together = read_embeddings(tmp_path / "z.csv")
    assert set(together.parts) == {"names", "chi2", "icp"}
    assert not together.labels_used[:, np.array(together.parts) == "names"].any()
    for method in ("chi2", "icp"):
        alone = read_embeddings(cm.embed(COHORT, method))
        part = together.with_axes([f"{axis}@{method}" for axis in alone.axes])
        for field in ("values", "se", "labels_used"):
            np.testing.assert_allclose(getattr(part, field), getattr(alone, field))
    assert together.notes[-1].startswith("names: no usable name")


def test_a_setting_goes_to_the_methods_that_know_it_or_to_the_one_named():
    found = settings_by_method("chi2,icp,names", {"endpoints": ["T"], "ICP.endpoints": [], "Alpha": 0.2})
    assert (found["chi2"].endpoints, found["icp"].endpoints, found["icp"].alpha) == (("T",), (), 0.2)


@pytest.mark.parametrize(
    ("methods", "settings", "message"),
    [
        ("icp,ICP", {}, "each once"),
        (",", {}, "each once"),
        ("names,ipc", {}, "Unknown embedding method 'ipc'"),
        ("names,icp", {"alhpa": 1}, "unknown key 'alhpa'"),
        ("names", {"icp.alpha": 0.2}, "Unknown embedding method 'icp'"),
    ],
)
def test_mistakes_are_named(methods, settings, message):
    with pytest.raises(InputError, match=message):
        settings_by_method(methods, settings)
