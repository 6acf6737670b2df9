"""Diseases as an expert is shown them: names before codes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from causalmeta.core.embeddings import Embeddings
from causalmeta.core.icd import find_code, guess_vocabulary, title_of
from causalmeta.core.names import fold


@dataclass(frozen=True)
class Disease:
    name: str
    """As files have it."""
    description: str = ""

    @property
    def title(self) -> str:
        """What leads. A name with a digit in it is taken for a code."""
        return self.description if self.description and re.search(r"\d", self.name) else self.name

    @property
    def detail(self) -> str:
        other = self.description if self.title == self.name else self.name
        return "" if fold(other) == fold(self.title) else other

    @property
    def label(self) -> str:
        return f"{self.title} ({self.detail})" if self.detail else self.title

    def matches(self, search: str) -> bool:
        return all(word in fold(self.label) for word in fold(search).split())


def diseases(names: Sequence[str], descriptions: Sequence[str]) -> list[Disease]:
    """An ICD code without a description takes its title."""
    given = dict(zip(names, descriptions, strict=True))
    vocabulary = _vocabulary(given)
    return [Disease(name, text or title_of(name, vocabulary)) for name, text in given.items()]


def introduce(target: str, description: str, z: Embeddings) -> tuple[Disease, str]:
    """The target, and a note if nothing says what it is, as after a slip of the hand."""
    given = dict(zip(z.tasks, z.descriptions, strict=True))
    vocabulary = _vocabulary(given)
    if target in z:
        return Disease(target, description or z.select([target]).descriptions[0] or title_of(target, vocabulary)), ""
    code = find_code(target, vocabulary)
    if description or (code and fold(target).replace(".", "").endswith(fold(code.code))):
        return Disease(target, description or title_of(target, vocabulary)), ""
    close = [Disease(code.code, code.title).label] if code else get_close_matches(target, z.tasks, n=1)
    hint = f"Did you mean {close[0]}? If not" if close else "If it is spelt right"
    return Disease(target), (
        f"The name '{target}' is unknown: it has no embedding and is no listed ICD code. "
        f"{hint}, --description can say what it is."
    )


def _vocabulary(descriptions: dict[str, str]) -> str:
    return guess_vocabulary(descriptions, {name: text for name, text in descriptions.items() if text})
