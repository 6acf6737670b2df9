"""ICD-10 codes as users type them, and files that list them."""

import re
from pathlib import Path

from causalmeta.core.errors import InputError
from causalmeta.io.tables import reading
from causalmeta.io.text_files import read_text
from causalmeta.io.workbooks import WORKBOOKS, read_sheet

ICD10 = r"[A-Z]\d[0-9A-Z][0-9A-Z]{0,4}"
CATEGORY = 3
"""The characters of an ICD-10 code that histories keep."""
RANGE = "RANGE:"
"""Starts the code of a record that is one of several diagnoses, as in RANGE:E10-E14."""
HEADING = r"(?i)code|icd"
NAMES_ICD10 = r"(?i)icd[\W_]*10(?![\W_]*pcs)"
OTHER_SYSTEM = (
    r"(?i)(?<![a-z])(opcs|oper[34]|read(?=[\W_]*(?:$|v?[23]|code|term|list|version))|ctv[\W_]*3|snomed|sctid|medcode|"
    r"icd[\W_]*0?[89](?!\d)|icd[\W_]*11|icd[\W_]*o(?![a-z])|icd[\W_]*10[\W_]*pcs|icpc|(?:atc|bnf|cpt|hcpcs|ops)(?![a-z])|"
    r"(?:procedure|operation)[\W_]*code)"
)
"""Many of their codes look like ICD-10: J18 is pneumonia there, and removal of the gall bladder in OPCS-4."""
SYSTEM_HEADING = r"(?i)system|vocab|terminology|coding|scheme|classification|ontology|type|version|source"


def parse_code(text: object, place: str) -> str:
    """An ICD-10 code without its dot or filler."""
    typed = "" if text is None else str(text).strip()
    code = re.sub(r"^(...)(X$|\.(?=\w))", r"\1", typed.upper())
    if not re.fullmatch(ICD10, code) or code[CATEGORY:].startswith("XX"):
        found = f"'{typed[:40]}' is not" if typed else "a blank is not"
        raise InputError(
            f"{place}: {found} an ICD-10 code. List each code, such as E11 or E11.9; no ranges or patterns."
        )
    return code


def codes_in_range(text: str) -> list[str]:
    """Of E10-E14, E100-E104 or E108-E119. A category stands for itself where the range holds all of it."""
    low, high = text.split("-")
    first, last = ((ord(end[0]) * 1000 + int((end[1:4] + digit)[:3])) for end, digit in ((low, "0"), (high, "9")))
    spanned = range(first, max(first, last) + 1)
    whole = {n // 10 for n in spanned if n % 10 == 0 and n + 9 <= last}
    return list(dict.fromkeys(f"{chr(n // 1000)}{n % 1000:03}"[: CATEGORY + (n // 10 not in whole)] for n in spanned))


def read_code_list(path: Path) -> list[str]:
    """One code a row: the first column, or the one headed as codes. Titles above a heading are ignored."""
    rows = _rows_of(path)
    places = [(line, column) for line, row in enumerate(rows) for column, cell in enumerate(row) if _is_code(cell)]
    first_line, column = places[0] if places else (len(rows), 0)
    if places:
        column = _icd10_column(rows[:first_line], places)
        _refuse_other_systems(path, rows, first_line, column)
    headings = [n for n, row in enumerate(rows[:first_line]) if re.search(HEADING, "".join(row[column : column + 1]))]
    start, column = (headings[-1] + 1, column) if headings else (0, 0)
    codes, named = [], any(re.search(OTHER_SYSTEM, cell) for row in rows[:first_line][-1:] for cell in row)
    for number, row in enumerate(rows[start:], start + 1):
        if len({cell.replace(".", "") for cell in row if _is_code(cell)}) > 1 and not named:
            raise InputError(f"{path}, line {number}: several codes. Give one code a line.")
        codes.append(parse_code("".join(row[column : column + 1]), f"{path}, line {number}"))
    if not codes:
        raise InputError(f"{path} lists no code. Give one code a line.")
    return codes


def _icd10_column(above: list[list[str]], places: list[tuple[int, int]]) -> int:
    """The column of codes that is headed ICD-10, or else the first."""
    headed = {column for row in above[-1:] for column, cell in enumerate(row) if re.search(NAMES_ICD10, cell)}
    return next((column for _, column in places if column in headed), places[0][1])


def _refuse_other_systems(path: Path, rows: list[list[str]], first_line: int, column: int) -> None:
    """A system may be named in each row, or for all of them by the heading, a title or the file's name."""
    header = rows[first_line - 1] if first_line else []
    naming = [n for n, cell in enumerate(header) if re.search(SYSTEM_HEADING, cell)]
    in_rows = [
        (f"{path}, line {number}", cell)
        for number, row in enumerate(rows[first_line:], first_line + 1)
        for n, cell in enumerate(row)
        if n in naming or re.fullmatch(OTHER_SYSTEM + r"(?:[\W_]*(?:v?\d+|ct|cm|codes?))*", cell)
    ]
    titles = [cell for row in rows[: max(first_line - 1, 0)] for cell in row]
    # The nearest statement decides: a column headed ICD-10 may well have been mapped from Read.
    statements = [*header[column : column + 1], *(cell for _, cell in in_rows), *header, *titles, path.stem]
    nearest = next((text for text in statements if re.search(NAMES_ICD10, text) or re.search(OTHER_SYSTEM, text)), "")
    for place, text in [*in_rows, (str(path), "" if re.search(NAMES_ICD10, nearest) else nearest)]:
        if found := re.search(OTHER_SYSTEM, text):
            raise InputError(
                f"{place}: the codes are marked as {found[0]}, and a disease is defined by ICD-10 codes. "
                "List those alone, under the heading icd10."
            )


def _is_code(cell: str) -> bool:
    """Stricter than `ICD10`, so that a heading or a description does not pass for a code."""
    return bool(re.fullmatch(r"(?i)[A-Z]\d\d(X|\.?\d*)", cell))


def _rows_of(path: Path) -> list[list[str]]:
    """A list may have no header and rows of any length, so it is no table."""
    if path.suffix.lower() in WORKBOOKS:
        with reading(path):
            rows = read_sheet(path, ["code"], None)[0].fill_null("").rows()
    else:
        rows = [tuple(re.split(r"[,;\t]", line)) for line in read_text(path).splitlines()]
    cells = [[cell.strip().strip(' "\ufeff') for cell in row] for row in rows]
    while cells and not any(cells[-1]):
        cells.pop()
    return cells
