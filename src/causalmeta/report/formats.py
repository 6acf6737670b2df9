"""Rows of text as Markdown, LaTeX and HTML. The first row is the header, and every cell stays text."""

import re
from html import escape

from tabulate import tabulate

LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "−": "$-$"},
    **{"±": r"$\pm$", "×": r"$\times$", "≤": r"$\leq$", "≥": r"$\geq$", "²": "$^2$", "µ": r"$\mu$", "μ": r"$\mu$"},
    **{"α": r"$\alpha$", "γ": r"$\gamma$", "ε": r"$\varepsilon$", "σ": r"$\sigma$", "τ": r"$\tau$", "χ": r"$\chi$"},
}
CELL_STYLE = "padding:0.2em 0.7em;text-align:left;border-bottom:1px solid #ddd"


def _laid_out(rows: list[list[str]], style: str) -> str:
    body = rows[1:] or [[""] * len(rows[0])]  # without a row, LaTeX would get no columns
    return tabulate(body, rows[0], style, stralign=None, disable_numparse=True)


def markdown(rows: list[list[str]], caption: str) -> str:
    def plain(text: str) -> str:
        # An underscore inside a word is no emphasis, and most names here have one.
        return re.sub(r"[\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    return f"{plain(caption)}\n\n{_laid_out([list(map(plain, row)) for row in rows], 'pipe')}\n"


def latex(rows: list[list[str]], caption: str) -> str:
    """tabulate's own escapes leave out | and Greek letters, and the [ and * that a line break would swallow."""
    escapes = str.maketrans(LATEX)
    table = _laid_out([[cell.translate(escapes) for cell in row] for row in rows], "latex_raw")
    return f"\\begin{{table}}\n\\caption{{{caption.translate(escapes)}}}\n{table}\n\\end{{table}}\n"


def html_table(rows: list[list[str]]) -> str:
    style = f"<style>.data table {{border-collapse:collapse}} .data th, .data td {{{CELL_STYLE}}}</style>"
    return f"{style}\n<div class='data'>{_laid_out(rows, 'html')}</div>"


def html_page(rows: list[list[str]], caption: str) -> str:
    head = '<!doctype html>\n<meta charset="utf-8">\n<body style="font:14px sans-serif">'
    return "\n".join([head, f"<p>{escape(caption)}</p>", html_table(rows), "</body>", ""])
