"""Settings of `discover pair` and of its workflow targets. The Snakefile imports this, so it stays light."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from causalmeta.core.errors import InputError
from causalmeta.core.settings import BaseSettings

Method = Literal["combined", "gplvm", "inducing", "spline"]
SHIPPED = Path(__file__).with_name("fitted")
OWN_SETS = {"own_simulator": ("simulated_pairs",), "gplvm_prior": ("prior_pairs", "prior_rows")}
"""The benchmark's simulated sets, and the settings that size each."""
TRUTH = "_truth.csv"


class PairSettings(BaseSettings):
    method: Method = "combined"
    confidence: float = Field(0.9, gt=0.5, lt=0.99)
    """The probability that a direction needs for a verdict other than "undecided"."""
    calibration: Path | None = None
    """A folder made by the workflow target `pair_calibration`, in place of the shipped one."""


class BenchmarkSettings(BaseSettings):
    sets: Annotated[list[Path], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = []
    """Tables of `pair`, `x` and `y`, each with a NAME_truth.csv beside it; or folders of such tables."""
    simulated_pairs: int = Field(100, ge=2, le=10_000)
    """From the mechanisms of `discover graph`'s simulator."""
    prior_pairs: int = Field(100, ge=2, le=10_000)
    """From the GPLVM's own prior."""
    prior_rows: int = Field(500, ge=20, le=2_000)
    seed: int = Field(0, ge=0, lt=1_000_000)


def supplied_sets(paths: Sequence[Path]) -> dict[str, dict[str, str]]:
    """Each set's `pairs` and `truth` files, by its name."""
    sets: dict[str, dict[str, str]] = {}
    for path in paths:
        where = f"pair_benchmark: sets: {path}"
        if not path.exists():
            raise InputError(f"{where} does not exist. Check the path.")
        candidates = sorted(path.iterdir()) if path.is_dir() else [path]
        tables = [table for table in candidates if _truth_of(table).is_file()]
        if not tables:
            raise InputError(f"{where}: a table of pairs needs a NAME{TRUTH} beside it, with `pair` and `direction`.")
        for table in tables:
            name = re.sub(r"[^\w-]", "_", _truth_of(table).name.removesuffix(TRUTH))
            if name in sets or name in OWN_SETS:
                raise InputError(f"{where}: there is another set named '{name}'. Rename or remove {table.name}.")
            sets[name] = {"pairs": str(table), "truth": str(_truth_of(table))}
    return sets


def _truth_of(table: Path) -> Path:
    return table.with_name(Path(table.name.removesuffix(".gz")).stem + TRUTH)
