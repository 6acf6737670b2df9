"""C.2 and C.3: how far simulated interviews leave each target from its true embedding."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from causalmeta.core.embeddings import Embeddings
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.simulate import simulate


def placement_errors(
    truth: Embeddings, targets: Sequence[str], experts: Sequence[ExpertSettings], seed: int
) -> pl.DataFrame:
    """A row for each expert, target and number of questions."""
    runs = [(task, settings) for settings in experts for task in targets]
    return pl.DataFrame(
        {"seed": seed, "task": task, **settings.model_dump(exclude={"budget"}), "questions": questions}
        | {"rmse": np.sqrt(np.mean((placement.mean - truth.placement(task).mean) ** 2))}
        for (task, settings), interview in zip(runs, simulate(truth, truth, runs, seed), strict=True)
        for questions, placement in enumerate(interview.placements)
    )
