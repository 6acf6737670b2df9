from datetime import datetime

import meds
import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

import causalmeta as cm
from causalmeta.cohorts import biobank

SCHEMA = {"subject_id": pl.Int64, "time": pl.Datetime("us"), "code": pl.String, "numeric_value": pl.Float32}


def dataset(folder, *rows):
    (folder / "data/train").mkdir(parents=True)
    timed = [(who, when and datetime.fromisoformat(when), code, *(value or [None])) for who, when, code, *value in rows]
    pl.DataFrame(timed, SCHEMA, orient="row").write_parquet(folder / "data/train/0.parquet")
    return folder


def test_the_simulators_dataset_follows_the_schemas_and_gives_its_cohort(tmp_path):
    settings = biobank.Settings(people=800, complete_lifestyle=False)
    biobank.export(settings, 0, tmp_path, "meds")
    meds.DataSchema.validate(meds.DataSchema.align(pq.read_table(tmp_path / "data/0.parquet")))
    truth = biobank.build(settings, 0).cohort
    cohort = cm.cohort("meds", folder=tmp_path, lost_code="LOST", environment="CENTRE", covariates={"x": "LAB//hba1c"})
    assert (list(cohort.ids), list(cohort.environment)) == (list(truth.ids), list(truth.environment))
    np.testing.assert_array_equal(cohort.labels, truth.labels)
    np.testing.assert_array_equal(cohort.predictors["age"], truth.predictors["age"])
    np.testing.assert_array_equal(cohort.predictors["sex"], truth.predictors["sex"])
    np.testing.assert_allclose(cohort.predictors["x"], truth.predictors["hba1c"], rtol=1e-6)
    diagnoses = [code for code in truth.history.codes if ":" not in code]
    assert (cohort.event_counts(diagnoses) != truth.event_counts(diagnoses)).nnz == 0
    assert cohort.simulated
    with pytest.raises(cm.InputError, match="complete until 2024-01"):
        cm.cohort("meds", folder=tmp_path, horizon_years=15)


def test_codes_of_other_hospitals_and_only_earlier_values_are_read(tmp_path, cli):
    folder = dataset(
        tmp_path / "meds",
        (1, None, "GENDER//F"),
        (1, "2009-01-01", "BMI", 20),
        (1, "2010-12-31T23:59", "BMI", 21),
        (1, "2011-01-01", "BMI", 40),
        (1, "2012-01-01", "DIAGNOSIS//ICD//10//I2109"),
        (2, "2005-01-01", "ICD10PCS//I21"),
        (2, "2012-01-01", "ICD9CM//E119"),
        (3, "2012-01-01", "LOCAL//heart attack"),
        (4, "2005-01-01", "ICD10CM/I21.9"),
        (5, "2010-01-01", "MEDS_DEATH"),
    )
    (folder / "metadata").mkdir()
    parents = {"code": ["LOCAL//heart attack"], "description": [""], "parent_codes": [["ICD10CM/I21.4"]]}
    pl.DataFrame(parents).write_parquet(folder / "metadata/codes.parquet")
    cli(
        "cohort",
        "meds",
        folder,
        "--sources",
        "E11",
        "--targets",
        "I21",
        "--set",
        "covariates={bmi: BMI}",
        "-o",
        tmp_path / "cohort",
    )
    cohort = cm.read_cohort(tmp_path / "cohort")
    np.testing.assert_array_equal(cohort.labels, [[0, 1], [0, 0], [0, 1], [0, np.nan]])
    assert (cohort.predictors["bmi"][0], cohort.predictors["sex"][0]) == (21, "female")
    assert cohort.history.codes == ("I21", "MEDS:ICD10PCS//I21")
    assert list(cm.cohort("meds", folder=folder, require_history=True).ids) == ["1", "2", "4"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda rows: rows.rename({"subject_id": "patient_id"}), "subject_id"),
        (lambda rows: rows.with_columns(pl.col("time").cast(pl.String)), "time"),
        (lambda rows: rows.with_columns(code=pl.lit(None, pl.String)), "'code', row 0: blank"),
        (lambda rows: rows.with_columns(code=pl.lit("SNOMED//1")), "icd10_prefix"),
    ],
)
def test_what_is_not_meds_is_refused(tmp_path, damage, cause):
    shard = dataset(tmp_path, (1, "2012-01-01", "ICD10//I21")) / "data/train/0.parquet"
    damage(pl.read_parquet(shard)).write_parquet(shard)
    with pytest.raises(cm.InputError, match=cause):
        cm.cohort("meds", folder=tmp_path)


def test_text_values_are_read_and_unmapped_icd9_is_pointed_out(tmp_path, caplog):
    rows = (1, None, "SEX"), (1, "2009-01-01", "SMOKING"), (1, "2012-01-01", "SMOKING")
    dataset(tmp_path, *rows, (1, "2012-01-01", "ICD10//I21"), (1, "2001-01-01", "DIAGNOSIS//ICD//9//4109"))
    shard = tmp_path / "data/train/0.parquet"
    pl.read_parquet(shard).with_columns(text_value=pl.Series(["F", "Current", "Past", None, None])).write_parquet(shard)
    predictors = cm.cohort("meds", folder=tmp_path, covariates={"smoking": "SMOKING"}).predictors
    assert (predictors["sex"][0], predictors["smoking"][0]) == ("female", "current")
    assert "ICD-9 diagnoses make nobody a case" in caplog.text
    with pytest.raises(cm.InputError, match="not a regular expression"):
        cm.cohort("meds", folder=tmp_path, icd10_prefix="(?i)dx:")
