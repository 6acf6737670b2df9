"""The pretrained sentence encoder, which only free text needs. It runs here: no name leaves the machine."""

import logging
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from causalmeta.core.errors import InputError, listing

log = logging.getLogger(__name__)

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FOLDER_VARIABLE = "CAUSALMETA_ENCODER"


class NoEncoderError(InputError):
    """The encoder is neither on this machine nor to be had."""


def encode(texts: Sequence[str], folder: Path | None = None) -> np.ndarray:
    """(texts, dimensions) unit vectors."""
    place = str(Path(given).expanduser()) if (given := folder or os.environ.get(FOLDER_VARIABLE)) else None
    if place and not Path(place, "modules.json").is_file():
        raise InputError(f"{place} holds no sentence encoder. Give a folder with the files of {ENCODER}.")
    try:
        model = _load(place)
    except OSError as error:
        raise NoEncoderError(
            f"Names that are no ICD codes ({listing(texts, 3)}) need the sentence encoder {ENCODER}, which could not "
            f"be loaded. On a machine with a network, run `hf download {ENCODER} --local-dir FOLDER`, copy FOLDER "
            f"here, and set the environment variable {FOLDER_VARIABLE}=FOLDER. Or name the diseases by ICD codes."
        ) from error
    return model.encode(list(texts), normalize_embeddings=True, show_progress_bar=len(texts) > 2_000)


@cache
def _load(folder: str | None) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        return SentenceTransformer(folder or ENCODER, device="cpu", local_files_only=True)
    except OSError:
        if folder:
            raise
    log.info("Downloading the sentence encoder %s (90 MB), once.", ENCODER)
    return SentenceTransformer(ENCODER, device="cpu")
