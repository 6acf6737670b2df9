"""Rows of text as Markdown, LaTeX and HTML. The first row is the header, and every cell stays text."""

import re
from html import escape

LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "−": "$-$"},
    **{"±": r"$\pm$", "×": r"$\times$", "≤": r"$\leq$", "≥": r"$\geq$", "²": "$^2$", "µ": r"$\mu$", "μ": r"$\mu$"},
    **{"α": r"$\alpha$", "γ": r"$\gamma$", "ε": r"$\varepsilon$", "σ": r"$\sigma$", "τ": r"$\tau$", "χ": r"$\chi$"},
}
CELL_STYLE = "padding:0.2em 0.7em;text-align:left;border-bottom:1px solid #ddd"


def markdown(rows: list[list[str]], caption: str) -> str:
    def plain(text: str) -> str:
        # An underscore inside a word is no emphasis, and most names here have one.
        return re.sub(r"[\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    lines = ["| " + " | ".join(map(plain, row)) + " |" for row in rows]
    return "\n".join([plain(caption), "", lines[0], "|" + " --- |" * len(rows[0]), *lines[1:], ""])


def latex(rows: list[list[str]], caption: str) -> str:
    """Needs the booktabs package."""
    escapes = str.maketrans(LATEX)
    lines = [" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows]
    head = [
        r"\begin{table}",
        rf"\caption{{{caption.translate(escapes)}}}",
        rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}",
    ]
    body = [r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule"]
    return "\n".join([*head, *body, r"\end{tabular}", r"\end{table}", ""])


def html_table(rows: list[list[str]]) -> str:
    def line(row: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"

    style = f"<style>.data {{border-collapse:collapse}} .data th, .data td {{{CELL_STYLE}}}</style>"
    return "\n".join(
        [style, '<table class="data">', line(rows[0], "th"), *(line(row, "td") for row in rows[1:]), "</table>"]
    )


def html_page(rows: list[list[str]], caption: str) -> str:
    head = '<!doctype html>\n<meta charset="utf-8">\n<body style="font:14px sans-serif">'
    return "\n".join([head, f"<p>{escape(caption)}</p>", html_table(rows), "</body>", ""])
