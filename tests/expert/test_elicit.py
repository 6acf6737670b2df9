import io
import json
import os
import pty
import select
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import causalmeta as cm
from causalmeta.cohorts.synthetic import Settings, draw_world
from causalmeta.expert.answer_file import AnswerFile
from causalmeta.expert.answers import read_answers
from causalmeta.expert.place import place
from causalmeta.io.embedding_files import embeddings_frame, read_embeddings, write_embeddings


@pytest.fixture
def interview(diseases, monkeypatch):
    """Holds a terminal interview in which `keys` are typed."""

    def hold(keys, name="answers.csv", **options):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{key}\n" for key in keys)))
        return cm.elicit(diseases, "COPD", diseases.with_name(name), **options)

    return hold


def test_simulate_prints_what_adapt_will_use(cli, z, tmp_path):
    write_embeddings(z, tmp_path / "true.csv")
    write_embeddings(z.select(z.tasks[:20]), tmp_path / "z.csv")
    command = "elicit z.csv --target task_23 --simulate true.csv --tau 5 -o answers.csv --json"
    printed = json.loads(cli(*command.split(), cwd=tmp_path).stdout)
    placement = place(z, read_answers(tmp_path / "answers.csv"), "task_23")
    np.testing.assert_allclose([printed["mean"], printed["sd"]], [placement.mean, placement.sd])
    assert (printed["answers"], printed["simulated"]) == (20, True)
    frame = embeddings_frame(z)
    assert cm.elicit(frame.to_pandas(), "task_23", simulate=frame, tau=5).to_dict() == printed
    assert {path.name for path in tmp_path.iterdir()} == {"true.csv", "z.csv", "answers.csv"}


@pytest.mark.parametrize("name", ["answers.csv", "answers.parquet"])
def test_undoing_and_resuming_give_the_same_interview(interview, name):
    straight = interview("12?21", "straight.csv", budget=5)
    assert [answer.closer is None for answer in straight.answers] == [False, False, True, False, False]
    interview("u2u1x21", name, budget=5)
    assert interview("u?2112", name, budget=5).answers == straight.answers


def test_an_interview_keeps_other_rows_and_columns(interview, tmp_path):
    theirs = "Target;Expert;First;Second;Closer;Note\nCOPD;B;angina;emphysema;2;sure\nCOPD;B;angina;NA;;later\n"
    (tmp_path / "answers.csv").write_text(theirs)
    outcome = interview("11u", expert="A")
    assert [(expert.expert, expert.answers) for expert in outcome.experts] == [("A", 1), ("B", 1)]
    assert pd.read_csv(tmp_path / "answers.csv")["Note"].fillna("").tolist() == ["sure", "later", ""]


def test_a_persons_answers_are_never_written_over(interview, diseases, tmp_path):
    answers = tmp_path / "answers.csv"
    interview("12")
    before = answers.read_bytes(), diseases.read_bytes()
    with pytest.raises(cm.InputError, match="holds a person's answers"):
        cm.elicit(diseases, "angina", answers, simulate=diseases)
    for path in (answers, diseases):
        with pytest.raises(cm.InputError, match="would be lost"):
            cm.elicit(diseases, "COPD", questionnaire=path)
    with AnswerFile(answers).held(), pytest.raises(cm.InputError, match="Another interview"):
        interview("1")
    assert (answers.read_bytes(), diseases.read_bytes()) == before
    cm.elicit(diseases, "angina", tmp_path / "simulated.csv", simulate=diseases)
    with pytest.raises(cm.InputError, match="holds simulated answers"):
        interview("1", "simulated.csv")


def test_a_real_terminal_stops_at_once_on_an_interrupt(diseases, tmp_path):
    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("causalmeta"), "elicit", diseases, "--target", "COPD", "-o", "a.csv"]
    process = subprocess.Popen(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, cwd=tmp_path, text=True)
    try:
        os.write(ours, b"2\n")
        shown = b""
        while shown.count(b"q to stop: ") < 2:
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 4096)
        assert len(read_answers(tmp_path / "a.csv")) == 1
        process.send_signal(signal.SIGINT)
        assert "COPD, from 1 answer" in process.communicate(timeout=60)[0]
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


def fill(questionnaire, side, path):
    book = openpyxl.load_workbook(questionnaire)
    header, *rows = book["questions"].iter_rows(min_row=4)
    columns = [cell.value for cell in header]
    for row in rows[:-1]:
        row[columns.index("closer")].value = row[columns.index(side)].value
        row[columns.index("closer")].data_type = "s"
    book.save(path)
    return path


def test_a_questionnaire_is_filled_in_and_read_back(diseases, tmp_path):
    blank, pooled = tmp_path / "blank.xlsx", tmp_path / "pooled.csv"
    cm.elicit(diseases, "COPD", questionnaire=blank, budget=15)
    cells = [cell for sheet in openpyxl.load_workbook(blank) for row in sheet for cell in row if cell.value]
    assert "=1+1" in {cell.value for cell in cells}
    assert {cell.data_type for cell in cells} == {"s"}

    one, other = fill(blank, "first", tmp_path / "one.xlsx"), fill(blank, "second", tmp_path / "other.xlsx")
    for _ in range(2):
        assert [a.closer == a.first for a in cm.elicit(diseases, "COPD", pooled, answers=one).answers] == [True] * 14
    cm.elicit(diseases, "COPD", answers=pooled, questionnaire=tmp_path / "rest.csv")
    assert pd.read_csv(tmp_path / "rest.csv")["first_description"].str.startswith("In closer").tolist() == [1, 1, 1, 0]
    with pytest.raises(cm.InputError, match="name them with --expert"):
        cm.elicit(diseases, "COPD", pooled, answers=other)
    assert len(cm.elicit(diseases, "COPD", pooled, answers=other, expert="second opinion").experts) == 2


def test_a_model_aims_the_questions_and_adapts_from_them():
    world = draw_world(Settings(source_tasks=8, people_per_task=100), seed=500)
    z = embeddings_frame(world.embeddings)
    model = cm.fit(world.cohort, z)
    aimed = cm.elicit(z, "task_11", simulate=z, model=model, budget=10)
    assert aimed.answers != cm.elicit(z, "task_11", simulate=z, budget=10).answers
    assert aimed.answers == cm.elicit(z.select(z.columns[::-1]), "task_11", simulate=z, model=model, budget=10).answers
    assert model.adapt(world.cohort, "task_11", answers=aimed).predict(world.cohort)["risk"].std() > 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a file"),
        ({"output": "a.xlsx"}, "name a .csv file"),
        ({"output": "a.csv.gz"}, "name a .csv file"),
        ({"questionnaire": "q.docx"}, "name an .xlsx or .csv file"),
        ({"output": "a.csv", "tau": 3}, "is inferred"),
        ({"output": "a.csv", "choice": "predictions"}, "needs a model"),
        ({"output": "a.csv", "budget": -1}, "budget"),
        ({"web": True, "questionnaire": "q.xlsx"}, "Choose one of"),
    ],
)
def test_bad_options_write_nothing(diseases, monkeypatch, options, message):
    monkeypatch.chdir(diseases.parent)
    with pytest.raises(cm.InputError, match=message):
        cm.elicit(diseases, "COPD", **options)
    assert list(diseases.parent.iterdir()) == [diseases]


def test_sources_at_one_point_are_refused(diseases, tmp_path):
    z = read_embeddings(diseases)
    z.values[:] = 3
    with pytest.raises(cm.InputError, match="same embedding"):
        cm.elicit(z, "COPD", tmp_path / "a.csv")


def test_simulating_keeps_other_targets_and_replaces_its_own(diseases, tmp_path):
    for target, budget in [("angina", 4), ("emphysema", 3), ("angina", 2)]:
        cm.elicit(diseases, target, tmp_path / "a.csv", simulate=diseases, budget=budget)
    assert [answer.target for answer in read_answers(tmp_path / "a.csv")] == ["emphysema"] * 3 + ["angina"] * 2


def test_simulated_experts_are_pooled_as_different_people(diseases, tmp_path):
    files = [tmp_path / "good.csv", tmp_path / "random.csv"]
    for path, tau in zip(files, [10, 0], strict=True):
        options = {"simulate": diseases, "tau": tau, "budget": 10}
        cm.elicit(diseases, "angina", path, **options)
        named = cm.elicit(diseases, "angina", tmp_path / "both.csv", expert=path.stem, **options)
    for pooled in (named, cm.elicit(diseases, "angina", answers=files)):
        assert [expert.answers for expert in pooled.experts] == [10, 10]
        assert pooled.answers.simulated


def test_real_and_simulated_answers_are_not_pooled_into_a_new_file(interview, diseases, tmp_path):
    interview("12")
    (tmp_path / "sim.csv").write_text("target,expert,first,second,closer\nCOPD,simulated expert,angina,NA,1\n")
    with pytest.raises(cm.InputError, match="real and simulated"):
        cm.elicit(diseases, "COPD", tmp_path / "new.csv", answers=[tmp_path / "answers.csv", tmp_path / "sim.csv"])
    assert not (tmp_path / "new.csv").exists()


def test_answers_read_again_under_another_name_do_not_count_twice(interview, diseases, tmp_path):
    interview("121", "one.csv")
    interview("212", "other.csv")
    one, other, pooled = (tmp_path / f"{name}.csv" for name in ("one", "other", "pooled"))
    cm.elicit(diseases, "COPD", pooled, answers=one)
    for options in ({"answers": one, "expert": "A"}, {"answers": [one, other]}, {"answers": [pooled, other]}):
        with pytest.raises(cm.InputError, match="count twice"):
            cm.elicit(diseases, "COPD", pooled, **options)
    assert len(read_answers(pooled)) == 3
    for expert in "AB":
        agreeing = cm.elicit(diseases, "COPD", tmp_path / "named.csv", answers=one, expert=expert)
    assert len(agreeing.answers) == 6
    with pytest.raises(cm.InputError, match="count twice"):
        cm.elicit(diseases, "COPD", tmp_path / "named.csv", answers=one)


def test_the_experts_name_is_never_ignored(interview, diseases, tmp_path):
    interview("2", "other.csv", expert="A")
    rounds = [pd.DataFrame({"target": ["COPD"], "first": "NA", "second": s, "closer": 1}) for s in ("angina", "=1+1")]
    assert cm.elicit(diseases, "COPD", answers=rounds, expert="B").answers.experts == ["B"]
    with pytest.raises(cm.InputError, match="already name their experts"):
        cm.elicit(diseases, "COPD", answers=tmp_path / "other.csv", expert="B")


def test_the_terminal_searches_names_undoes_and_resumes(interview, capsys):
    outcome = interview(["*", "", "sjö", "1", "ANGINA", "7", "angina", "1", "u", "emph", "1", "1"], budget=2)
    assert (outcome.answers.closest, len(outcome.answers.pairs)) == (["Sjögren, primary", "emphysema"], 1)
    assert "Undone: angina is among the closest." in capsys.readouterr().err
    assert interview("2", budget=2).answers.opening(3) == outcome.answers
    assert "[2/2]" in capsys.readouterr().err


def test_like_is_stored_once_or_not_at_all(interview, tmp_path):
    with pytest.raises(cm.InputError, match=r"'emphysima' is not one of the sources. Did you mean emphysema"):
        interview("", like=["angina", "emphysima"])
    assert not (tmp_path / "answers.csv").exists()
    for _ in range(2):
        outcome = interview("", like=["EMPHYSEMA"], budget=0)
    assert (tmp_path / "answers.csv").read_text().splitlines()[1:] == ["COPD,,,,emphysema"]
    assert outcome.nearest[0] == "emphysema"


def test_a_questionnaire_opens_with_naming_and_offers_titles(tmp_path):
    z = pd.DataFrame({"task": ["J43", "J45", "I10", "E11"], "z_a": [0, 1, 5, 7]})
    for suffix in ("xlsx", "csv"):
        cm.elicit(z, "J44", questionnaire=tmp_path / f"q.{suffix}", budget=1)
    book = openpyxl.load_workbook(tmp_path / "q.xlsx")
    assert "chronic obstructive pulmonary disease (J44)" in book.active["A1"].value
    (row,) = [row for row in book.active.iter_rows(min_row=5) if row[1].value == "Emphysema"]
    row[3].value = "X"
    book["questions"]["F5"] = picked = book["choices"]["B5"].value
    book.save(tmp_path / "q.xlsx")
    named, pair = read_answers(tmp_path / "q.xlsx")
    assert (named.sources, pair.closer) == (("J43",), pair.second)
    assert picked.endswith(f" ({pair.second})")
    table = pd.read_csv(tmp_path / "q.csv", dtype=str)
    table.loc[0, "closer"] = "emphysema"
    assert cm.elicit(z, "J44", answers=table).answers.closest == ["J43"]


def test_a_notebook_can_answer(interview, monkeypatch):
    replies = iter("12q")
    monkeypatch.setattr("builtins.input", lambda: next(replies))  # as Jupyter does, whose stdin is closed
    assert len(interview("").answers) == 2


def test_a_finished_interview_says_how_to_go_on(interview, capsys):
    interview("1", budget=1)
    assert "--budget" in capsys.readouterr().err
    interview("2", budget=1)
    assert "--budget" in capsys.readouterr().err


def test_no_nearest_source_is_claimed_without_a_preference(cli, interview, diseases, tmp_path):
    interview("??")
    done = cli("elicit", diseases, "--target", "COPD", "--answers", tmp_path / "answers.csv")
    assert "Nearest" not in done.stdout
    assert "do not move COPD" in done.stderr


@pytest.mark.parametrize("name", ["questions.xlsx", "questions.csv"])
def test_sources_named_beforehand_are_kept_once(diseases, name, tmp_path):
    like, stored = list(read_embeddings(diseases).tasks[:4]), tmp_path / "answers.csv"
    cm.elicit(diseases, "new", stored, like=like, questionnaire=tmp_path / name, budget=2)
    assert not read_answers(tmp_path / name)
    cm.elicit(diseases, "new", like=like, questionnaire=tmp_path / name, budget=2)
    assert set(read_answers(tmp_path / name).closest) == set(read_answers(stored).closest) == set(like)
