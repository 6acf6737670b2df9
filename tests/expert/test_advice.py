from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import causalmeta as cm
from causalmeta.cohorts.synthetic import Settings, draw_world
from causalmeta.evaluation.metrics import auroc
from causalmeta.expert.advice import RIDGES, advise, embedding_say, explained_share
from causalmeta.expert.answers import naming
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.simulate import simulate
from causalmeta.io.embedding_files import embeddings_frame

TARGET = "task_23"


@pytest.fixture(scope="module")
def world():
    return draw_world(Settings(people_per_task=300), seed=500)


@pytest.fixture(scope="module")
def unlabelled(world):
    return world.cohort.with_labels(TARGET, np.full(len(world.cohort), np.nan))


@pytest.fixture(scope="module")
def closest(world):
    z = world.embeddings
    return [z.tasks[row] for row in np.linalg.norm(z.values[:20] - z.placement(TARGET).mean, axis=1).argsort()[:3]]


@pytest.fixture(scope="module")
def models(world):
    """None of them holds the target's row."""
    z = world.embeddings.select(world.cohort.sources)
    shuffled = replace(z, values=np.random.default_rng(0).permutation(z.values))
    embeddings = {"true": embeddings_frame(z), "shuffled": embeddings_frame(shuffled)}
    fitted = {name: cm.fit(world.cohort, rows, learned_features=0) for name, rows in embeddings.items()}
    return fitted | {"none": cm.fit(world.cohort, learner="hierarchical", learned_features=0)}


def score(predictor, world):
    return auroc(world.cohort.labels_of(TARGET), predictor.predict(world.cohort)["risk"].to_numpy())


def test_the_explained_share_is_a_leave_one_out_r_squared():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(15, 3))
    effects = z @ rng.normal(size=(3, 5)) + rng.normal(size=(15, 5))

    def error(alpha):
        return ((effects - cross_val_predict(Ridge(alpha), z, effects, cv=LeaveOneOut())) ** 2).sum()

    best = min(map(error, RIDGES * ((z - z.mean(axis=0)) ** 2).sum() / 3))
    assert explained_share(z, effects) == pytest.approx(1 - best / error(1e12))


def test_only_an_embedding_that_predicts_the_sources_has_a_say(models):
    assert [embedding_say(model.fitted, TARGET) for model in models.values()] == [1, 0, 0]


@pytest.mark.parametrize("embedding", ["true", "shuffled", "none"])
def test_one_interview_and_like_serve_any_embedding(world, unlabelled, models, closest, embedding):
    z, model = embeddings_frame(world.embeddings), models[embedding]
    before = score(models["none"].adapt(unlabelled, TARGET), world)
    interview = cm.elicit(z, TARGET, simulate=z, tau=10)
    for advice in ({"answers": interview}, {"like": closest}):
        assert score(model.adapt(unlabelled, TARGET, **advice), world) > before + 0.02


def test_like_on_the_command_line_equals_naming_in_an_interview(cli, unlabelled, models, closest, tmp_path):
    models["none"].save(tmp_path / "model")
    cli("elicit", "model", "--target", TARGET, "--like", ",".join(closest), "--budget", 0, "-o", "a.csv", cwd=tmp_path)
    named = models["none"].adapt(unlabelled, TARGET, like=closest)
    stored = models["none"].adapt(unlabelled, TARGET, answers=tmp_path / "a.csv")
    assert named.predict(unlabelled).equals(stored.predict(unlabelled))
    assert named.explain()["sources"][0]["source"] in closest


@pytest.mark.parametrize(("like", "message"), [(["task_99"], "not one of"), ([TARGET], "itself"), ([], "no source")])
def test_like_takes_only_sources(unlabelled, models, like, message):
    with pytest.raises(cm.InputError, match=message):
        models["none"].adapt(unlabelled, TARGET, like=like)


@pytest.mark.parametrize("embedding", ["true", "none"])
def test_answers_simulated_from_labels_add_nothing_to_those_labels(world, unlabelled, models, embedding, tmp_path):
    labels = np.count_nonzero(~np.isnan(world.cohort.labels_of(TARGET)))
    z = embeddings_frame(replace(world.embeddings, labels_used=np.full(25, labels)))
    for tau in (10, 0):
        cm.elicit(z, TARGET, tmp_path / f"{tau}.csv", simulate=z, tau=tau, budget=5)
    for cohort, same in ((world.cohort, True), (unlabelled, False)):
        careful, random = (models[embedding].adapt(cohort, TARGET, answers=tmp_path / f"{tau}.csv") for tau in (10, 0))
        assert careful.predict(cohort).equals(random.predict(cohort)) == same


def test_answers_in_another_geometry_stay_among_the_sources(world, models):
    """They drive a located point far out, where a useless embedding's trend would be extrapolated."""
    model = models["shuffled"].fitted
    (run,) = simulate(model.sources, world.embeddings, [(TARGET, ExpertSettings(tau=10))], 0)
    advice = advise(model, TARGET, run.answers)
    assert np.isnan(advice.placement.mean).all()
    assert advice.likeness.weights.min() >= 0
    assert advice.likeness.weights.sum() < 1


@pytest.mark.parametrize("learner", ["causal_laplace", "causal_vi"])
def test_models_stored_in_the_first_format_take_named_sources(learner):
    model = cm.load_predictor(Path(__file__).parents[1] / "learners" / "format_1" / learner).fitted.model
    one, other = (advise(model, "new", naming("new", [source])) for source in model.sources.tasks[:2])
    assert not np.allclose(*((a.likeness.weights if a.likeness else a.placement.mean) for a in (one, other)))
