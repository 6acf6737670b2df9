"""format_1/ holds a simulated cohort and answers as version 0.1.0 wrote them. Never write them again."""

import hashlib
from pathlib import Path

from causalmeta.core.cohort import Task
from causalmeta.expert.answers import read_answers
from causalmeta.io.cohort_files import read_cohort

STORED = Path(__file__).with_name("format_1")


def test_a_stored_cohort_opens_whole():
    cohort = read_cohort(STORED / "cohort")
    assert cohort.checksum() == "59a59014c029fd1c3e955f699e0c8393304462c2d191f22064133f6ce310a06e"
    people = repr((list(cohort.ids), list(cohort.environment))).encode()
    assert hashlib.sha256(people).hexdigest() == "282141696d275a9c2c9274024b7724e4f1857a1ee137c4cdfef1beeea66b045d"
    assert (cohort.simulated, cohort.id_column, cohort.history.last_year) == (True, "PATIENT_ID", 2010)
    assert cohort.title == "the simulated biobank, risk over 6 years from 2011-01-01"
    assert cohort.sources == ["E11", "I10", "I25", "J18"]
    assert cohort.tasks[-1] == Task("J45", "target", "Asthma", "respiratory", ("J45",))


def test_stored_answers_open_whole():
    answers = read_answers(STORED / "answers.csv")
    assert (answers.targets, answers.simulated) == (["J45"], True)
    assert [f"{answer.first} {answer.second} {answer.closer}" for answer in answers] == [
        "J18 I25 J18", "J18 E11 J18", "E11 I25 E11", "J18 I10 J18", "E11 I10 E11",
    ]  # fmt: skip
