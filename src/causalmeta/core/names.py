"""Names as people type them: letter case and stray spaces never tell two names apart."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from causalmeta.core.errors import unknown


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split()).casefold()


def column_key(name: str) -> str:
    """A header may also spell out a column's name in words."""
    return fold(name).replace(" ", "_")


def position(name: str, names: Sequence[str], kind: str) -> int:
    """Where `name` stands in `names`; `kind` words the error if it is absent."""
    if name in names:
        return names.index(name)
    folded = [fold(candidate) for candidate in names]
    if fold(name) not in folded:
        raise unknown(kind, name, names)
    return folded.index(fold(name))


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(map(fold, names)).items() if count > 1]
