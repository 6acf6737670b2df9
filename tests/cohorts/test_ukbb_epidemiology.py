import polars as pl
import pytest
from cohorts.tiny_export import TinyExport, history, labels

import causalmeta as cm
from causalmeta.api.cohorts import build
from causalmeta.cohorts.study.diseases import Disease


@pytest.fixture
def export(tmp_path):
    return TinyExport(tmp_path)


def test_the_window_holds_the_index_date_but_not_its_end(export):
    days = ("2010-12-31", "2011-01-01", "2016-12-31", "2017-01-01")
    cohort = export.people(*[{}] * 5).hospital(*(f"{n},I10,{day}" for n, day in enumerate(days, 1))).cohort()
    assert labels(cohort, "I10") == {1: None, 2: 1, 3: 1, 4: 0, 5: 0}
    assert history(cohort) == {(1, 2010, "I10"): 1}


def test_a_prevalent_case_is_neither_case_nor_control_for_that_disease_alone(export):
    cohort = export.people({}, {}).hospital("1,I10,2005-03-01", "1,I10,2013-03-01", "2,I10,1983-03-01").cohort()
    assert labels(cohort, "I10") == {1: None, 2: None}
    assert labels(cohort, "E11") == {1: 0, 2: 0}


def test_death_competes_and_its_cause_is_a_diagnosis(export):
    export.people(*[{}] * 5).hospital("5,K219,2005-01-01")
    deaths = ("1,01/06/2012", "2,01/06/2012", "3,01/06/2010", "4,01/06/2018", "4,01/06/2016", "5,01/06/2018")
    export.table("death.txt", "eid,date_of_death", *deaths)
    export.table("death_cause.txt", "eid,cause_icd10", "1,I219", "2,C509", "4,I219", "5,I219")
    # Person 4 has two rows, and the earlier counts.
    assert labels(export.cohort(), "I21") == {1: 1, 2: 0, 4: 1, 5: 0}


def test_the_lost_count_for_as_long_as_they_were_seen(export):
    lost = ("2010-01-01", "2013-01-01", "2013-01-01", "2013-01-01", "2017-02-01", "2013-01-01")
    export.people(*({"p191": day} for day in lost)).hospital("3,I10,2012-01-01", "4,I10,2014-01-01")
    export.table("death.txt", "eid,date_of_death", "6,2012-06-01")
    cohort = export.cohort()
    assert labels(cohort, "I10") == {2: "lost", 3: 1, 4: "lost", 5: 0, 6: 0}
    times = cohort.outcomes_of("I10").follow_up
    assert times.years == pytest.approx([2, 1, 2, 6, 17 / 12], abs=0.005)
    assert times.died.tolist() == [False] * 4 + [True]


def test_where_coverage_ends_early_so_does_follow_up(export):
    export.people({"p54_i0": "11003"}, {"p54_i0": "Cardiff"}, {}, {"p54_i0": "Glasgow"}).hospital("1,I10,2018-01-01")
    assert labels(export.cohort(index_date="2016-08-01"), "I10") == {1: 1, 2: "lost", 3: 0, 4: 0}
    assert list(export.cohort().environment) == ["cardiff", "cardiff", "leeds", "glasgow"]
    with pytest.raises(cm.InputError, match="complete until 2023-03-31"):
        export.cohort(horizon_years=13)
    later = export.cohort(horizon_years=13, coverage={"england": "2024-01-01"})
    assert labels(later, "I10") == {1: 1, 2: "lost", 3: 0, 4: "lost"}


def test_an_older_release_is_not_followed_beyond_its_last_records(export):
    export.people({}, {}).hospital(*(f"1,K219,{2000 + n % 15}-06-01" for n in range(100_000)))
    for of_others in ({}, {"gp_wales": "2017-09-18"}, {"cancer": "2019-12-31", "wales": "2020-01-01"}):
        with pytest.raises(cm.InputError, match="complete until 2014-07"):
            export.cohort(coverage=of_others)
    assert labels(export.cohort(coverage={"england": "2020-01-01"}), "I10") == {1: 0, 2: 0}


def test_gp_records_alone_are_followed_while_their_provider_lasts(export):
    export.people(*[{}] * 5).gp(
        "1,1,01/02/2013,G20..,,", "2,3,01/02/2013,,XE0Ub,", "4,4,01/02/2003,246..,,", "5,2,01/02/2003,246..,,"
    )
    assert labels(export.cohort(), "I10") == {1: 1, 2: 1, 4: 0, 5: 0}
    assert labels(export.cohort(horizon_years=5), "I10") == {1: 1, 2: 1, 4: 0, 5: 0}
    spells = ("4,4,01/01/2000,01/01/2012", "4,4,20/01/2012,", "5,2,01/01/2000,01/01/2012", "5,2,01/01/2014,")
    export.table("registrations.txt", "eid,data_provider,reg_date,deduct_date", *spells)
    assert labels(export.cohort(), "I10") == {1: 1, 2: 1, 4: 0, 5: "lost"}
    export.hospital("3,K219,2005-01-01")
    assert labels(export.cohort(), "I10") == {1: 1, 2: 1, 3: 0, 4: 0, 5: 0}
    assert list(labels(export.cohort(require_gp=True), "I10")) == [1, 2, 4, 5]


def test_placeholder_dates_are_never_taken_for_real_ones(export):
    marks = ("01/01/1900", "01/01/1901", "02/02/1902", "03/03/1903", "09/09/1909", "07/07/2037", "")
    export.people(*[{}] * 7).gp(*(f"{n},1,{day},G20..,," for n, day in enumerate(marks, 1)), "6,1,01/01/2013,G20..,,")
    cohort = export.cohort()
    assert set(labels(cohort, "I10").values()) == {None}
    assert history(cohort) == {(3, 1950, "I10"): 1, (4, 1950, "I10"): 1}


def test_nothing_measured_from_the_index_date_on_is_a_covariate(export):
    export.people({"p30750_i0": "", "p30750_i1": "70"}, {"p53_i0": "2009-06-01", "p30750_i0": "35"})
    cohort = export.hospital("1,K219,2005-01-01").cohort(index_date="2009-01-01")
    assert list(cohort.ids) == ["9000001"]
    assert str(cohort.predictors["hba1c"][0]) == "nan"
    assert cohort.predictors["age"][0] == pytest.approx(58.47)


def test_a_code_counts_once_a_day_and_lists_keep_their_finer_codes(export):
    export.people({}, {}).hospital(
        "1,E119,2005-01-01",
        "1,E118,2005-01-01",
        "1,E119,2005-02-01",
        "2,I251,2005-01-01",
        "2,I252,2006-01-01",
        "1,I251,2012-01-01",
        "1,I252,2004-01-01",
    )
    cohort = export.cohort(sources={"diabetes": ["e11"], "any": ["I25"]}, targets=["I25.1"])
    assert history(cohort) == {(1, 2005, "E11"): 2, (1, 2004, "I25"): 1, (2, 2005, "I251"): 1, (2, 2006, "I25"): 1}
    assert labels(cohort, "I25.1") == {1: 1, 2: None}
    assert cohort.event_counts(["any", "I25.1"]).toarray().tolist() == [[1, 0], [2, 1]]


def test_diseases_that_nearly_coincide_are_flagged(export):
    both = [f"{n},{code},2012-01-01" for n in range(1, 31) for code in ("E11", "I21")]
    export.people(*[{}] * 60).hospital(*both, *(f"{n},I10,2012-01-01" for n in range(28, 60)))
    built = build("ukbb", folder=export.folder, sources=["E11", "I10", "mi=I21+I22"], targets=["I21"])
    assert built.reports["near_coincident"].select("source", "codes in common", "nearly coincide").rows() == [
        ("E11", "no", "yes"),
        ("mi", "yes", "yes"),
    ]


def test_naming_any_disease_inherits_no_default(export):
    export.people({}).hospital("1,N189,2012-01-01")
    assert cm.cohort("ukbb", folder=export.folder, targets=["N18"]).task_names == ["N18"]
    assert cm.cohort("ukbb", folder=export.folder).targets == ["I21", "G45", "J44", "J45"]


@pytest.mark.parametrize("wrong", ["G30..-G32..", "", "G3*", "G30-G32", "G30,G31"])
def test_a_code_is_never_a_pattern(tmp_path, wrong):
    (tmp_path / "dementia.txt").write_text(f"code\nF00.1,Alzheimer's\n{wrong}\nF03\n")
    with pytest.raises(cm.InputError, match=r"dementia\.txt, line 3"):
        cm.cohort("ukbb", folder=tmp_path, targets={"dementia": str(tmp_path / "dementia.txt")})
    with pytest.raises(cm.InputError, match="entry 2"):
        cm.cohort("ukbb", folder=tmp_path, targets={"dementia": ["F03", wrong]})


def test_a_code_list_may_have_titles_and_other_columns(tmp_path):
    text = "Codes for dementia;\n\nTerm;ICD-10 code\nAlzheimer’s;F00.1\nUnspecified; f03 \n;\n"
    (tmp_path / "list.csv").write_text(text, "cp1252")
    pl.DataFrame({"term": ["Alzheimer's", None], "code": ["F00.1", "F03"]}).write_excel(tmp_path / "list.xlsx")
    for name in ("list.csv", "list.xlsx"):
        assert Disease(name="dementia", codes=tmp_path / name).codes == ("F001", "F03")


def test_the_dead_are_out_whichever_records_are_chosen(export):
    export.people({"p40000_i0": "2010-01-01"}, {"p40000_i0": "2012-01-01", "p40001_i0": "I219"}, {})
    assert labels(export.hospital("3,I219,2012-01-01").cohort(records="hospital"), "I21") == {2: 0, 3: 1}


@pytest.mark.parametrize("field", [191, 40007, 42040, 131298])
def test_fields_of_the_follow_up_are_no_covariates(export, field):
    with pytest.raises(cm.InputError, match="run past the index date"):
        export.people({f"p{field}": "1"}).hospital("1,I10,2012-01-01").cohort(covariates=["age", field])


def test_a_disease_of_one_sex_counts_that_sex_alone(export):
    export.people(*({"p31": sex} for sex in "1100")).hospital("1,C61,2013-01-01", "3,C509,2013-01-01")
    cohort = export.cohort(targets=["C61", "C50", "mixed=C61+C56"])
    assert labels(cohort, "C61") == {1: 1, 2: 0, 3: None, 4: None}
    assert [str(task.only) for task in cohort.tasks[2:]] == ["sex=male", "None", "None"]
    chosen = export.cohort(targets=["C61", "C50"], only={"c50": "Female", "C61": "everyone"})
    assert (labels(chosen, "C50"), labels(chosen, "C61")[3]) == ({1: None, 2: None, 3: 1, 4: 0}, 0)
    with pytest.raises(cm.InputError, match="nobody's sex is 'femal'"):
        export.cohort(only={"I21": "sex=femal"})


def test_automatic_sources_leave_out_the_rare_and_whatever_gives_a_target_away(export):
    ill = {"I251": range(1, 11), "I252": range(11, 31), "I20": range(1, 10), "E119": range(5, 25), "J45": range(30, 36)}
    new = [f"{n},{code},2012-01-01" for code, people in (ill | {"K70": [1, 2]}).items() for n in people]
    export.people(*[{}] * 40).hospital(*new, *(f"{n},M10,{year}-01-01" for n in range(1, 41) for year in (2005, 2012)))
    cohort = export.cohort(sources=None, targets=["I25.1"], min_cases=6)
    assert (cohort.sources, cohort.targets) == (["E11", "J45"], ["I25.1"])
    assert cohort.checksum() == export.cohort(sources="E11,J45", targets=["I25.1"]).checksum()
    assert export.cohort(sources="K70,auto", targets=["I25.1"], min_cases=6, max_sources=2).sources == ["K70", "E11"]
