import io
import zipfile

import numpy as np
import polars as pl
import pytest
from cohorts.surveys import serve, xpt
from numpy.testing import assert_allclose, assert_array_equal

import causalmeta as cm
from causalmeta.cohorts.meps_files import download, read_conditions
from causalmeta.core.errors import InputError
from causalmeta.io.cohort_files import read_cohort, write_cohort

NAN = np.nan


def zipped(rows, panel="PANEL"):
    people = [{"DUPERSID": person, panel: number, "ICD9CODX": code} for number, person, code in rows]
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("H.SSP", xpt(["DUPERSID", panel, "ICD9CODX"], people))
    return file.getvalue()


@pytest.fixture
def folder(tmp_path):
    """Panels 9 and 10, in which identifier 1 is two people, and 4 is not seen again."""
    years = {
        "h87": [(9, "1", "250"), (9, "1", "250"), (9, "1", "008"), (9, "2", "-1"), (9, "4", "401"), (8, "1", "600")],
        "h96": [(9, "1", "401"), (9, "1", "250"), (9, "2", "250"), (10, "1", "401")],
        "h104": [(10, "1", "600"), (10, "1", "V70"), (11, "9", "401")],
    }
    for name, rows in years.items():
        (tmp_path / f"{name}ssp.zip").write_bytes(zipped(rows, "PANEL04" if name == "h87" else "PANEL"))
    return tmp_path


def test_a_diagnosis_is_a_case_when_the_first_year_lacks_it(folder):
    write_cohort(cm.cohort("meps", folder=folder, min_cases=1, targets=401), folder / "cohort")
    cohort = read_cohort(folder / "cohort")
    assert (list(cohort.ids), cohort.sources, cohort.vocabulary) == (["9-1", "9-2", "10-1"], ["250", "600"], "icd9")
    assert_array_equal(cohort.labels, [[NAN, 0, 1], [1, 0, 0], [0, 1, NAN]])
    assert_array_equal(cohort.event_counts(["008", "250", "401"]).toarray(), [[1, 1, 0], [0, 0, 0], [0, 0, 1]])
    assert_allclose(cohort.predictors["log_conditions"], np.log([3, 1, 2]))


def test_folds_share_out_the_diseases(folder):
    folds = [cm.cohort("meps", folder=folder, min_cases=1, folds=2, fold=fold).targets for fold in (0, 1)]
    assert folds == [["250", "600"], ["401"]]


def test_a_near_copy_of_a_target_is_no_source(tmp_path):
    people = [str(number) for number in range(1, 21)]
    new = {"410": people[:6], "414": people[:7], "401": people[4:]}
    (tmp_path / "h87ssp.zip").write_bytes(zipped([(9, person, "V70") for person in people]))
    (tmp_path / "h96ssp.zip").write_bytes(zipped([(9, person, code) for code in new for person in new[code]]))
    assert cm.cohort("meps", folder=tmp_path, min_cases=5, targets="410").sources == ["401"]


def test_with_age_and_sex_a_prostate_disease_counts_only_men(folder):
    pl.DataFrame({"DUPERSID": [1, 1], "PANEL": [9, 10], "age": [50, 60], "sex": ["F", "M"]}).write_csv(
        folder / "age_sex.csv"
    )
    cohort = cm.cohort("meps", folder=folder, min_cases=1, age_sex=True, targets="600")
    assert_array_equal(cohort.predictors["age"], [50, 60])
    assert_array_equal(cohort.labels_of("600"), [NAN, 1])


def test_a_renamed_or_missing_year_is_refused(folder):
    with pytest.raises(InputError, match=r"lacks h112ssp\.zip"):
        cm.cohort("meps", folder=folder, panels=11)
    (folder / "h112ssp.zip").write_bytes((folder / "h87ssp.zip").read_bytes())
    with pytest.raises(InputError, match="no panel of 2007"):
        cm.cohort("meps", folder=folder)


@pytest.fixture
def server(monkeypatch):
    yield from serve(monkeypatch, "/h128ssp.zip", zipped([(14, "7", "250")] * 4))


def test_download_keeps_only_a_whole_file(tmp_path, server):
    for place, message in (("/page", "web page"), ("/cut", "cut short")):
        with pytest.raises(InputError, match=message):
            download(tmp_path / "h128ssp.zip", server + place + "/{name}ssp.zip")
    assert not list(tmp_path.iterdir())
    download(tmp_path / "h128ssp.zip", server + "/{name}ssp.zip")
    assert read_conditions(tmp_path / "h128ssp.zip", 2009).rows() == [(14, "7", "250", False)] * 4


def test_the_nine_real_panels(shared_data):
    cohort = cm.cohort("meps", folder=shared_data / "meps")
    assert (len(cohort), len(cohort.tasks), len(cohort.history.codes)) == (102_050, 130, 304)
    assert np.isnan(cohort.labels[cohort.event_counts(cohort.task_names).toarray() > 0]).all()
