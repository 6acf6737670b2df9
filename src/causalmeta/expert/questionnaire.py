"""Questions on a spreadsheet, for an expert who cannot reach the machine. `read_answers` reads it back."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from causalmeta.core.errors import InputError
from causalmeta.core.names import fold
from causalmeta.expert.answers import CANNOT_TELL, CLOSEST_SHEET, QUESTIONS_SHEET, Answers, read_answers
from causalmeta.expert.place import pool, questions_possible
from causalmeta.expert.questions import Chooser, Question
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.space import Space
from causalmeta.expert.titles import Disease
from causalmeta.io.files import atomic_file, check_file
from causalmeta.io.tables import write_table

HEADER_ROW = 3
WIDTHS = {"first_description": 40, "second_description": 40, "description": 70, "closer": 40}
NAMING_ROWS = 3
"""How many rows a plain table opens with, for naming the closest sources."""


def design(chooser: Chooser, settings: ExpertSettings, earlier: Answers, expert: str) -> list[Question]:
    """Questions that add most to the `earlier` answers, best first, leaving out those that `expert` has answered."""
    belief, experts = pool(chooser.space, earlier, settings.posterior, chooser.seed, newcomer=expert)
    count = questions_possible(chooser.space, settings)
    questions = chooser.choose(belief.draws(experts.index(fold(expert))), earlier.by(expert), count)
    if not questions:
        raise InputError("There is no question to put: the budget is 0, or this expert has answered every pair.")
    return questions


def check_questionnaire(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".csv", ".tsv"):
        raise InputError(f"Cannot write a questionnaire to {path}: name an .xlsx or .csv file.")
    check_file(path)
    if path.is_file() and path.stat().st_size and not _is_unfilled(path):
        raise InputError(f"{path} holds answers or other work, which would be lost. Choose another file.")


def write_questionnaire(
    space: Space, questions: list[Question], path: Path, expert: str, target: Disease, named: Sequence[str] = ()
) -> None:
    """A workbook with the sources to mark and a list to pick from in each row, or a plain table, by the suffix.

    The `named` sources are filled in.
    """
    check_questionnaire(path)
    pairs = [(space.disease(question.first), space.disease(question.second)) for question in questions]
    rows = [
        {"first_description": one.description, "first": one.name}
        | {"second_description": other.description, "second": other.name, "closer": ""}
        for one, other in pairs
    ]
    if path.suffix.lower() != ".xlsx":
        prompt = f"In closer, name one of the sources closest in its causes to {target.label}, or leave it blank"
        names = [*named, *[""] * (NAMING_ROWS - len(named))]
        opening = [dict.fromkeys(rows[0], "") | {"first_description": prompt, "closer": name} for name in names]
        write_table(_frame(opening + rows, target, expert), path)
        return
    sources = sorted(space.diseases.values(), key=lambda disease: fold(disease.label))
    listed = [{"description": s.description, "source": s.name, "closest": "yes" * (s.name in named)} for s in sources]
    with atomic_file(path) as staged:
        _write_workbook(_frame(listed, target, expert), _frame(rows, target, expert), pairs, staged, target.label)


def _frame(rows: list[dict[str, str]], target: Disease, expert: str) -> pl.DataFrame:
    """Without the columns that hold nothing and are not for filling in."""
    frame = pl.DataFrame([{"target": target.name, **row, "expert": expert} for row in rows])
    kept = [column for column in frame if column.name in ("closer", "closest") or (column != "").any()]
    return pl.DataFrame([column.replace("", None) for column in kept])


def _is_unfilled(path: Path) -> bool:
    try:
        return not read_answers(path)
    except InputError:
        return False


def _write_workbook(
    sources: pl.DataFrame, questions: pl.DataFrame, pairs: list[tuple[Disease, Disease]], path: Path, target: str
) -> None:
    import xlsxwriter
    from xlsxwriter.utility import xl_range_abs

    with xlsxwriter.Workbook(path) as book:
        ask = f"Which diseases are closest in their causes to {target}?"
        how = f"Write yes beside about three; the arrows in the header search. Then go to the sheet {QUESTIONS_SHEET}."
        sheet, column = _add_sheet(book, CLOSEST_SHEET, sources, ask, how), sources.columns.index("closest")
        sheet.autofilter(HEADER_ROW, 0, HEADER_ROW + len(sources), sources.width - 1)
        yes = {"validate": "list", "source": ["yes"], "show_error": False}
        sheet.data_validation(HEADER_ROW + 1, column, HEADER_ROW + len(sources), column, yes)

        ask = f"In each row, which disease is closer in its causes to {target}?"
        how = f'Pick it in the yellow cell, or "{CANNOT_TELL}". The top rows matter most.'
        sheet, closer = _add_sheet(book, QUESTIONS_SHEET, questions, ask, how), questions.columns.index("closer")
        choices = book.add_worksheet("choices")
        for row, pair in enumerate(pairs, start=HEADER_ROW + 1):
            offered = [disease.name if disease.title == disease.name else disease.label for disease in pair]
            for column, choice in enumerate([*offered, CANNOT_TELL]):
                choices.write_string(row, column, choice)
            options = {"validate": "list", "source": f"=choices!{xl_range_abs(row, 0, row, 2)}"}
            sheet.data_validation(row, closer, row, closer, options)
        choices.hide()


def _add_sheet(book: Any, name: str, frame: pl.DataFrame, question: str, instruction: str) -> Any:
    sheet = book.add_worksheet(name)
    # The text format keeps a spreadsheet from reading a picked name as a formula, a number or a date.
    text = {"num_format": "@", "text_wrap": True, "valign": "vcenter", "border": 1, "border_color": "#D3D8E0"}
    cell, blank = book.add_format(text), book.add_format(text | {"bg_color": "#FFF8DC"})
    header = book.add_format(text | {"bold": True, "bg_color": "#E5EFFC"})
    sheet.write_string(0, 0, question, book.add_format({"bold": True, "font_size": 14}))
    sheet.write_string(1, 0, instruction)
    for column, values in enumerate(frame):
        sheet.set_column(column, column, WIDTHS.get(values.name, 18))
        sheet.write_string(HEADER_ROW, column, values.name, header)
        style = blank if values.name in ("closer", "closest") else cell
        for row, value in enumerate(values, start=HEADER_ROW + 1):
            if value:
                sheet.write_string(row, column, value, style)
            else:
                sheet.write_blank(row, column, None, style)
    sheet.freeze_panes(HEADER_ROW + 1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    return sheet
