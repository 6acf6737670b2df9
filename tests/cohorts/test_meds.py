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
    np.testing.assert_array_equal(cohort.follow_up.years, truth.follow_up.years)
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
        (1, "1950-01-01", "MEDS_BIRTH"),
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
        (lambda rows: rows.rename({"subject_id": "person"}), "subject_id"),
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
    predictors = cm.cohort("meds", folder=tmp_path, covariates={"smoking": "SMOKING"}, birth_code="none").predictors
    assert (predictors["sex"][0], predictors["smoking"][0]) == ("female", "current")
    assert "ICD-9 diagnoses make nobody a case" in caplog.text
    with pytest.raises(cm.InputError, match="not a regular expression"):
        cm.cohort("meds", folder=tmp_path, icd10_prefix="(?i)dx:")


def converted(folder, *extra, birth="MEDS_BIRTH", sexes=("GENDER//F", "GENDER//M"), **columns):
    """A woman of 61 who gets I21, a man of 41, and `extra` rows with their further `columns`."""
    born = [(1, "1950-01-01", birth), (2, "1970-01-01", birth), (1, "1950-01-01", sexes[0]), (2, None, sexes[1])]
    dataset(folder, *extra, *born, (1, "2012-01-01", "ICD10CM/I21.4"), (2, "2005-01-01", "VISIT"))
    shard = folder / "data/train/0.parquet"
    padded = {name: pl.Series([*values, *[None] * 6]) for name, values in columns.items()}
    pl.read_parquet(shard).with_columns(**padded).write_parquet(shard)
    return folder


def study(folder, **settings):
    return cm.cohort("meds", folder=folder, sources="E11", targets="I21", **settings)


@pytest.mark.parametrize(
    ("birth", "sexes", "death"),
    [
        ("SNOMED/184099003", ("MIMIC_IV_Gender/F", "MIMIC_IV_Gender/M"), "SNOMED/419620001"),
        ("SNOMED/3950001", ("Gender/8532", "Gender/8507"), "DEATH"),
        ("DOB", ("SNOMED/248152002", "SNOMED/248153007"), "MEDS_DEATH//hospital"),
        ("MEDS_BIRTH", ("DEMOGRAPHICS//SEX//Female", "DEMOGRAPHICS//SEX//Male"), "MEDS_DEATH"),
    ],
)
def test_the_converters_codes_for_birth_sex_and_death(tmp_path, birth, sexes, death):
    cohort = study(
        converted(tmp_path, (2, "2013-01-01", death), (1, "1980-01-01", "BABY_SEX/M"), birth=birth, sexes=sexes)
    )
    assert (list(cohort.predictors["age"]), list(cohort.predictors["sex"])) == ([61, 41], ["female", "male"])
    assert (cohort.outcomes_of("I21").follow_up.died.tolist(), cohort.history.codes) == ([False, True], ("MEDS:VISIT",))


def test_a_fact_that_nobody_has_is_an_error_until_its_code_is_named(tmp_path):
    folder = converted(
        tmp_path, (2, "2013-01-01", "PT_DIED"), (1, "2012-01-01", "BMI", 20), birth="B", sexes=("K/F", "K/M")
    )
    with pytest.raises(cm.InputError, match=r"death_code.*'PT_DIED'"):
        study(folder)
    with pytest.raises(cm.InputError, match=r"(?s)birth_code.*sex_code.*nobody has a value of bmi"):
        study(folder, death_code="PT_DIED", covariates={"bmi": "BMI"})
    assert list(study(folder, death_code="PT_DIED", birth_code="B", sex_code="K").predictors["sex"]) == [
        "female",
        "male",
    ]
    assert not study(folder, death_code="none", birth_code="none", sex_code="None").predictors


def test_numbers_written_as_text_are_measurements(tmp_path):
    rows = [(1, "2008-01-01", "BMI"), (1, "2009-01-01", "BMI"), (2, "2009-01-01", "BMI")]
    folder = converted(tmp_path, *rows, text_value=["21.4", "refused", " 30 "])
    assert list(study(folder, covariates={"bmi": "BMI"}).predictors["bmi"]) == [21.4, 30]


@pytest.mark.parametrize("apart", [False, True])
def test_units_are_never_pooled_without_their_factors(tmp_path, apart):
    units = ["mg/dL", "mmol/L"]
    codes = ["LAB//7" if apart else f"LAB//7//{unit}" for unit in units]
    rows = (1, "2009-01-01", codes[0], 90), (2, "2009-01-01", codes[1], 5.5)
    folder = converted(tmp_path, *rows, **({"unit": units} if apart else {}))
    with pytest.raises(cm.InputError, match="would pool LAB//7//mg/dL, LAB//7//mmol/L"):
        study(folder, covariates={"glucose": "LAB//7"})
    cohort = study(folder, covariates={"glucose": {"LAB//7//mg/dL": 1, "LAB//7//mmol/L": 18}})
    assert (list(cohort.predictors["glucose"]), cohort.units) == ([90, 99], {"glucose": "mg/dL"})
    alone = study(folder, covariates={"glucose": "LAB//7//mmol/L"})
    np.testing.assert_array_equal(alone.predictors["glucose"], [np.nan, 5.5])


def test_parent_codes_may_be_null_or_spread_over_rows(tmp_path):
    (converted(tmp_path, (2, "2012-01-01", "LOCAL/1")) / "metadata").mkdir()
    parents = {"code": ["VISIT", "LOCAL/1", "LOCAL/1", "X"], "parent_codes": [[None], ["ICD10CM/E11.9"], [None], None]}
    pl.DataFrame(parents).write_parquet(tmp_path / "metadata/codes.parquet")
    assert list(study(tmp_path).labels_of("E11")) == [0, 1]


@pytest.mark.parametrize("nesting", [0, 1, 2])
def test_older_versions_of_the_standard(tmp_path, nesting):
    today, shard = study(converted(tmp_path)), tmp_path / "data/train/0.parquet"
    rows = pl.read_parquet(shard).rename({"subject_id": "patient_id"})
    if nesting == 2:
        rows = rows.group_by("patient_id", "time").agg(measurements=pl.struct("code", "numeric_value"))
    if nesting:
        rows = rows.group_by("patient_id").agg(events=pl.struct(pl.exclude("patient_id")))
    rows.write_parquet(shard)
    assert study(tmp_path).checksum() == today.checksum()


def test_shifted_dates_need_each_persons_own_index_date(tmp_path):
    people = {1: 2110, 2: 2180, 3: 2150}
    rows = [(who, f"{year - 50}-03-01", "MEDS_BIRTH") for who, year in people.items()]
    rows += [(who, f"{people[who]}-03-01", "ADMISSION//urgent") for who in (1, 2)] + [(1, None, "GENDER//F")]
    rows += [(1, "2109-06-01", "ICD10//E11"), (1, "2111-03-01", "ICD10//I21"), (1, "2119-01-01", "ADMISSION//planned")]
    folder = dataset(tmp_path, *rows, (2, "2182-03-01", "VISIT"))
    with pytest.raises(cm.InputError, match="dates seem to be shifted"):
        study(folder, index_date="2193-01-01")
    with pytest.raises(cm.InputError, match="cannot show when follow-up ends"):
        study(folder, index_code="ADMISSION")
    assert not study(folder, index_code="ADMISSION", coverage_end="2190-01-01").outcomes.lost.any()
    cohort = study(folder, index_code="ADMISSION", until_last_record=True)
    assert (list(cohort.ids), list(cohort.predictors["age"]), list(cohort.history.year)) == (["1", "2"], [50, 50], [0])
    np.testing.assert_array_equal(cohort.labels, [[np.nan, 1], [0, 0]])
    np.testing.assert_allclose(cohort.outcomes_of("I21").follow_up.years, [1, 2], atol=0.01)
    (folder / "index.csv").write_text("subject_id,prediction_time\n1,2110-02-28\n2,2180-02-29\n2,2181-01-01\n")
    by_table = study(folder, index_dates=folder / "index.csv", index_offset_days=1, until_last_record=True)
    assert by_table.checksum() == cohort.checksum()
