"""How well a predictor did on people whom it had not seen: what `assess` and `validate` report, and a card shows."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort
from causalmeta.core.disclosure import coarse, in_words, is_small
from causalmeta.evaluation import shareable
from causalmeta.evaluation.influence import Estimate
from causalmeta.evaluation.shareable import columns_of
from causalmeta.evaluation.subgroups import Subgroups, group_people, subgroup_scores
from causalmeta.evaluation.truth import Truth, loss_covariates
from causalmeta.learners.baselines.age_sex import AGE_OR_SEX
from causalmeta.learners.sampling import Sample

Rows = list[dict[str, Any]]

TABLES = {
    "scores": "method",
    "comparisons": "topic",
    "calibration_curve": "predicted",
    "calibration_bins": "predicted",
    "net_benefit": "threshold",
    "subgroups": "variable",
}
"""With the first column of each, which is all that an empty one shows."""
CURVES = ("calibration_curve", "calibration_bins", "net_benefit")
MOST_DEFAULT_GROUPS = 3
NEGLIGIBLE_GAIN = 0.005
FEW_CASES = 100
"""The usual minimum for a precise validation (Collins and others, 2016)."""
ANSWERS = {"yes": "Yes", "harm": "No, it did worse", "no": "No", "unclear": "These labels cannot tell"}


@dataclass(frozen=True)
class Performance:
    """Its tables are lists of rows, so that a predictor's manifest can hold them. The first of `scores` is its own."""

    design: str
    data: str
    simulated: bool
    people: str
    cases: str
    horizon: float | None
    publishable: bool
    """Whether there were enough cases and controls for anything to be shared."""
    threshold: float | None
    scores: Rows
    comparisons: Rows
    calibration_curve: Rows
    calibration_bins: Rows
    net_benefit: Rows
    subgroups: Rows
    notes: list[str]

    @classmethod
    def of(
        cls,
        design: str,
        sample: Sample,
        truth: Truth,
        risks: Mapping[str, np.ndarray],
        aurocs: Mapping[str, Estimate],
        comparisons: Rows,
        notes: list[str],
        threshold: float | None,
        groups: Mapping[str, np.ndarray],
        simulated: bool,
    ) -> Self:
        """The predictor's own come first. A score that ranks people but is no risk is among `aurocs` alone."""
        own, scores = next(iter(risks.values())), []
        for name, auroc in aurocs.items():
            found = shareable.scores(truth, risks[name], threshold) if name in risks else {}
            scores.append({"method": name} | columns_of(found | {"auroc": auroc}))
        curves = [shareable.decision_curve(truth, risk).with_columns(method=pl.lit(n)) for n, risk in risks.items()]
        return cls(
            design=design,
            data=sample.people.title,
            simulated=simulated,
            people=_people(truth),
            cases=in_words(int(truth.cases.sum())),
            horizon=truth.outcomes.follow_up.horizon if truth.outcomes.follow_up else None,
            publishable=shareable.publishable(truth),
            threshold=threshold,
            scores=scores,
            comparisons=comparisons,
            calibration_curve=shareable.calibration_curve(truth, own).to_dicts(),
            calibration_bins=shareable.calibration_bins(truth, own).to_dicts(),
            net_benefit=pl.concat(curves).to_dicts(),
            subgroups=subgroup_scores(truth, own, groups),
            notes=[*notes, *_caveats(sample, truth)],
        )

    @property
    def verdict(self) -> list[str]:
        return [
            f"{row['question']} {ANSWERS[row['answer']]}: AUROC {row['gain']:+.3f} against {row['against']} "
            f"(95% interval {row['gain_low']:+.3f} to {row['gain_high']:+.3f})."
            for row in self.comparisons
        ]

    def table(self, name: str) -> pl.DataFrame:
        rows = getattr(self, name)
        frame = pl.DataFrame(rows, infer_schema_length=None) if rows else pl.DataFrame(schema={TABLES[name]: pl.String})
        return frame.with_columns(data=pl.lit("simulated")) if self.simulated and len(frame) else frame

    def shared(self) -> Self:
        """As it may be written down. With too few cases, even an AUROC is for the analyst's eyes only."""
        if self.publishable:
            return self
        blank = [dict.fromkeys(row) | {"method": row["method"]} for row in self.scores]
        return replace(self, scores=blank, comparisons=[], notes=[f"Scores are hidden: {shareable.TOO_FEW}."])

    def stored(self) -> dict[str, Any]:
        """As plain JSON, which has no NaN."""
        return json.loads(json.dumps(asdict(self)), parse_constant=lambda _: None)

    def summary(self) -> dict[str, Any]:
        """The predictor's own scores at the top, with `observed` and `expected` as risks, and then the rest."""
        whole = self.stored()
        own = whole["scores"][0]
        observed, expected = own["observed_rate"], own["mean_risk"]
        ratio = float(coarse(observed / expected)) if observed and expected else None
        headline = {"observed": observed, "expected": expected, "observed_over_expected": ratio}
        return own | headline | {"verdict": self.verdict} | {k: v for k, v in whole.items() if k not in CURVES}


def groups_of(people: Cohort, subgroups: Subgroups, by_site: bool = False) -> dict[str, np.ndarray]:
    """By default, those of the predictors that are named like age or sex."""
    basics = [name for name in people.predictors if AGE_OR_SEX.match(name)]
    usual = ["environment"] * by_site + basics[:MOST_DEFAULT_GROUPS]
    return group_people(people, usual if subgroups is None else subgroups)


def truth_of(sample: Sample) -> Truth:
    """Loss may depend on the predictors, unless a given prevalence has already fixed the observed risk."""
    adjusted = sample.prevalence is None and sample.outcomes.lost.any()
    return Truth.of(sample.outcomes, sample.design_weights(), loss_covariates(sample.people) if adjusted else None)


def comparison(topic: str, question: str, against: str, gain: Estimate) -> dict[str, Any]:
    answer = "yes" if gain.low > 0 else "harm" if gain.high < 0 else "no" if gain.high < NEGLIGIBLE_GAIN else "unclear"
    if max(map(abs, gain)) < NEGLIGIBLE_GAIN:
        answer = "no"
    return {"topic": topic, "question": question, "against": against, "answer": answer} | columns_of({"gain": gain})


def _people(truth: Truth) -> str:
    """Their number, unless a few controls would follow from it and that of the cases."""
    cases = int(truth.cases.sum())
    return f"over {cases:,}" if is_small(len(truth) - cases) and not is_small(cases) else in_words(len(truth))


def _caveats(sample: Sample, truth: Truth) -> list[str]:
    notes = []
    if sample.background:
        notes.append("Unlabelled people stood in for controls. Some are cases, so the AUROC is understated a little.")
    if sample.prevalence is not None:
        notes.append(
            f"The observed risk is the prevalence that was given, {100 * sample.prevalence:g}%, not a finding."
        )
    if truth.outcomes.lost.any():
        notes.append("Scores allow for people lost to follow-up, and count death from another cause as no disease.")
    if truth.cases.sum() < FEW_CASES:
        notes.append(f"With under {FEW_CASES} cases every score is rough. Read the intervals, not the points.")
    return notes
