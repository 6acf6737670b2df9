"""MODEL and PREDICTOR folders."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from causalmeta.core.eligibility import Restriction
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.settings import parse_settings
from causalmeta.io.files import PathLike
from causalmeta.io.store import read_store, write_store
from causalmeta.learners.base import Weights
from causalmeta.learners.development import Development
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.model import Model, Predictor, load_learner

TYPED_FIELDS: dict[str, Any] = {
    "only": Restriction | None,
    "recalibration": tuple[float, float],
    "development": Development | None,
    "performance": tuple[dict[str, Any], ...],
}


def write_model(model: Model, folder: PathLike) -> None:
    write_store(folder, "model", *_pack(model))


def read_model(folder: PathLike) -> Model:
    return _unpack(*_upgraded(*read_store(folder, "model")), folder)


def write_predictor(
    predictor: Predictor, folder: PathLike, documents: Mapping[str, bytes | None] | None = None
) -> None:
    details, arrays = _pack(predictor.model)
    details["adaptation"] = {
        "task": predictor.task,
        "labels_used": predictor.labels_used,
        "base_rate": predictor.base_rate,
        "seed": predictor.seed,
        "checksums": predictor.checksums,
        "simulated": predictor.simulated,
        "horizon": predictor.horizon,
        "level": predictor.level,
        "only": asdict(predictor.only) if predictor.only else None,
        "recalibration": predictor.recalibration,
        "development": asdict(predictor.development) if predictor.development else None,
        "performance": predictor.performance,
        "saw_test_people": predictor.saw_test_people,
    }
    write_store(folder, "predictor", details, arrays | _prefixed("posterior", predictor.posterior), documents)


def read_predictor(folder: PathLike) -> Predictor:
    details, arrays = _upgraded(*read_store(folder, "predictor"))
    adaptation = details["adaptation"]
    for name in TYPED_FIELDS.keys() & adaptation.keys():
        adaptation[name] = TypeAdapter(TYPED_FIELDS[name]).validate_python(adaptation[name])
    return Predictor(_unpack(details, arrays, folder), posterior=_under("posterior", arrays), **adaptation)


def _upgraded(details: dict[str, Any], arrays: Weights) -> tuple[dict[str, Any], Weights]:
    """A learner whose arrays have changed since format 1 says how to bring them up to date."""
    learner: Any = load_learner(details["learner"])
    if details["format_version"] == 1 and hasattr(learner, "from_format_1"):
        codes = len(details["preprocessing"]["codes"])
        weights, posterior = learner.from_format_1(_under("weights", arrays), _under("posterior", arrays), codes)
        arrays = arrays | _prefixed("weights", weights) | _prefixed("posterior", posterior)
        settings = details["settings"]
        details["settings"] = {name: settings[name] for name in settings.keys() & learner.Settings.model_fields}
    return details, arrays


def _pack(model: Model) -> tuple[dict[str, Any], Weights]:
    details = {
        "learner": model.learner,
        "settings": model.settings.model_dump(mode="json"),
        "seed": model.seed,
        "simulated": model.simulated,
        "horizon": model.horizon,
        "people": model.people,
        "seen_share": model.seen_share,
        "preprocessing": asdict(model.preprocessor),
        "id_column": model.id_column,
        "source_rate": model.source_rate,
        "input_checksums": model.checksums,
    }
    arrays = _prefixed("weights", model.weights)
    for part, embeddings in (("sources", model.sources), ("others", model.others)):
        fields = asdict(embeddings)
        numbers = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
        details[part] = {name: value for name, value in fields.items() if name not in numbers}
        arrays |= _prefixed(part, numbers)
    return details, arrays


def _unpack(details: dict[str, Any], arrays: Weights, folder: PathLike) -> Model:
    def embeddings(part: str) -> Embeddings:
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in details[part].items()}
        return Embeddings(**fields, **_under(part, arrays))  # type: ignore[arg-type]

    return Model(
        learner=details["learner"],
        settings=parse_settings(load_learner(details["learner"]).Settings, details["settings"], str(folder)),
        preprocessor=TypeAdapter(Preprocessor).validate_python(details["preprocessing"]),
        weights=_under("weights", arrays),
        sources=embeddings("sources"),
        others=embeddings("others"),
        source_rate=details["source_rate"],
        id_column=details["id_column"],
        seed=details["seed"],
        checksums=details["input_checksums"],
        simulated=details["simulated"],
        horizon=details.get("horizon"),
        people=details.get("people", 0),
        seen_share=details.get("seen_share", 1.0),
    )


def _prefixed(prefix: str, arrays: Weights) -> Weights:
    return {f"{prefix}/{name}": values for name, values in arrays.items()}


def _under(prefix: str, arrays: Weights) -> Weights:
    return {name.removeprefix(f"{prefix}/"): values for name, values in arrays.items() if name.startswith(f"{prefix}/")}
