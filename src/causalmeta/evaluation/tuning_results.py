"""What tuning found, as a table and as a piece of configuration."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import yaml

from causalmeta.evaluation.tuning import Trial, at_edge, best


def trials_frame(learner: str, trials: Sequence[Trial], simulated: bool) -> pl.DataFrame:
    """A row per trial, with the values that it tried as JSON."""
    winner = best(trials)
    return pl.DataFrame(
        {
            "learner": learner,
            "trial": range(len(trials)),
            "loss": [trial.loss for trial in trials],
            "best": [trial is winner for trial in trials],
            "values": [json.dumps(trial.values) for trial in trials],
            "data": "simulated" if simulated else "real",
        }
    )


def best_settings(trials: pl.DataFrame, fixed: Mapping[str, Mapping[str, Any]]) -> str:
    """A configuration's `learners` section, from the rows of `trials_frame`."""
    found = {row["learner"]: json.loads(row["values"]) for row in trials.filter("best").to_dicts()}
    notes = [f"Tuned on the source tasks of {trials['data'][0]} data. Paste this into the configuration."]
    for learner, values in found.items():
        notes += [f"{learner}: {key} lies at the edge of its range." for key in at_edge(learner, values)]
    section = {"learners": {learner: {**fixed.get(learner, {}), **values} for learner, values in found.items()}}
    return "".join(f"# {note}\n" for note in notes) + yaml.safe_dump(section, sort_keys=False)
