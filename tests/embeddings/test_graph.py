import numpy as np
import pytest
from scipy.special import expit

from causalmeta.core.cohort import Cohort, History, Task
from causalmeta.embeddings import graph


def planted(people, sources, seed=0):
    """Rare events. s0 and s1 cause the target; s0 also causes s2; age causes s3 and the target."""
    rng = np.random.default_rng(seed)
    age = rng.normal(size=people)
    events = rng.random((people, sources)) < 0.015
    events[:, 2] = rng.random(people) < np.where(events[:, 0], 0.5, 0.01)
    events[:, 3] = rng.random(people) < expit(1.5 * age - 4.5)
    labels = np.full((people, sources + 1), np.nan, np.float32)
    labels[:, -1] = rng.random(people) < expit(1.5 * events[:, 0] + events[:, 1] + 0.7 * age - 4.2)
    names, (person, code) = [f"s{number}" for number in range(sources)], np.nonzero(events)
    history = History(person, np.full(len(person), 2000), code, np.ones(len(person), int), tuple(names), 2000)
    tasks = (*(Task(name, "source") for name in names), Task("target", "target"))
    return Cohort(np.arange(people).astype(str), {"age": age}, tasks, labels, history)


def embed(cohort, **settings):
    return graph.embed(cohort, graph.Settings(**settings), 0, ["target"])


@pytest.mark.parametrize("sources", [6, 25])
def test_causes_get_their_log_odds_and_confounded_diseases_nothing(sources):
    found = embed(planted(220_571, sources))
    values, se = found.values[0], found.se[0]
    assert (abs(values[:2] - [1.5, 1]) < 3 * se[:2]).all() and (se[:2] < 0.12).all()
    assert abs(values[2:]).max() < 0.25 and (se > 0).all()


def test_adjustment_for_predictors_can_be_turned_off():
    assert embed(planted(50_000, 6), adjust_for=()).values[0, 3] > 0.5


def test_few_labels_give_doubt_and_none_give_a_blank():
    cohort = planted(20_000, 6)
    labels = cohort.labels_of("target")
    few = embed(cohort.with_labels("target", np.where(np.arange(20_000) < 1000, labels, np.nan)))
    assert few.labels_used[0, 0] == 1000
    assert (few.se[0, :2] > 1.5 * embed(cohort).se[0, :2]).all()
    for blank in (np.nan, 0):
        none = embed(cohort.with_labels("target", np.full(20_000, blank)))
        assert np.isnan(none.values).all() and none.notes == ("too few cases or earlier events",)
