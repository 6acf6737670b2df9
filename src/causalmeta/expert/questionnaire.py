"""Questions on a spreadsheet, for an expert who cannot reach the machine. `read_answers` reads it back."""

from pathlib import Path

import polars as pl

from causalmeta.data.errors import InputError
from causalmeta.data.files import atomic_file
from causalmeta.data.names import fold
from causalmeta.data.outputs import check_file
from causalmeta.data.tables import write_table
from causalmeta.expert.answers import CANNOT_TELL, Answers, read_answers
from causalmeta.expert.place import pool, questions_possible
from causalmeta.expert.questions import Chooser, Question
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.space import Space

HEADER_ROW = 3
WIDTHS = {"target": 18, "first": 22, "first_description": 34, "second": 22, "second_description": 34, "closer": 24}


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


def write_questionnaire(space: Space, questions: list[Question], path: Path, expert: str, description: str) -> None:
    """A workbook with a list to pick from in each row, or a plain table, by the suffix."""
    check_questionnaire(path)
    rows = [
        {
            "target": space.target,
            "first": question.first,
            "first_description": space.description(question.first) or None,
            "second": question.second,
            "second_description": space.description(question.second) or None,
            "closer": None,
            "expert": expert or None,
        }
        for question in questions
    ]
    frame = pl.DataFrame(rows, schema=dict.fromkeys(rows[0], pl.String))
    frame = frame.select(column for column in frame if column.name == "closer" or column.is_not_null().any())
    if path.suffix.lower() != ".xlsx":
        write_table(frame, path)
        return
    with atomic_file(path) as staged:
        _write_workbook(frame, staged, f"{space.target} ({description})" if description else space.target)


def _is_unfilled(path: Path) -> bool:
    try:
        return not read_answers(path)
    except InputError:
        return False


def _write_workbook(frame: pl.DataFrame, path: Path, target: str) -> None:
    import xlsxwriter
    from xlsxwriter.utility import xl_range_abs

    with xlsxwriter.Workbook(path) as book:
        sheet, choices = book.add_worksheet("questions"), book.add_worksheet("choices")
        # The text format keeps a spreadsheet from reading a picked name as a formula, a number or a date.
        text = {"num_format": "@", "text_wrap": True, "valign": "vcenter", "border": 1, "border_color": "#D3D8E0"}
        cell, name = book.add_format(text), book.add_format(text | {"bold": True})
        header = book.add_format(text | {"bold": True, "bg_color": "#E5EFFC"})
        blank = book.add_format(text | {"bg_color": "#FFF8DC"})
        title = book.add_format({"bold": True, "font_size": 14})
        sheet.write_string(0, 0, f"In each row, which disease is closer in its causes to {target}?", title)
        sheet.write_string(1, 0, f'Pick it in the yellow cell, or "{CANNOT_TELL}". The top rows matter most.')
        for column, values in enumerate(frame):
            sheet.set_column(column, column, WIDTHS.get(values.name, 18))
            sheet.write_string(HEADER_ROW, column, values.name, header)
            style = {"first": name, "second": name, "closer": blank}.get(values.name, cell)
            for row, value in enumerate(values, start=HEADER_ROW + 1):
                if value:
                    sheet.write_string(row, column, value, style)
                else:
                    sheet.write_blank(row, column, None, style)
        closer = frame.columns.index("closer")
        for row, pair in enumerate(frame.select("first", "second").rows(), start=HEADER_ROW + 1):
            for column, choice in enumerate([*pair, CANNOT_TELL]):
                choices.write_string(row, column, choice)
            options = {"validate": "list", "source": f"=choices!{xl_range_abs(row, 0, row, 2)}"}
            sheet.data_validation(row, closer, row, closer, options)
        choices.hide()
        sheet.freeze_panes(HEADER_ROW + 1, 0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
