"""The model-labelled answers about MEPS that the repository holds."""

from pathlib import Path

import yaml

from causalmeta.expert.answers import read_answers

ROOT = Path(__file__).parents[2]
FILES = {part: ROOT / "benchmarks" / f"meps_model_labelled_{part}.csv" for part in ("answers", "pairs", "tuning")}


def test_every_answer_is_called_model_labelled():
    experts = read_answers(list(FILES.values())).experts
    assert experts
    assert all(expert.startswith("model-labelled") for expert in experts)


def test_the_workflow_reports_one_interview_about_each_disease_that_set_no_constant():
    config = yaml.safe_load((ROOT / "config" / "meps_expert.yaml").read_text("utf-8"))
    reported = read_answers(ROOT / config["answers"])
    assert len(reported.experts) == 1
    assert len(reported.targets) >= 60
    assert set(reported.targets).isdisjoint(read_answers(FILES["tuning"]).targets)
