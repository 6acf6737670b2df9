"""ICD-10 and ICD-9 codes as people write them, with their titles and their places in the tree."""

import csv
import gzip
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TITLES = Path(__file__).with_name("icd_titles")
SPELLINGS = {
    "icd10": re.compile(r"([A-Z]\d[0-9A-Z]|QA\d)(?:X|\.?(\d[0-9A-Z]{0,3}|X+\d?[0-9A-Z]{0,2})?)"),
    "icd9": re.compile(r"(E\d{3}|V\d\d|\d{3})\.?(\d{0,2})"),
}
SYSTEM_PREFIX = re.compile(r".*ICD[\W_]*(9|10)(?:[\W_]*CM)?[\W_]+")
"""As in ICD10CM/E11.9."""
LEAST_KNOWN_SHARE = 0.8


@dataclass(frozen=True, order=True)
class Code:
    vocabulary: str
    code: str
    """Without its dot."""
    title: str
    category: str
    """The three-character code, or for ICD-9's external causes the four-character one."""
    block: str
    chapter: str

    def __str__(self) -> str:
        """A spelling that only one vocabulary can read."""
        return f"{self.vocabulary.upper()}:{self.code}"


def title_of(code: str, vocabulary: str = "") -> str:
    """The title of a code or a block, or "". An unlisted subdivision has that of the code above it."""
    if found := find_code(code, vocabulary):
        return found.title
    block = re.sub(r"\s*[-–]\s*", "-", code.strip().upper())
    return next((known[block] for name in _tried(vocabulary) if block in (known := _read(name)[1])), "")


def find_code(text: str, vocabulary: str = "") -> Code | None:
    """The listed code that `text` is, or subdivides. With no vocabulary ICD-10 comes first, as for V45."""
    text = text.strip().upper()
    if prefix := SYSTEM_PREFIX.match(text):
        vocabulary, text = f"icd{prefix[1]}", text[prefix.end() :]
    if vocabulary == "icd9":
        text = re.sub(r"^\d\d?(?=\.|$)", lambda digits: digits[0].zfill(3), text)  # spreadsheets drop leading zeros
    for name in _tried(vocabulary):
        if spelt := SPELLINGS[name].fullmatch(text):
            known, rest = codes_of(name), spelt[2] or ""
            for length in range(len(rest), -1, -1):
                if code := known.get(spelt[1] + rest[:length]):
                    return code
    return None


def find_codes(text: str, vocabulary: str = "") -> tuple[Code, ...]:
    """The codes of a list such as "I20-I25, I50", or none unless every entry is a code or a range."""
    codes: list[Code] = []
    for entry in re.split(r"[+,;|]", text):
        single = find_code(entry, vocabulary)
        if not (found := [single] if single else _range(entry, vocabulary)):
            return ()
        codes += found
    return tuple(dict.fromkeys(codes))


def guess_vocabulary(names: Iterable[str], descriptions: Mapping[str, str]) -> str:
    """The vocabulary that most names are codes of; "" if none is, and "none" if they only look like codes."""
    names = list(names)
    counts = {}
    for vocabulary, spelling in SPELLINGS.items():
        alike = [name for name in names if spelling.fullmatch(name.strip().upper())]
        titles = {name: title for name in alike if (title := title_of(name, vocabulary))}
        described = [name for name in titles if descriptions.get(name, name) != name]
        agreeing = sum(bool(_stems(titles[name]) & _stems(descriptions[name])) for name in described)
        local = len(alike) >= 5 and len(titles) < LEAST_KNOWN_SHARE * len(alike) and vocabulary == "icd9"
        contradicted = len(described) >= 3 and agreeing < len(described) / 4
        counts[vocabulary] = (len(titles), local or contradicted)
    best = max(counts, key=lambda vocabulary: counts[vocabulary][0])
    known, doubtful = counts[best]
    return "none" if known and doubtful else best * bool(known)


def codes_of(vocabulary: str) -> Mapping[str, Code]:
    """Every listed code, in order."""
    return _read(vocabulary)[0]


def _tried(vocabulary: str) -> list[str]:
    return [name for name in SPELLINGS if vocabulary in ("", name)]


def _stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"[a-z]{4,}", text.lower())}


def _range(text: str, vocabulary: str) -> list[Code]:
    ends = [find_code(end, vocabulary) for end in re.split("[-–]", text)]
    if len(ends) != 2 or ends[0] is None or ends[1] is None or ends[0].vocabulary != ends[1].vocabulary:
        return []
    first, last = ends[0].code, ends[1].code
    within = [code for code in codes_of(ends[0].vocabulary).values() if first <= code.code <= last]
    return [code for code in within if len(code.code) == len(first)]


@cache
def _read(vocabulary: str) -> tuple[dict[str, Code], dict[str, str]]:
    """The codes, and the titles of blocks and chapters."""
    with gzip.open(TITLES / f"{vocabulary}.csv.gz", "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    return {row[0]: Code(vocabulary, *row) for row in rows if row[2]}, {row[0]: row[1] for row in rows if not row[2]}
