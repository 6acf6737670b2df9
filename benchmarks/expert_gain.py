"""What answers add to predictions: the figures of docs/expert.md, as mean AUROC on held-out people.

python benchmarks/expert_gain.py [meps nhanes generator]

MEPS has model-labelled answers, from a language model's medical knowledge. Every other expert is simulated.
"""

import argparse
import logging
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

import causalmeta as cm
from causalmeta.cohorts import synthetic
from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.randomness import stream
from causalmeta.embeddings.base import load_method
from causalmeta.evaluation.holdout import disease_folds, in_fold, label_draws
from causalmeta.evaluation.metrics import auroc
from causalmeta.expert.advice import Advice, advise, interview_space
from causalmeta.expert.answers import Answers, naming, read_answers
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.simulate import simulate, simulate_in
from causalmeta.io.split import Split
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.fits import SourceFit
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_of

ANSWERS = [Path(__file__).with_name(f"meps_model_labelled_{part}.csv") for part in ("answers", "pairs")]
AFTER_NAMING, PAIRS_ALONE = "model-labelled naming", "model-labelled pairs"
REPORTED_FOLDS = (0, 1)
"""The expert model's constants were set on the other two: on training people and meps_model_labelled_tuning.csv."""
REPEATS = 3
CONTROLS = 5_000
"""More would add time, and no precision beside a few hundred cases."""
WORLDS = 10


class Bench:
    """One model, and its AUROC on 30% of the people."""

    def __init__(self, cohort: Cohort, z: Embeddings | None, learner: str = "causal_laplace") -> None:
        self.train, self.test = halves(cohort)
        self.model: SourceFit = fit_model(self.train, z, learner, None, 0)
        self.encoded_train, self.encoded_test = self.model.encode(self.train), self.model.encode(self.test)

    def score(self, task: str, advice: Advice, budget: int | str = 0) -> float:
        labels, scores = self.test.labels_of(task), []
        controls = stream(0, "controls", task).permutation(np.flatnonzero(labels == 0))[:CONTROLS]
        counted = np.r_[np.flatnonzero(labels == 1), controls]
        for people in label_draws(self.train, task, [budget], REPEATS, 0).values():
            labelled = self.encoded_train.take(people), self.train.outcomes_of(task)[people]
            predictor = adapt_encoded(self.model, *labelled, task, advice.placement, 0, advice.likeness)
            risk = risk_of(predictor, self.encoded_test.take(counted))
            scores.append(auroc(self.test.outcomes_of(task)[counted], risk))
        return float(np.mean(scores))

    def advised(self, task: str, answers: Answers, budget: int | str = 0) -> float:
        return self.score(task, advise(self.model, task, answers), budget)


def halves(cohort: Cohort) -> tuple[Cohort, Cohort]:
    split = Split.draw(cohort, 0.3, 0)
    return cohort.take(split.train), cohort.take(split.test)


def embedded(cohort: Cohort, method: str, **settings: object) -> Embeddings:
    module, train = load_method(method), halves(cohort)[0]
    return module.embed(train, module.Settings(**settings), 0, train.task_names)


def public(kind: str, **settings: object) -> Cohort:
    return cm.cohort(kind, folder=Path(os.environ["CAUSALMETA_DATA"], kind), **settings)


def show(scores: dict[tuple[object, str], list[float]], baseline: str) -> None:
    """Each mean, and its lead on the baseline at the same budget, with a 95% interval paired over diseases."""
    for (budget, name), values in scores.items():
        leads = np.subtract(values, scores.get((budget, baseline), scores[0, baseline]))
        half = stats.t.ppf(0.975, len(leads) - 1) * stats.sem(leads)
        lead = f"{leads.mean():+.4f} ({leads.mean() - half:+.4f} to {leads.mean() + half:+.4f})"
        print(f"{budget!s:>8}  {name:<48} {np.mean(values):.4f}  {lead * (name != baseline)}")


def bad_experts(model: SourceFit, z: Embeddings, task: str, answers: Answers) -> dict[str, Answers]:
    rng = stream(0, "bad experts", task)
    (coin,) = simulate_in({task: interview_space(model, task)}, z, [(task, ExpertSettings(tau=0))], 0)
    another = answers.about(rng.choice([other for other in model.others.tasks if other != task]))
    return {
        "random: names 1": naming(task, rng.choice(model.sources.tasks, 1)),
        "random: names 3": naming(task, rng.choice(model.sources.tasks, 3, replace=False)),
        "random: 20 pairs": coin.answers,
        "wrong: names another disease's 3": naming(task, another.closest),
    }


def meps() -> None:
    whole, answers, scores = public("meps"), read_answers(ANSWERS), defaultdict(list)
    for fold in REPORTED_FOLDS:
        cohort = in_fold(whole, disease_folds(whole.task_names, 4)[fold])
        z = embedded(cohort, "names")
        bench, alone = Bench(cohort, z), Bench(cohort, None, "logistic")
        for task in cohort.targets:
            both, pairs = (answers.about(task).by(expert) for expert in (AFTER_NAMING, PAIRS_ALONE))
            curves = {f"names {n}": both.opening(n) for n in (1, 2, 3)}
            curves |= {f"names 3, then {n} pairs": both.opening(3 + n) for n in (5, len(both.pairs))}
            curves |= {f"{n} pairs alone": pairs.opening(n) for n in (1, 3, 5, len(pairs))}
            bad = bad_experts(bench.model, z, task, answers)
            few = {name: given for name, given in curves.items() if given == both}
            for budget, experts in ((0, curves | bad), ("5 cases", few | bad)):
                scores[budget, "the name alone"].append(bench.score(task, Advice(z.placement(task)), budget))
                for name, given in experts.items():
                    scores[budget, name].append(bench.advised(task, given, budget))
            for budget in ("80 cases", "all"):
                scores[budget, "logistic"].append(alone.score(task, Advice(None), budget))
    print(f"MEPS, {len(scores[0, 'the name alone'])} diseases; answers are model-labelled unless random or wrong")
    show(scores, "the name alone")


def nhanes() -> None:
    """The expert judges in the embedding, or in one with the targets as further axes. Both use all training labels."""
    cohort = public("nhanes", targets=["heart_attack", "stroke", "emphysema", "asthma"])
    plain, scores = Bench(cohort, None, "hierarchical"), defaultdict(list)
    for budget in (0, 300):
        scores[budget, "hierarchical"] = [plain.score(task, Advice(None), budget) for task in cohort.targets]
    for method in ("names", "correlation", "chi2", "icp"):
        z = embedded(cohort, method)
        bench, views = Bench(cohort, z), {"its own axes": z}
        if method in ("chi2", "icp"):
            views["more axes"] = embedded(cohort, method, endpoints=cohort.targets)
        experts = [(f"on {view}", reference, 10) for view, reference in views.items()] + [("at random", z, 0)]
        for name, reference, tau in experts:
            runs = [(task, ExpertSettings(tau=tau)) for task in cohort.targets]
            interviews = [simulate(z, reference, runs, seed) for seed in range(REPEATS)]
            for task, held in zip(cohort.targets, zip(*interviews, strict=True), strict=True):
                for budget in (0, 300):
                    advised = [bench.advised(task, run.answers, budget) for run in held]
                    scores[budget, f"{method}, {name}"].append(np.mean(advised))
                if method == "icp" and tau:
                    located = [bench.score(task, Advice(run.placements[-1])) for run in held]
                    scores[0, f"{method}, {name}, as a point"].append(np.mean(located))
    print("NHANES, 4 diseases; simulated experts, 20 questions")
    show(dict(sorted(scores.items(), key=lambda entry: entry[0][0])), "hierarchical")


def generator() -> None:
    scores = defaultdict(list)
    for seed in range(WORLDS):
        world = synthetic.draw_world(synthetic.Settings(), seed)
        z, targets = world.embeddings, world.cohort.targets
        bench, plain = Bench(world.cohort, z), Bench(world.cohort, None, "hierarchical")
        careful, coin = (simulate(z, z, [(task, ExpertSettings(tau=tau)) for task in targets], seed) for tau in (2, 0))
        for task, run, random in zip(targets, careful, coin, strict=True):
            for count in (0, 2, 5, 10, 20):
                scores[0, f"{count} answers"].append(bench.advised(task, run.answers.opening(count)))
            scores[0, "20 answers, as a point"].append(bench.score(task, Advice(run.placements[-1])))
            scores[0, "20 random answers"].append(bench.advised(task, random.answers))
            scores[0, "20 answers, without an embedding"].append(plain.advised(task, run.answers))
    print(f"The paper's generator, {WORLDS} worlds; a simulated expert with τ = 2")
    show(scores, "0 answers")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (meps, nhanes, generator)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    logging.disable(logging.WARNING)
    with threadpool_limits(1):
        for name in parser.parse_args().parts:
            parts[name]()
