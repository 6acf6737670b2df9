"""SAS transport files, in which the US surveys are published."""

import io
import warnings
from typing import Any

from causalmeta.core.errors import InputError

CARD_BYTES = 80


def parse_transport(raw: bytes, name: str) -> Any:
    """A pandas frame, in which a zero stands as 5e-79."""
    import pandas as pd

    if raw.lstrip().startswith(b"<"):
        raise InputError(f"{name} is a web page, not an XPT file. Check the address, and download the file again.")
    damaged = InputError(f"{name} is damaged, cut short or not a SAS transport file. Download it again.")
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = pd.read_sas(io.BytesIO(raw), format="xport", encoding="latin-1", iterator=True)
            frame = reader.read()
    except Exception:  # pandas fails in half a dozen ways on a damaged header
        raise damaged from None
    # pandas drops a partial last record without a word. Only blanks may follow the last whole one.
    if len(raw) % CARD_BYTES or raw[reader.record_start + reader.nobs * reader.record_length :].strip():
        raise damaged
    return frame
