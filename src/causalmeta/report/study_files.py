"""The folders that `adapt`, `assess` and `validate` write. Nothing in them describes fewer than five people."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from causalmeta.core.errors import InputError
from causalmeta.core.paths import as_path
from causalmeta.evaluation.performance import TABLES, Performance
from causalmeta.io.files import PathLike, atomic_folder
from causalmeta.io.store import MANIFEST, check_store
from causalmeta.io.tables import write_table
from causalmeta.learners.explaining import equation_of
from causalmeta.learners.fits import TargetFit
from causalmeta.learners.model_files import write_predictor
from causalmeta.report.card import card
from causalmeta.report.equation import equation_table

CARD, EQUATION, SCRIPT = "card.html", "equation.csv", "equation.py"


def save_predictor(predictor: TargetFit, folder: PathLike) -> None:
    """With its card, and its equation if it has one."""
    write_predictor(predictor, folder, _documents(predictor))


def save_predictors(predictors: Sequence[TargetFit], folder: PathLike) -> None:
    """Each in a folder named after its target."""
    if as_path(folder, MANIFEST).exists():
        raise InputError(f"{folder} holds one predictor, and there are now several. Choose another output.")
    places = [as_path(folder, quote(predictor.task, safe=" ").replace(".", "%2E")) for predictor in predictors]
    for place in places:
        check_store(place, "predictor")
    for predictor, place in zip(predictors, places, strict=True):
        save_predictor(predictor, place)


def write_assessment(predictor: TargetFit, performance: Performance, folder: PathLike) -> None:
    documents = _documents(predictor)
    check_store(as_path(folder, "predictor"), "predictor")
    _write_findings(predictor, performance, documents[CARD], folder, "assessment.json")
    write_predictor(predictor, as_path(folder, "predictor"), documents)


def write_validation(predictor: TargetFit, performance: Performance, folder: PathLike) -> None:
    _write_findings(predictor, performance, _documents(predictor)[CARD], folder, "validation.json")


def _documents(predictor: TargetFit) -> dict[str, bytes | None]:
    equation = equation_of(predictor)
    table = None if equation is None else equation_table(predictor, equation)
    documents: dict[str, bytes | None] = {CARD: card(predictor, table).encode(), EQUATION: None, SCRIPT: None}
    if table is not None:
        with TemporaryDirectory() as scratch:
            write_table(table, Path(scratch, EQUATION))
            documents[EQUATION] = Path(scratch, EQUATION).read_bytes()
        documents[SCRIPT] = files(__package__).joinpath("equation_script.py").read_bytes()
    return documents


def _write_findings(
    predictor: TargetFit, performance: Performance, page: bytes | None, folder: PathLike, summary: str
) -> None:
    shared = performance.shared()
    with atomic_folder(folder, marker=summary) as staged:
        for name in TABLES:
            table = shared.table(name)
            marked = predictor.saw_test_people and len(table)
            write_table(table.with_columns(saw_test_people=True) if marked else table, staged / f"{name}.csv")
        (staged / CARD).write_bytes(page or b"")
        (staged / summary).write_text(json.dumps({"task": predictor.task} | shared.summary(), indent=1), "utf-8")
