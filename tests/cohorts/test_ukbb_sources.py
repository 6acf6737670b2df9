"""Every source of diagnoses in an export is read, and codes are taken for what they are."""

import pytest
from cohorts.tiny_export import TinyExport, history, labels
from hypothesis import given
from hypothesis import strategies as st

import causalmeta as cm
from causalmeta.cohorts.study.code_lists import codes_in_range, read_code_list
from causalmeta.cohorts.ukb.design import BiobankDesign
from causalmeta.cohorts.ukb.to_export import fields_to_export


@pytest.fixture
def export(tmp_path):
    return TinyExport(tmp_path)


@pytest.mark.parametrize(
    ("day", "code", "colon"),
    [
        ("p40005_i3", "p40006_i3", "C187"),
        ("40005-0.0", "40006-0.0", "C187"),
        ("Date of cancer diagnosis | Instance 1", "Type of cancer: ICD10 | Instance 1", "C18.7 Sigmoid colon"),
        ("p40005_i0", "p40013_i0", "1533"),
    ],
)
def test_registered_cancers_are_cases_or_prevalent(export, day, code, colon):
    export.people({day: "2013-02-01", code: colon}, {day: "1993-02-01", code: colon}, {code: colon}, {})
    expected = {1: 1, 2: None, 3: None, 4: 0}
    assert labels(export.cohort(sources=[], targets=["C18"]), "C18") == expected
    assert labels(export.hospital("2,C187,2014-01-01").cohort(targets=["C18"]), "C18") == expected


def test_the_register_alone_follows_only_cancers_and_only_while_it_is_complete(export):
    export.people({"p40005_i0": "2013-02-01", "p40006_i0": "C187"})
    with pytest.raises(cm.InputError, match="has no diagnoses"):
        export.cohort(targets=["C18"])
    with pytest.raises(cm.InputError, match="2020-12-31"):
        export.cohort(sources=[], targets=["C18"], index_date="2021-06-01", horizon_years=1)


def test_cancer_codes_without_their_dates_are_refused(export):
    export.people({"p40005_i0": "2013-02-01", "p40006_i0": "C187", "p40006_i1": "C509"}).hospital("1,I10,2012-01-01")
    with pytest.raises(cm.InputError, match="differ in instance 1"):
        export.cohort()


@pytest.mark.parametrize(
    ("report", "year"),
    [
        ({"p20002_i0_a0": "1111", "p20008_i0_a0": "1990.5", "p20002_i0_a1": "1065", "p20008_i0_a1": "2001.5"}, 2001),
        ({"f.20002.0.0": "1065.0", "f.20008.0.0": "-1"}, 2008),
        ({"Non-cancer illness code, self-reported | Instance 0 | Array 2": "essential hypertension"}, 2008),
        ({"p6150_i0": "2|4"}, 2008),
        ({"participant.p6150_i0": "[2, 4]"}, 2008),
        ({"p6150_i0": "Angina|High blood pressure"}, 2008),
    ],
)
def test_an_illness_reported_at_baseline_is_prevalent(export, report, year):
    cohort = export.people(report, {}).hospital("1,I10,2012-01-01", "2,I10,2012-01-01").cohort()
    assert labels(cohort, "I10") == {1: None, 2: 1}
    assert history(cohort)[1, year, "I10"] == 1


def test_a_vague_report_rules_out_each_disease_that_it_may_mean(export):
    export.people({"p20002_i0_a0": "1220"}, {"p2443_i0": "Yes"}, {"p2443_i0": "0"}, {"p20001_i0_a0": "1020"})
    cohort = export.hospital(*(f"{n},E119,2012-01-01" for n in (1, 2, 3))).cohort(targets=["C18"])
    assert labels(cohort, "E11") == {1: None, 2: None, 3: 1, 4: 0}
    assert labels(cohort, "C18") == {1: 0, 2: 0, 3: 0, 4: None}
    assert history(cohort) == {(1, 2008, "E14"): 1, (2, 2008, "E14"): 1}


def test_reports_at_a_later_visit_date_the_illness_but_stay_out_of_the_history(export):
    later = {"p53_i2": "2015-06-01", "p20002_i2_a0": "1065"}
    export.people(later | {"p20008_i2_a0": "2005.5"}, later | {"p20008_i2_a0": "2013.5"}, {})
    cohort = export.hospital("3,I219,2012-01-01").cohort()
    assert (labels(cohort, "I10"), history(cohort)) == ({1: None, 2: 1, 3: 0}, {})


def test_algorithmic_outcomes_and_main_icd9_diagnoses_are_read(export):
    old = {"p41203": "4109", "p41263_a0": "1990-01-01"}
    export.people({"p42000": "2003-01-01"}, {"p42000": "2013-01-01"}, {"p42000": "1900-01-01"}, old, {})
    assert labels(export.hospital("1,I219,2012-01-01").cohort(), "I21") == {1: None, 2: 1, 3: None, 4: None, 5: 0}


def test_diagnoses_that_cannot_be_placed_are_refused(export):
    export.people({"p41202": "I10", "p41262_a0": "2012-01-01", "p41204": "E119"})
    with pytest.raises(cm.InputError, match=r"field 41204 .* without dates"):
        export.cohort()
    export.people({"p132032": "2001-01-01"}).hospital("1,N185,2012-01-01")
    with pytest.raises(cm.InputError, match="N18, unless it is among"):
        export.cohort(targets=["N18"])
    assert labels(export.cohort(), "I21") == {1: 0}


def test_a_range_within_one_disease_is_that_disease(export):
    export.people(*[{}] * 6).hospital("6,I219,2012-01-01")
    rows = [f"{n},1,2013-01-01,{code}," for n, code in enumerate(["Q1...", "Q2...", "Q3...", "Q4..."], 1)]
    export.table("gp.txt", "eid,data_provider,event_dt,read_2,read_3", *rows, "5,3,2013-01-01,,X1...")
    (export.folder / "v2.csv").write_text(
        "read_code,icd10_code,icd10_code_def\nQ1...,E100-E109,2\nQ2...,E10-E14,2\nQ3...,I10X-I159,2\n"
        'Q4...,"E10.2 - E10.3,E104",4\n'
    )
    (export.folder / "v3.csv").write_text(
        "read_code,icd10_code,mapping_status,refine_flag,element_num,block_num\nX1...,E109,D,M,0,0\nX1...,E101,A,M,0,0\n"
    )
    lists = ["diabetes=E10+E11+E12+E13+E14", "pressure=I10+I11+I12+I13+I15", "complicated=E102+E103+E104"]
    cohort = export.cohort(sources=["E10", "E11"], targets=lists)
    cases = {task.name: {n for n, label in labels(cohort, task.name).items() if label} for task in cohort.tasks}
    assert cases == {"E10": {1, 4, 5}, "E11": set(), "diabetes": {1, 2, 4, 5}, "pressure": {3}, "complicated": {4}}


@given(st.integers(0, 999), st.integers(0, 60))
def test_a_range_holds_each_code_between_its_ends_once(start, length):
    end = min(start + length, 999)
    listed = codes_in_range(f"E{start:03}-E{end:03}")
    assert [sum(f"E{n:03}".startswith(code) for code in listed) for n in range(1000)] == [
        start <= n <= end for n in range(1000)
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.csv", "operation,opcs4_code\ngall bladder removed,J18"),
        ("list.csv", "Read code,term\nH33,asthma"),
        ("list.csv", "readcode\nH33"),
        ("list.csv", "CTV3ID\nH33"),
        ("list.csv", "ICD9 code\nE880"),
        ("list.txt", "OPCS-4 codes for cholecystectomy\n\ncode\nJ18"),
        ("list.csv", "code,coding_system\nK80,ICD-10\nJ18,OPCS-4"),
        ("list.csv", "J18,OPCS4"),
        ("list.csv", "code,snomed_description\nJ18,x"),
        ("gallbladder_opcs.txt", "J18"),
    ],
)
def test_lists_in_other_coding_systems_are_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(cm.InputError, match=r"marked as .* defined by ICD-10"):
        read_code_list(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.csv", "read_code,icd10_code\nH26,J18"),
        ("from_read.csv", "ICD-10,term\nJ18,spread by the airways"),
        ("list.csv", "Please read before use\ncode,system\nJ18,icd10"),
        ("readmission.txt", "J18"),
    ],
)
def test_icd10_lists_that_mention_other_systems_are_read(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_code_list(tmp_path / name) == ["J18"]


def test_fields_to_export_are_named_as_they_exist(tmp_path):
    names = fields_to_export(BiobankDesign(covariates="4080,22189,21000,22009,sex"))
    assert names["participant"][-5:] == ["p4080_i0_a0", "p22189", "p21000_i0", "p22009_a1", "p31"]
    assert {"p40006_i21", "p20002_i0_a0", "p6150_i0"} < set(names["participant_diagnoses"])
    with pytest.raises(cm.InputError, match="--dictionary"):
        fields_to_export(BiobankDesign(covariates="5201"))
    (tmp_path / "d.csv").write_text(
        "entity,name\nparticipant,p5201_i1_a0\nparticipant,p5201_i0_a1\nparticipant,p5201_i0_a0"
    )
    assert fields_to_export(BiobankDesign(covariates="5201"), tmp_path / "d.csv")["participant"][-1] == "p5201_i0_a0"
