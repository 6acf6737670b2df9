from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import causalmeta as cm
from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.eligibility import Restriction
from causalmeta.core.outcomes import FollowUp
from causalmeta.io.cohort_files import read_cohort, write_cohort

NAN = np.nan
METADATA = """column_name,column_type,task_cohort,description,unit,only,horizon_years
id,patient_id
sex,predictor
sbp,predictor,,Systolic pressure,mmHg
seen,time,,,,,5
dead,death
gout,task_label,,Gout in any joint
gout_at,time,gout
C61,target_task
w,sampling weight
"""
PEOPLE = """id,sex,sbp,seen,dead,gout,gout_at,C61,w
a,M,120,8,no,1,2.5,1,1
b,F,130,8,no,1,7,0,4
c,M,140,3,yes,0,,0,4
d,F,150,1,no,0,,0,
e,M,160,6,yes,0,,,4
"""


def folder_of(path, people=PEOPLE, metadata=METADATA):
    (path / "tabular_data.csv").write_text(people)
    (path / "col_metadata.csv").write_text(metadata)
    return path


def test_times_written_by_hand_stop_at_the_horizon(tmp_path):
    (tmp_path / "my_codes.csv").write_text("code,description\nc61,Prostate cancer\n")
    (tmp_path / "post_codes.csv").write_text("area,town\nLS1,Leeds\n")
    cohort = read_cohort(folder_of(tmp_path))
    gout = cohort.outcomes_of("gout")
    assert_array_equal(gout.labels, [1, 0, 0, 0, 0])
    assert_array_equal(gout.follow_up.years, [2.5, 5, 3, 1, 5])
    assert (np.flatnonzero(gout.follow_up.died).tolist(), np.flatnonzero(gout.lost).tolist()) == ([2], [3])
    assert not cohort.outcomes_of("C61").timed
    assert_array_equal(cohort.labels_of("C61"), [1, NAN, 0, NAN, NAN])
    assert_array_equal(cohort.sampling_weights, [1, 4, 4, 1, 4])
    assert [task.description for task in cohort.tasks] == ["Gout in any joint", "Prostate cancer"]
    write_cohort(cohort, tmp_path / "again")
    again = read_cohort(tmp_path / "again")
    assert (again.checksum(), again.tasks, again.units) == (cohort.checksum(), cohort.tasks, {"sbp": "mmHg"})
    assert (again.descriptions, again.task("C61").only) == (cohort.descriptions, Restriction("sex", ("m",)))
    assert_array_equal(again.sampling_weights, cohort.sampling_weights)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1,2.5", "1,-2.5", "'gout_at', row 2: a negative time"),
        ("1,2.5", "1,", "'gout_at', row 2: blank"),
        ("1,2.5", "1,8.5", "row 2: after death or the last contact"),
        ("140,3,", "140,1095,", "row 4: over 120"),
        (",,,,,5", ",,,,,9", "Nobody was followed for 9 years"),
        ("gout_at,time,gout\n", "", "cannot say when each disease began"),
        ("C61,target_task", "C61,target_task,,,,sex=man", "nobody's sex is 'man'"),
    ],
)
def test_impossible_times_are_named(tmp_path, old, new, message):
    with pytest.raises(cm.InputError, match=message):
        read_cohort(folder_of(tmp_path, PEOPLE.replace(old, new), METADATA.replace(old, new)))


def test_where_sex_is_a_number_the_cases_show_which_is_which(tmp_path):
    people = PEOPLE.replace(",M,", ",2,").replace(",F,", ",1,")
    assert str(read_cohort(folder_of(tmp_path, people)).task("C61").only) == "sex=2"
    with pytest.raises(cm.InputError, match="nothing shows which value of 'sex'"):
        read_cohort(folder_of(tmp_path, people.replace("2.5,1,", "2.5,0,")))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_any_follow_up_is_read_as_it_was_written(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(np.array([0, 1, NAN], np.float32), (6, 3))
    years = np.where(np.isnan(labels), NAN, rng.choice([0.5, 1, 2], labels.shape)).astype(np.float32)
    years[:, 2] = NAN
    died = (labels == 0) & (years > 0) & (rng.random(labels.shape) < 0.4)
    plain = Cohort(np.array(list("abcdef"), object), {}, tuple(Task(name, "source") for name in "xyz"), labels)
    cohort, folder = replace(plain, follow_up=FollowUp(2.0, years, died)), tmp_path_factory.mktemp("cohort")
    write_cohort(cohort, folder)
    assert read_cohort(folder).checksum() == cohort.checksum()
