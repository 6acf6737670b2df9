"""The manual's first example runs as printed, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_example_of_the_commands_page_runs(cli, tmp_path, monkeypatch):
    page = (ROOT / "docs/commands.md").read_text("utf-8")
    shell, python = (re.search(rf"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("sh", "python"))
    monkeypatch.chdir(tmp_path)
    for line in shell.splitlines():
        cli(*shlex.split(line)[1:])
    names = {}
    exec(python, names)
    assert len(names["risks"]) == len((tmp_path / "risks.csv").read_text().splitlines()) - 1 == 12_500


def test_every_link_between_pages_leads_to_a_file():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
