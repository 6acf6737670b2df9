"""The manual's commands run as printed, and its links lead somewhere.

Each page's `sh` and `python` blocks run in order in an empty folder. Whole runs, which start `./run snakemake`, are too
long for that, and are planned with --dry-run.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(sh|python)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)
STAND_IN = f"""#!/bin/sh
[ "$2" != --report ] || exit 0  # it needs a whole run first; the page on auditing makes a small one
[ "$1" != snakemake ] || {{ shift; exec causalmeta run "$@" --dry-run --quiet; }}
[ "$1" != pytest ] || exec "$@" --collect-only --quiet '{__file__}'
exec "$@"
"""


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_a_pages_commands_run(page, tmp_path, monkeypatch, request):
    if page.stem == "tutorial":
        shutil.copytree(request.getfixturevalue("shared_data") / "nafld", tmp_path / "nafld")
        (tmp_path / "nafld").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / "config").symlink_to(ROOT / "config")
    (tmp_path / "run").write_text(STAND_IN)
    (tmp_path / "run").chmod(0o755)
    for language, file, code in BLOCK.findall(page.read_text("utf-8")):
        if file:  # to be added to the package
            monkeypatch.setenv("PYTHONPATH", str(shutil.copytree(ROOT / "src", tmp_path / "src")))
            (tmp_path / file).write_text(code, "utf-8")
            continue
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, code + done.stderr[-3000:]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_between_pages_leads_to_a_file_and_a_heading():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text("utf-8"))]
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append((page.name, link))
    assert links and broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []
