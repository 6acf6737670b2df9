"""Which codes are diagnoses, and which are subdivisions of others."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from causalmeta.core.icd import SPELLINGS, SYSTEM_PREFIX
from causalmeta.core.names import fold

MARKS = re.compile(r"(?<=.{3})(\.-|\.?X+|\.?[†*!])$")
"""What may follow an ICD code without changing it, as in G30.0†, I25.x and I25.-."""


@dataclass(frozen=True)
class Coding:
    """The default suits UK Biobank and MEDS: a code is undotted ICD-10, or has a prefix as BNF:020201 has."""

    vocabulary: str = "icd10"
    plain: bool = False
    """Any code may be a disease, and only those of the vocabulary have subdivisions."""

    def spell(self, code: str) -> str:
        """The one spelling that events and diseases share."""
        code = fold(unicodedata.normalize("NFKC", code)).upper().rstrip(".")
        if not (self.plain and self.vocabulary):
            return code
        bare = MARKS.sub("", SYSTEM_PREFIX.sub("", code))
        if self.vocabulary == "icd9":
            bare = re.sub(r"^\d\d?(?=\.|$)", lambda digits: digits[0].zfill(3), bare)
        parts = SPELLINGS[self.vocabulary].fullmatch(bare)
        return parts[1] + (parts[2] or "") if parts else code

    def is_diagnosis(self, code: str) -> bool:
        return self.plain or ":" not in code

    def category(self, code: str) -> str:
        """The broadest code that covers this one."""
        if not self.plain:
            return code if ":" in code else code[:3]
        parts = SPELLINGS[self.vocabulary].fullmatch(code) if self.vocabulary else None
        return parts[1] if parts else code

    def above(self, code: str) -> list[str]:
        """The code and those that cover it, the finest first."""
        return [code[:length] for length in range(len(code), len(self.category(code)) - 1, -1)]

    def shorten(self, code: str, listed: Collection[str]) -> str:
        """As histories keep it: the category, or the finest code of a disease's list that covers it."""
        return next((each for each in self.above(code) if each in listed), self.category(code))
