import polars as pl

from causalmeta.io.tables import read_table
from causalmeta.report.formats import html_page, latex, markdown
from causalmeta.report.methods import caveats
from causalmeta.report.run import Run
from causalmeta.report.style import Figure, panels
from causalmeta.report.tables import Table

RUN = Run("a test", True, 2, pl.DataFrame())
NASTY = r"=a|b_c & 5% <b>$\input{x}$"


def test_a_users_text_stays_text_and_simulated_data_say_so(tmp_path):
    Table(pl.DataFrame({"task": [NASTY], "auroc": [0.81234]}), "A caption.").save(tmp_path / "t", RUN)
    csv, markdown, latex = ((tmp_path / f"t.{suffix}").read_text() for suffix in ("csv", "md", "tex"))
    assert csv.splitlines()[1].startswith("'=")
    assert read_table(tmp_path / "t.csv").frame.row(0) == (NASTY, "0.8123", "simulated")
    assert r"| =a\|b_c \& 5% \<b\>\$\\input{x}\$ | 0.812 |" in markdown
    assert r"=a\textbar{}b\_c \& 5\% \textless{}b\textgreater{}\$\textbackslash{}input\{x\}\$ & 0.812" in latex
    assert all("Simulated data: a test; 2 seeds." in text for text in (markdown, latex))


def test_captions_name_short_budgets_and_targets_that_were_left_out():
    run = Run("a test", False, 2, pl.DataFrame({"task": ["A", "B", "C"], "role": "target"}))
    trials = {"task": ["A", "A", "B"], "seed": [0, 1, 0], "labels": [100, 100, 70], "budget": "100"}
    notes = caveats(run, pl.DataFrame(trials | {"learner": "logistic", "origin": "none", "repeat": 0, "cases": 9}))
    assert "training labels of B, and is cut to as few as 70" in notes and "controls: B, C." in notes


def test_a_figure_comes_with_its_numbers_and_the_same_bytes_twice(tmp_path):
    for name in ("a", "b"):
        canvas, axes = panels(1, 1)
        axes[0, 0].set_title(NASTY)
        Figure(canvas, pl.DataFrame({"x": [1]}), "A caption.").save(tmp_path / name, RUN)
    assert (tmp_path / "a.csv").read_text() == "x,data\n1,simulated\n"
    assert all((tmp_path / f"a.{end}").read_bytes() == (tmp_path / f"b.{end}").read_bytes() for end in ("pdf", "png"))


def test_cells_are_laid_out_as_they_are_given():
    rows = [["code", "<n>"], ["007", "1e3"], ["[1]", "0.10"]]
    assert "| 007 | 1e3 |" in markdown(rows, "") and "{[}1{]} & 0.10" in latex(rows, "")
    assert "<th>&lt;n&gt;</th>" in html_page(rows, "") and "<td>007</td><td>1e3</td>" in html_page(rows, "")
    assert r"\begin{tabular}{ll}" in latex(rows[:1], "")
