from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.special import ndtr

from causalmeta.cohorts.synthetic import Settings, draw_world
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import InputError
from causalmeta.expert.place import place
from causalmeta.expert.questions import Question
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.simulate import SimulatedExpert, simulate
from causalmeta.expert.space import Space


def test_the_expert_is_as_reliable_as_the_papers():
    z = draw_world(Settings(source_tasks=150, people_per_task=20), seed=501).embeddings
    target, sources = z.tasks[-3], z.tasks[:150]
    expert = SimulatedExpert(Space.of(z, target), replace(z, values=z.values * 50), tau=1, seed=0)
    distance = dict(zip(z.tasks, np.linalg.norm(z.values - z.placement(target).mean, axis=1), strict=True))
    pairs = [sorted(pair, key=distance.get) for pair in combinations(sources, 2)]
    right = np.mean([expert.answer(Question(near, far)).closer == near for near, far in pairs])
    assert right == pytest.approx(np.mean([ndtr(distance[far] - distance[near]) for near, far in pairs]), abs=0.012)


@pytest.mark.parametrize(("posterior", "budget"), [("particles", 12), ("paper", 3)])
def test_a_run_depends_on_nothing_else_nor_on_units(z, posterior, budget):
    settings = ExpertSettings(posterior=posterior, budget=budget)
    others = [("task_21", settings), ("task_23", ExpertSettings(posterior=posterior, budget=1, choice="random"))]
    long = simulate(z, z, [*others, ("task_23", settings)], seed=3)[-1]
    huge = replace(z, values=z.values * 30_000)
    (short,) = simulate(huge, huge, [("task_23", ExpertSettings(posterior=posterior, budget=budget - 1))], seed=3)
    assert short.answers.rows == long.answers.rows[:-1]
    for scaled, plain in zip(short.placements, long.placements[:-1], strict=True):
        np.testing.assert_allclose(scaled.mean / 30_000, plain.mean, atol=1e-9)
        np.testing.assert_allclose(scaled.sd / 30_000, plain.sd, atol=1e-9)
    again = place(z, long.answers, "task_23", settings, seed=3)
    np.testing.assert_allclose(again.mean, long.placements[-1].mean, atol=0.1 if posterior == "particles" else 1e-9)


def test_chosen_questions_beat_random_ones_and_intervals_cover():
    errors, covered = [], []
    for seed in range(502, 506):
        z = draw_world(Settings(people_per_task=20), seed).embeddings
        for choice in ("variance", "random"):
            runs = simulate(z, z, [(target, ExpertSettings(choice=choice, tau=10)) for target in z.tasks[21:]], seed)
            error = np.array([run.placements[-1].mean for run in runs]) - z.values[21:]
            errors.append(np.sqrt((error**2).mean(axis=1)).mean())
            covered.append(np.abs(error) < 1.645 * np.array([run.placements[-1].sd for run in runs]))
    chosen, random = np.reshape(errors, (-1, 2)).mean(axis=0)
    assert chosen < min(0.35, 0.7 * random)
    assert np.mean(covered) > 0.85


def test_a_budget_above_the_number_of_pairs(z, caplog):
    sources = Embeddings.of(z.tasks[:3], ["only"], z.values[:3, :1])
    (run,) = simulate(sources, z, [("task_24", ExpertSettings(budget=5))], seed=0)
    assert len({answer.question for answer in run.answers}) == len(run.answers) == 3
    assert len(run.placements) == 6
    np.testing.assert_allclose(run.placements[0].mean, sources.values.mean(axis=0))
    assert "cut to 3" in caplog.text


def test_the_reference_must_hold_the_target(z):
    with pytest.raises(InputError, match="no row for task_24"):
        simulate(z, z.select(z.tasks[:20]), [("task_24", ExpertSettings())], seed=0)
