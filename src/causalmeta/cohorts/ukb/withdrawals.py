"""The lists of participants who have withdrawn."""

import re
from pathlib import Path

from causalmeta.cohorts.ukb.files import BINARY
from causalmeta.core.errors import InputError
from causalmeta.io.text_files import read_text

LIST_BYTES = 2**20
WITHDRAWAL_NAME = re.compile(r"^w\d+[_.-]|withdr", re.IGNORECASE)
LIST_FORMAT = "A withdrawal list must be plain text with one identifier a line."
LISTED_ID = re.compile(r'[\s"\ufeff]*(\d+)(\.0)?[\s",;]*')


def read_withdrawals(path: Path) -> list[int]:
    """One identifier a line. A heading is allowed."""
    if path.suffix.lower() in BINARY:
        raise InputError(f"{path}: {LIST_FORMAT}")
    lines = [(number, line) for number, line in enumerate(read_text(path).splitlines(), 1) if line.strip(' \t",;')]
    ids = []
    for number, line in lines:
        if match := LISTED_ID.fullmatch(line):
            ids.append(int(match[1]))
        elif number > lines[0][0] or re.search(r"\d", line):
            raise InputError(f"{path}, line {number}: not an identifier. {LIST_FORMAT}")
    return ids


def is_withdrawal_list(path: Path) -> bool:
    """A bare column of numbers, or any single column whose name says so."""
    if path.stat().st_size > LIST_BYTES or path.suffix.lower() in BINARY:
        return False
    lines = path.read_bytes().replace(b"\0", b"").decode("ascii", "ignore").strip().splitlines()
    bare = bool(lines) and all(LISTED_ID.fullmatch(line) for line in lines if line)
    one_column = not any(re.search(r"[,;\t].*\w", line) for line in lines[:1])
    return bare or bool(one_column and WITHDRAWAL_NAME.search(path.name))
