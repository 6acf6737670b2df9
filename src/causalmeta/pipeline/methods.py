"""From the configuration's learners, embeddings and origins to the rows of the results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from causalmeta.core.errors import InputError
from causalmeta.core.settings import parse_settings
from causalmeta.embeddings.base import EndpointSettings, load_method
from causalmeta.embeddings.given import GivenSettings
from causalmeta.learners.base import load_learner
from causalmeta.pipeline.config import Config
from causalmeta.pipeline.study import GIVEN, JOINED, NONE, REFERENCE, Embedding, Method

ON_REFERENCE = ("oracle", "shuffled", "flipped")


def embeddings_of(name: str, values: Mapping[str, Any], config: Config) -> dict[str, Embedding]:
    """The named embedding, with its reference where that differs, and its parts if it has any."""
    values, where = dict(values), f"embeddings: {name}"
    if name == NONE or name.endswith(REFERENCE):
        raise InputError(f"{where}: this name is reserved. Choose another.")
    if "+" in name:
        return _joined(name, values, config)
    method = str(values.pop("method", name)).lower()
    if method == "truth" or "file" in values:
        return {name: Embedding(GIVEN, parse_settings(GivenSettings, values, where), name)}
    settings = parse_settings(load_method(method).Settings, values, where)
    if not isinstance(settings, EndpointSettings):
        return {name: Embedding(method, settings, name)}
    wider = settings.model_copy(update={"endpoints": (*settings.endpoints, *config.reference_endpoints)})
    reference = name + REFERENCE
    return {name: Embedding(method, settings, reference), reference: Embedding(method, wider, reference, True)}


def _joined(name: str, values: Mapping[str, Any], config: Config) -> dict[str, Embedding]:
    parts, found = tuple(name.split("+")), dict[str, Embedding]()
    if len(set(parts)) < len(parts) or not set(values) <= set(parts):
        raise InputError(f"embeddings: {name}: name each part once, and put a part's settings under its name.")
    for part in parts:
        stated = [
            entry[part] or {} for entry in (values, *config.embeddings.values(), config.embeddings) if part in entry
        ]
        if any(other != stated[0] for other in stated):
            raise InputError(f"embeddings: {part} is given two sets of settings. State them once.")
        found |= embeddings_of(part, stated[0] if stated else {}, config)
    references = tuple(found[part].reference for part in parts)
    joined = Embedding(JOINED, None, name if references == parts else name + REFERENCE, parts=parts)
    return found | {joined.reference: replace(joined, parts=references), name: joined}


def methods_of(
    learners: Sequence[str], compared: Sequence[str], embeddings: Mapping[str, Embedding], origins: Sequence[str]
) -> Iterator[Method]:
    for learner in learners:
        if not load_learner(learner).USES_EMBEDDINGS:
            yield Method(learner)
            continue
        for name in compared:
            for origin in origins:
                origin = _suited(origin, name, embeddings)
                yield Method(learner, embeddings[name].reference if origin in ON_REFERENCE else name, origin)


def _suited(origin: str, name: str, embeddings: Mapping[str, Embedding]) -> str:
    """What an origin comes to for this embedding, so that no row claims more or less than it used."""
    embedding = embeddings[name]
    if origin in ("own", "labels"):
        is_truth = any(embeddings[part].is_truth for part in embedding.parts or [name])
        return "oracle" if is_truth else "labels" if embedding.uses_labels else "own"
    knows_no_more = embedding.estimated and not embedding.uses_labels and embedding.reference == name
    return "own" if origin in ("oracle", "simulated") and knows_no_more else origin
