import gzip

import numpy as np
import polars as pl
import pytest
from cohorts.tiny_export import BASELINE, TinyExport, history, labels

import causalmeta as cm
from causalmeta.api.cohorts import build
from causalmeta.io.cohort_files import write_cohort

DATES = {"p41280_a0": "2013-01-01", "p41280_a1": "2005-01-01"}


@pytest.fixture
def export(tmp_path):
    return TinyExport(tmp_path)


@pytest.mark.parametrize(
    "codes",
    ["I10|E119", "['I10', 'E119']", '["I10","E119"]', "I10 Essential (primary) hypertension|E11.9 Without, or with"],
)
def test_summary_codes_pair_with_their_dates_by_position(export, codes):
    cohort = export.people({"p41270": codes} | DATES, {}).cohort()
    assert (labels(cohort, "I10"), history(cohort)) == ({1: 1, 2: 0}, {(1, 2005, "E11"): 1})


@pytest.mark.parametrize("codes", ["E119", "E119|I10|I219", ""])
def test_summary_codes_and_dates_must_be_as_many(export, codes):
    with pytest.raises(cm.InputError, match=r"participant\.tsv, row 3: field 41270 .* differ in number"):
        export.people({}, {"p41270": codes} | DATES).cohort()


def test_summary_codes_and_dates_may_come_in_different_files(export):
    export.people({"p41270": "I10|E119"}, {}, {"p41270": "I10"})
    export.table("dates.csv", "eid,41280-0.0,41280-0.1", "2,,", "1,2013-01-01,2005-01-01", separator=",")
    assert labels(export.cohort(), "I10") == {1: 1, 2: 0}


def test_first_occurrences_and_death_fields_work_alone(export):
    birth = "Code has event date matching participant's date of birth"
    export.people(
        {"p131286": "2012-01-01", "p132032": "2012-01-01"},
        {"p131286": birth},
        {"p40000_i0": "2012-01-01", "p40002_i0_a1": "I10"},
    )
    assert labels(export.cohort(sources=["I10"], targets=[]), "I10") == {1: 1, 2: None, 3: 1}
    assert labels(export.cohort(sources=["I10"], targets=[], records=["deaths"]), "I10") == {1: 0, 2: 0, 3: 1}
    with pytest.raises(cm.InputError, match="no first-occurrence field covers N18"):
        export.cohort(sources=["I10"], targets=["N18"])
    assert labels(export.cohort(sources=["I10"], targets=["N18"], first_occurrences={"N18": 132032}), "N18")[1] == 1


def test_hospital_tables_work_alone_and_rows_are_counted_per_source(export):
    export.people(*[{}] * 6).hospital(*(f"{n},I10,2012-01-01" for n in range(1, 7)))
    loss = build("ukbb", folder=export.folder).reports["mapping_loss"]
    assert loss.select("source", "rows", "used").rows() == [("hospital ICD-10", "6", "6")]


def test_diagnoses_join_their_episode_on_person_and_index(export):
    export.people({}, {}, {}).workbook()
    export.table(
        "a.txt",
        "eid,ins_index,epistart,admidate",
        "1,0,20050101,",
        "2,0,,20120101",
        "2,1,20040101,20120101",
        "3,0,19900101,",
    )
    export.table(
        "b.txt", "eid,ins_index,diag_icd9,diag_icd10", "2,0,,I10", "1,0,,I10", "2,1,E119,", "3,0,41091,", "3,0,0020,"
    )
    cohort = export.cohort()
    assert labels(cohort, "I10") == {1: None, 2: 1, 3: 0}
    assert history(cohort) == {(1, 2005, "I10"): 1, (3, 1990, "I21"): 1, (3, 1990, "A01"): 1}


def test_both_date_orders_mean_the_third_of_april_and_unreadable_dates_are_reported(export, caplog):
    export.people(*[{}] * 3).hospital("1,I10,03/04/2011", "3,I10,31/02/2011").gp("2,1,2011-04-03,G20..,,")
    assert labels(export.cohort(index_date="2011-04-03", horizon_years=1), "I10") == {1: 1, 2: 1, 3: None}
    assert labels(export.cohort(index_date="2011-04-04", horizon_years=1), "I10") == {1: None, 2: None, 3: None}
    assert "hesin.txt, column 'epistart': unreadable dates (fewer than 5)" in caplog.text


@pytest.mark.parametrize(
    ("day", "cause"), [("04/25/2011", "month comes before"), ("40636", "not a date"), ("03/04/11", "not a date")]
)
def test_dates_of_another_convention_are_refused(export, day, cause):
    with pytest.raises(cm.InputError, match=f"hesin.txt, column 'epistart', row 2: .*{cause}"):
        export.people({}).hospital(f"1,I10,{day}").cohort()


def test_types_come_from_the_field(export):
    export.people({"p21001_i0": '"27.1"'}, {"p21001_i0": '""'}, {"p21001_i0": "NA"}).hospital("1,I10,2012-01-01")
    np.testing.assert_array_equal(export.cohort(covariates=[21001]).predictors["bmi"], [27.1, np.nan, np.nan])
    assert list(export.cohort().predictors["bmi_category"]) == ["overweight"]
    assert list(export.cohort(complete_lifestyle=False).predictors["bmi_category"]) == ["overweight", "", ""]


def test_other_fields_are_read_by_number(export):
    rows = (("3", "-1.5", "1001"), ("-1", "-1", "-3"), ("Prefer not to answer", "2", "4002"))
    export.people(*(dict(zip(("p884_i0", "p22189", "p21000_i0"), row, strict=True)) for row in rows))
    covariates = [884, {"field": 22189, "name": "townsend"}, {"field": 21000, "kind": "category"}]
    predictors = export.hospital("1,I10,2012-01-01").cohort(covariates=covariates).predictors
    np.testing.assert_array_equal(predictors["field_884"], [3, np.nan, np.nan])
    assert (list(predictors["townsend"]), list(predictors["field_21000"])) == ([-1.5, -1, 2], ["1001", "", "4002"])


@pytest.mark.parametrize("header", ["p30750_i0", "30750-0.0", "f.30750.0.0", "participant.p30750_i0"])
def test_every_spelling_of_a_header_is_the_same_field(export, header):
    export.people({"p30751_i0": "2015-01-01", header: "36.5"}).hospital("1,I10,2012-01-01")
    assert export.cohort().predictors["hba1c"].tolist() == [36.5]


def test_read_codes_keep_their_case_and_only_definite_maps_count(export):
    rows = ("1,3,2005-01-01,,XE0Ub,", "1,3,2006-01-01,,XE0UB,", "1,3,2007-01-01,,C10..,", "1,3,2008-01-01,,11541,")
    export.people({}, {}).gp(*rows, "2,1,2005-01-01,C10..,,", "2,1,2006-01-01,C10F0,,", "2,1,2007-01-01,G20..00,,")
    assert set(history(export.cohort(horizon_years=5))) == {
        (1, 2005, "I10"), (1, 2006, "I21"), (1, 2008, "E11"), (2, 2006, "E11"), (2, 2006, "N08"), (2, 2007, "I10"),
    }  # fmt: skip


def test_prescriptions_become_bnf_paragraphs(export):
    spellings = ("02.02.01.00.00", "02020100", "0202010V0AAAZAZ", "0202", "00000000", "3", "71.01.00")
    rows = [f"1,3,{2000 + n}-01-01,,{code}" for n, code in enumerate(spellings)]
    export.people({}).hospital("1,I10,2012-01-01").workbook()
    export.table("scripts.txt", "eid,data_provider,issue_date,read_2,bnf_code", *rows, "1,1,2009-01-01,a112.00,")
    codes = {year: code for _, year, code in history(export.cohort())}
    assert codes == dict.fromkeys((2000, 2001, 2002), "BNF:020201") | {2003: "BNF:020200", 2009: "BNF:010101"}


@pytest.mark.parametrize("separator", [b"\t", b","])
def test_stray_quotes_and_bytes_swallow_no_rows(export, separator):
    export.people({}, {}, {}).gp('1,1,2012-01-01,G20..,,"5', "2,1,2012-01-01,G20..,,MICRO", '3,1,2012-01-01,G20..,,5"')
    path = export.folder / "gp_clinical.txt"
    path.write_bytes(path.read_bytes().replace(b"MICRO", b"\xb5g").replace(b"\t", separator))
    assert labels(export.cohort(), "I10") == {1: 1, 2: 1, 3: 1}


def test_gzipped_parquet_and_very_wide_files_read_alike(export):
    expected = (
        export.people({}, {f"p{n}_i0": "1" for n in range(100_000, 112_000)}).hospital("1,I10,2012-01-01").cohort()
    )
    hesin, diagnoses = export.folder / "hesin.txt", export.folder / "hesin_diag.txt"
    pl.read_csv(hesin, separator="\t", try_parse_dates=True).write_parquet(hesin.with_suffix(".parquet"))
    diagnoses.with_suffix(".tsv.gz").write_bytes(gzip.compress(diagnoses.read_bytes()))
    hesin.unlink(), diagnoses.unlink()
    assert export.cohort().checksum() == expected.checksum()
    assert labels(expected, "I10") == {1: 1, 2: 0}


@pytest.mark.parametrize("text", ["9000002\n9999999\n", "eid\r\n9000002\r\n", "\ufeff9000002"])
def test_withdrawn_people_leave_no_trace(export, text):
    export.people({}, {}).hospital("2,K219,2005-01-01")
    (export.folder / "w12345_20210809.csv").write_text(text)
    cohort = export.cohort()
    assert (list(cohort.ids), cohort.history.codes) == (["9000001"], ())


def test_tables_of_another_application_are_refused(export):
    with pytest.raises(cm.InputError, match="most identifiers are not in the participant file"):
        export.people({}, {}).hospital(*(f"{n},I10,2012-01-01" for n in range(50, 99))).cohort()


def test_check_lists_every_problem_at_once_and_names_nobody(export, cli):
    export.people({"p20116_i0": "sometimes", "p21001_i0": "tall"}, {}).gp("1,1,2012-01-01,G20..,,")
    export.table("more.txt", "eid,p31", "1,1").table("diagnoses.txt", "eid,ins_index,diag_icd10", "1,0,I10")
    export.table("death.txt", "identifier,date_of_death", "1,2012-01-01")
    (export.folder / "maps.xlsx").unlink()
    (export.folder / "causes.txt").write_text("eid\tins_index\tcause_icd10\n9000001\t0\tI10\n90000")
    (export.folder / "withdrawn.txt").write_text("9000001\n900000x\n")
    errors = cli("check", export.folder, status=2).stderr
    for expected in (
        "'p20116_i0', row 2", "'p21001_i0', row 2", "field 31 (Sex) has two values", "table hesin is missing",
        "death.txt: column 'eid' is missing", "Resource 592", "causes.txt is cut short", "withdrawn.txt, line 2",
        "field 30750",
    ):  # fmt: skip
        assert expected in errors
    assert "900000" not in errors


def test_the_printed_fields_suffice_and_the_contract_command_runs(export, cli, tmp_path_factory):
    names = cli("cohort", "fields", "--table", "participant").stdout.split()[1:]
    export.people(dict.fromkeys(names, "1") | BASELINE).hospital("1,I219,2012-01-01")
    output = tmp_path_factory.mktemp("out") / "cohort"
    options = ["--index-date", "2011-01-01", "--horizon-years", "6", "--sources", "E11,I10", "--targets", "I21"]
    cli("cohort", "ukbb", export.folder, *options, "-o", output)
    cohort = cm.read_cohort(output)
    assert (len(cohort.predictors), labels(cohort, "I21"), cohort.simulated) == (28, {1: 1}, False)


@pytest.mark.parametrize("spelling", ["9.000001E+06", "9,000,001"])
def test_identifiers_that_a_spreadsheet_has_reformatted_are_refused(export, spelling):
    path = export.people({}).hospital("1,I10,2012-01-01").folder / "hesin_diag.txt"
    path.write_text(path.read_text().replace("9000001", spelling))
    with pytest.raises(cm.InputError, match=r"hesin_diag\.txt, column 'eid', row 2"):
        export.cohort()


def test_an_export_without_a_single_diagnosis_is_refused(export):
    with pytest.raises(cm.InputError, match="all empty"):
        export.people({}).hospital().cohort()


def test_a_cohort_written_into_the_export_is_not_read_as_part_of_it(export):
    cohort = export.people({}, {}).hospital("1,I10,2012-01-01").cohort()
    write_cohort(cohort, export.folder / "cohort")
    assert export.cohort().checksum() == cohort.checksum()


def test_age_at_recruitment_will_do(export, caplog):
    export.table("people.txt", "eid,p31,p21022", "1,0,55", "2,1,61").hospital("1,I10,2012-01-01")
    assert export.cohort().predictors["age"].tolist() == [55, 61]
    assert "age is that at recruitment" in caplog.text


def test_codes_without_dates_stop_only_a_study_that_needs_them(export, caplog):
    assert labels(export.people({"p41270": "I10|E119", "p41202": "I10"} | DATES).cohort(), "I10") == {1: 1}
    assert "fields 41202 and 41262 are not read" in caplog.text
    with pytest.raises(cm.InputError, match=r"field 41280 .* is missing"):
        export.people({"p41270": "I10", "p41202": "I10", "p41262_a0": "2012-01-01"}).cohort()
    assert labels(export.hospital("1,I219,2012-01-01").cohort(), "I21") == {1: 1}


def test_icd9_summaries_follow_nobody(export):
    export.people({"p41271": "4109", "p41281_a0": "1990-01-01", "p131286": "2012-01-01"})
    with pytest.raises(cm.InputError, match="no first-occurrence field covers E11, I21"):
        export.cohort()


def test_answer_codes_are_no_amounts(export):
    answers, angles = ("5", "-1", "-2", "-3", "-10"), ("5", "-1", "-2", "-3", "-40")
    export.people(*({"p864_i0": a, "p22335_i0": b} for a, b in zip(answers, angles, strict=True)))
    predictors = export.hospital("1,I10,2012-01-01").cohort(covariates="864,22335").predictors
    np.testing.assert_array_equal(predictors["field_864"], [5, np.nan, np.nan, np.nan, 0.5])
    assert predictors["field_22335"].tolist() == [5, -1, -2, -3, -40]


def test_files_kept_elsewhere_are_named_singly_and_must_exist(export, tmp_path_factory):
    export.people({}, {}).hospital("1,I10,2012-01-01")
    (listed := tmp_path_factory.mktemp("elsewhere") / "list.txt").write_text("9000002\n")
    assert list(export.cohort(withdrawals=str(listed)).ids) == ["9000001"]
    with pytest.raises(cm.InputError, match=r"maps\.xlsx is not a file"):
        export.cohort(workbook=listed.with_name("maps.xlsx"))


def test_a_list_of_identifiers_is_not_withdrawn_in_silence(export, caplog):
    (export.folder / "my_sample.txt").write_text("9000002\n")
    export.people({}, {}).hospital("1,I10,2012-01-01").cohort()
    assert "my_sample.txt is read as a withdrawal list" in caplog.text
