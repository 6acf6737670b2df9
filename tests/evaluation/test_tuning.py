from dataclasses import replace

import numpy as np
import pytest
import yaml
from learners.planted import planted

from causalmeta.core.errors import DivergedError, InputError
from causalmeta.core.plugins import plugin_names
from causalmeta.evaluation import tuning
from causalmeta.evaluation.tuning_results import best_settings, trials_frame
from causalmeta.learners.base import LogUniform, load_learner

WORLD = planted(people=300, sources=6)
FOLDS = tuning.source_folds(WORLD.cohort, WORLD.z, 0)


@pytest.fixture
def tried(monkeypatch):
    """Replaces fitting by a bowl around a learning rate of 3e-4, which diverges past 0.03. Lists the calls."""
    calls = []

    def bowl(learner, settings, folds):
        calls.append(settings)
        if settings["outer_learning_rate"] > 0.03:
            raise DivergedError("diverged")
        return float(np.log(settings["outer_learning_rate"] / 3e-4) ** 2)

    monkeypatch.setattr(tuning, "validation_loss", bowl)
    return calls


def test_each_source_task_plays_a_target_once_and_is_scored_on_other_people():
    first, second = FOLDS
    assert sorted(first.train.targets + second.train.targets) == WORLD.cohort.sources
    assert first.train.sources == second.train.targets
    assert not set(first.train.ids) & set(first.scored.ids)


def test_real_targets_play_no_part():
    changed = WORLD.cohort.with_labels("target", 1 - WORLD.cohort.labels_of("target"))
    z = replace(WORLD.z, values=np.vstack([WORLD.z.values[:-1], [9, 9]]))
    quick = {"rounds": 20, "target_rounds": 0}
    loss = tuning.validation_loss("boosting", quick, FOLDS)
    assert 0.5 < loss < 1
    assert tuning.validation_loss("boosting", quick, tuning.source_folds(changed, z, 0)) == loss


def test_the_search_starts_at_the_settings_in_force_and_finds_the_bottom(tried):
    trials = tuning.tune("dkt", {"gp_steps": 7}, FOLDS, 20)
    assert len(trials) == len(tried) == 20
    assert trials[0].values == load_learner("dkt").Settings().model_dump(
        include={"outer_learning_rate", "direct_scale"}
    )
    assert {settings["gp_steps"] for settings in tried} == {7}
    assert 2e-4 < tuning.best(trials).values["outer_learning_rate"] < 4.5e-4


def test_a_resumed_search_repeats_no_trial_and_ends_where_an_unbroken_one_does(tried, tmp_path):
    tuning.tune("dkt", {}, FOLDS, 7, tmp_path / "journal")
    resumed = tuning.tune("dkt", {}, FOLDS, 10, tmp_path / "journal")
    assert len(tried) == 10
    assert resumed == tuning.tune("dkt", {}, FOLDS, 10)


def test_a_journal_of_other_data_is_not_reused(tried, tmp_path):
    tuning.tune("dkt", {}, FOLDS, 2, tmp_path / "journal")
    tuning.tune("dkt", {}, tuning.source_folds(WORLD.cohort, WORLD.z, 1), 2, tmp_path / "journal")
    assert len(tried) == 4


def test_diverged_trials_never_win(tried):
    with pytest.raises(DivergedError, match="Every tuning trial"):
        tuning.best(tuning.tune("dkt", {"outer_learning_rate": 0.04}, FOLDS, 8))


def test_the_result_is_a_configuration_that_names_values_at_an_edge():
    trials = [tuning.Trial({"outer_learning_rate": 0.01}, 0.9), tuning.Trial({"outer_learning_rate": 1e-5}, 0.8)]
    text = best_settings(trials_frame("dkt", trials, simulated=True), {"dkt": {"gp_steps": 7}})
    assert yaml.safe_load(text) == {"learners": {"dkt": {"gp_steps": 7, "outer_learning_rate": 1e-5}}}
    assert "outer_learning_rate lies at the edge" in text
    assert "simulated" in text


def test_too_few_sources_are_refused():
    with pytest.raises(InputError, match="needs 4 source tasks"):
        tuning.source_folds(WORLD.cohort.with_roles(WORLD.cohort.sources[:3], []), None, 0)


@pytest.mark.parametrize("learner", plugin_names("learners"))
def test_every_value_of_a_search_space_is_a_valid_setting(learner):
    module = load_learner(learner)
    for key, kind in module.SEARCH_SPACE.items():
        for value in (kind.low, kind.high) if isinstance(kind, LogUniform) else kind:
            assert getattr(module.Settings(**{key: value}), key) == value
