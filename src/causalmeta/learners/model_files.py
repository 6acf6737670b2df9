"""MODEL and PREDICTOR folders."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, is_dataclass
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from causalmeta.core.embeddings import Embeddings
from causalmeta.core.settings import parse_settings
from causalmeta.io.files import PathLike
from causalmeta.io.store import read_store, write_store
from causalmeta.learners.abilities import HasMigration
from causalmeta.learners.base import Weights, load_learner, with_diagnostics
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.fits import SourceFit, TargetFit
from causalmeta.learners.trees import flatten, under, unflatten

PLAIN_FIELDS = ("learner", "seed", "simulated", "horizon", "people", "seen_share", "id_column", "source_rate")
"""Of a model. One that a manifest lacks has its default."""
TYPED_FIELDS = ("only", "recalibration", "development", "performance")
"""Of a predictor. JSON loses their types."""


def write_model(model: SourceFit, folder: PathLike) -> None:
    write_store(folder, "model", *_pack(model))


def read_model(folder: PathLike) -> SourceFit:
    return _unpack(*_upgraded(*read_store(folder, "model")), folder)


def write_predictor(
    predictor: TargetFit, folder: PathLike, documents: Mapping[str, bytes | None] | None = None
) -> None:
    details, arrays = _pack(predictor.model)
    details["adaptation"] = {
        name: asdict(value) if is_dataclass(value) and not isinstance(value, type) else value
        for name, value in vars(predictor).items()
        if name not in ("model", "posterior", "diagnostics")
    }
    arrays |= _prefixed("posterior", flatten((predictor.posterior, predictor.diagnostics)))
    write_store(folder, "predictor", details, arrays, documents)


def read_predictor(folder: PathLike) -> TargetFit:
    details, arrays = _upgraded(*read_store(folder, "predictor"))
    adaptation, types = details["adaptation"], get_type_hints(TargetFit)
    for name in adaptation.keys() & TYPED_FIELDS:
        adaptation[name] = TypeAdapter(types[name]).validate_python(adaptation[name])
    model = _unpack(details, arrays, folder)
    posterior, diagnostics = with_diagnostics(_as_given_by(load_learner(model.learner).adapt, "posterior", arrays))
    return TargetFit(model, posterior=posterior, diagnostics=diagnostics, **adaptation)


def _upgraded(details: dict[str, Any], arrays: Weights) -> tuple[dict[str, Any], Weights]:
    """A learner whose arrays have changed since format 1 says how to bring them up to date."""
    learner = load_learner(details["learner"])
    if details["format_version"] == 1 and isinstance(learner, HasMigration):
        codes = len(details["preprocessing"]["codes"])
        weights, posterior = learner.from_format_1(under("weights/", arrays), under("posterior/", arrays), codes)
        arrays = arrays | _prefixed("weights", weights) | _prefixed("posterior", posterior)
        settings = details["settings"]
        details["settings"] = {name: settings[name] for name in settings.keys() & learner.Settings.model_fields}
    return details, arrays


def _pack(model: SourceFit) -> tuple[dict[str, Any], Weights]:
    details = {name: getattr(model, name) for name in PLAIN_FIELDS} | {
        "settings": model.settings.model_dump(mode="json"),
        "preprocessing": asdict(model.preprocessor),
        "input_checksums": model.checksums,
    }
    arrays = _prefixed("weights", flatten(model.state))
    for part, embeddings in (("sources", model.sources), ("others", model.others)):
        fields = asdict(embeddings)
        numbers = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
        details[part] = {name: value for name, value in fields.items() if name not in numbers}
        arrays |= _prefixed(part, numbers)
    return details, arrays


def _unpack(details: dict[str, Any], arrays: Weights, folder: PathLike) -> SourceFit:
    def embeddings(part: str) -> Embeddings:
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in details[part].items()}
        return Embeddings(**fields, **under(f"{part}/", arrays))  # type: ignore[arg-type]

    learner = load_learner(details["learner"])
    return SourceFit(
        settings=parse_settings(learner.Settings, details["settings"], str(folder)),
        preprocessor=TypeAdapter(Preprocessor).validate_python(details["preprocessing"]),
        state=_as_given_by(learner.fit, "weights", arrays),
        sources=embeddings("sources"),
        others=embeddings("others"),
        checksums=details["input_checksums"],
        **{name: details[name] for name in PLAIN_FIELDS if name in details},
    )


def _prefixed(prefix: str, arrays: Weights) -> Weights:
    return {f"{prefix}/{name}": values for name, values in arrays.items()}


def _as_given_by(function: Callable[..., Any], prefix: str, arrays: Weights) -> Any:
    return unflatten(get_type_hints(function).get("return"), under(f"{prefix}/", arrays))
