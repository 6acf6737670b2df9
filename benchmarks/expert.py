"""How well and how fast an interview places a target. Every expert is simulated, on worlds from the paper's generator.

python benchmarks/expert.py [accuracy choices coverage pooling speed units]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from causalmeta.cohorts import synthetic
from causalmeta.core.embeddings import Embeddings, Placement
from causalmeta.expert.answer_file import AnswerFile
from causalmeta.expert.answers import Answers
from causalmeta.expert.interview import Interview
from causalmeta.expert.outcome import conclude
from causalmeta.expert.place import place
from causalmeta.expert.questionnaire import design
from causalmeta.expert.questions import Chooser
from causalmeta.expert.settings import DEFAULTS, ExpertSettings
from causalmeta.expert.simulate import SimulatedExpert, simulate
from causalmeta.expert.space import Space

WORLDS = 30
TAUS = (2, 10)
Z_90 = 1.6449


def world(seed: int, **settings: int) -> Embeddings:
    return synthetic.draw_world(synthetic.Settings(people_per_task=20, **settings), seed).embeddings


def targets(z: Embeddings) -> list[str]:
    return [task for task, role in zip(z.tasks, z.roles, strict=True) if role == "target"]


def cases() -> Iterator[tuple[int, Embeddings, Space]]:
    for seed in range(WORLDS):
        z = world(seed)
        yield from ((seed, z, Space.of(z, target)) for target in targets(z))


def in_raw_units(tau: float, z: Embeddings) -> float:
    """The setting under which the expert is Φ(τΔ) on this world's raw distances, whatever its sample spread."""
    return tau * Space.of(z, targets(z)[0]).scale.spread[0]


def rmse(errors: np.ndarray) -> np.ndarray:
    """Over the axes of each interview."""
    return np.sqrt((errors**2).mean(axis=-1))


def error_of(placement: Placement, z: Embeddings, target: str) -> float:
    return float(rmse(placement.mean - z.placement(target).mean))


@cache
def interviews(axes: int = 4, **settings: str) -> tuple[np.ndarray, np.ndarray]:
    """Errors and sds, each (τ, worlds, shifts, questions + 1, axes)."""
    errors, sds = [], []
    for seed in range(WORLDS):
        z = world(seed, axes=axes)
        runs = [(target, ExpertSettings(tau=in_raw_units(tau, z), **settings)) for tau in TAUS for target in targets(z)]
        for (target, _), run in zip(runs, simulate(z, z, runs, seed), strict=True):
            errors.append([placement.mean - z.placement(target).mean for placement in run.placements])
            sds.append([placement.sd for placement in run.placements])
    shape = (WORLDS, len(TAUS), -1, DEFAULTS.budget + 1, axes)
    return np.reshape(errors, shape).swapaxes(0, 1), np.reshape(sds, shape).swapaxes(0, 1)


def accuracy() -> None:
    for tau, ours, papers in zip(TAUS, rmse(interviews()[0]), rmse(interviews(posterior="paper")[0]), strict=True):
        curve, bar = ours.mean(axis=(0, 1)), papers.mean(axis=(0, 1))
        reached = next((number for number, value in enumerate(curve) if value <= bar[-1]), "more than 20")
        se = ours[..., -1].mean(axis=1).std(ddof=1) / np.sqrt(WORLDS)
        print(
            f"τ = {tau}: RMSE at 10 and 20 questions: default {curve[10]:.3f}, {curve[20]:.3f} (se {se:.3f});", end=" "
        )
        print(f"paper {bar[10]:.3f}, {bar[20]:.3f}. The default reaches the paper's last figure in {reached}.")


def choices() -> None:
    for choice in ("bald", "random"):
        for tau, curve in zip(TAUS, rmse(interviews(choice=choice)[0]).mean(axis=(1, 2)), strict=True):
            print(f"τ = {tau}: particles with {choice} choice: {curve[10]:.3f}, {curve[20]:.3f}")
    errors = []
    for seed, z, space in cases():
        questions = design(Chooser(space, "variance", seed), DEFAULTS, Answers(), "")
        for tau in TAUS:
            answers = tuple(map(SimulatedExpert(space, z, in_raw_units(tau, z), seed).answer, questions))
            errors += [error_of(place(z, Answers(answers[:n]), space.target), z, space.target) for n in (10, 20)]
    for tau, (half, whole) in zip(TAUS, np.reshape(errors, (-1, len(TAUS), 2)).mean(axis=0), strict=True):
        print(f"τ = {tau}: questionnaire: {half:.3f}, {whole:.3f}")


def coverage() -> None:
    for axes, (errors, sds) in {4: interviews(), 13: interviews(13)}.items():
        for tau, covered in zip(TAUS, np.abs(errors) <= Z_90 * sds, strict=True):
            by_shift = covered[:, :, -1].mean(axis=(0, 2))
            print(f"{axes} axes, τ = {tau}: 90% intervals cover {by_shift.mean():.1%}; by shift {by_shift.round(2)}")


def pooling() -> None:
    """Each expert is interviewed alone, for 20 questions."""
    panels = {"one expert": [0], "one and a guesser": [0, 2], "two experts": [0, 1], "two and a guesser": [0, 1, 2]}
    errors, guessing = [], []
    for seed, z, space in cases():
        given = []
        for number, tau in enumerate([2, 2, 0]):
            (run,) = simulate(z, z, [(space.target, ExpertSettings(tau=in_raw_units(tau, z)))], 3 * seed + number)
            given.append([replace(answer, expert=str(number)) for answer in run.answers])
        chooser = Chooser(space, "variance", seed)
        for panel in panels.values():
            outcome = conclude(chooser, Answers(tuple(answer for n in panel for answer in given[n])), "particles")
            errors.append(error_of(outcome.placement, z, space.target))
        guessing.append([expert.p_guessing for expert in outcome.experts])
    for name, error in zip(panels, np.reshape(errors, (-1, len(panels))).mean(axis=0), strict=True):
        print(f"τ = 2, {name}: RMSE {error:.3f}")
    print(f"Mean probability of guessing, for two experts and a guesser: {np.mean(guessing, axis=0).round(2)}")


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def speed() -> None:
    z = world(0)
    times = [cpu_seconds(simulate, z, z, [(target, DEFAULTS)], 0) for target in targets(z)]
    print(f"20 simulated questions: {max(times):.3f} CPU s at most")
    runs = [(target, ExpertSettings(posterior="paper", tau=tau)) for target in targets(z) for tau in (0.5, 1, 2, 5, 10)]
    simulate(z, z, [(targets(z)[0], ExpertSettings(posterior="paper", budget=1))], 0)  # imports torch
    print(
        f"{len(runs)} interviews with the paper's posterior, together: {cpu_seconds(simulate, z, z, runs, 0):.1f} CPU s"
    )

    for axes, part in ((50, ""), (500, "@names")):
        z = world(0, source_tasks=500, axes=axes)
        z = replace(z, axes=tuple(axis + part for axis in z.axes))
        space = Space.of(z, targets(z)[-1])
        expert = SimulatedExpert(space, z, 2, 0)
        with tempfile.TemporaryDirectory() as folder:
            arguments = Chooser(space, "variance", 0), ExpertSettings(budget=60), AnswerFile(Path(folder, "a.csv")), ""
            interview = Interview(*arguments)
            times = [cpu_seconds(interview.name, name) for name in sorted(space.names, key=expert.distance.get)[:3]]
            while interview.question:
                times.append(cpu_seconds(interview.answer, expert.answer(interview.question).closer))
            print(f"500 sources, {axes} axes{part}: to the next question {np.median(times):.3f} CPU s,", end=" ")
            print(f"at most {max(times):.3f}; resuming after 60 answers {cpu_seconds(Interview, *arguments):.2f}")


def units() -> None:
    changed, worst = 0, 0.0
    for seed, z, space in cases():
        one, other = (
            simulate(scaled, scaled, [(space.target, DEFAULTS)], seed)[0]
            for scaled in (z, replace(z, values=z.values * 3e4))
        )
        changed += one.answers != other.answers
        worst = max(worst, np.abs(other.placements[-1].mean / 3e4 - one.placements[-1].mean).max())
    print(f"Embeddings times 30,000: {changed} interviews change; the rescaled means differ by at most {worst:.0e}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, choices, coverage, pooling, speed, units)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    with threadpool_limits(1):
        for name in parser.parse_args().parts:
            parts[name]()
