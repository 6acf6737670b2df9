"""The audit on the first page of `snakemake --report`. It is read from the jobs' records, as the report is made."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import yaml

from causalmeta.pipeline.lineage import Traced, lineage
from causalmeta.pipeline.plan import Plan
from causalmeta.pipeline.provenance import Record
from causalmeta.report.formats import html_table


def audit(plan: Plan, outputs: Sequence[Path], waiting: Iterable[str]) -> str:
    """HTML. `waiting` names the rules that a run would now redo."""
    files = lineage(outputs)
    records = list({id(file.made_by): file.made_by for file in files if file.made_by}.values())
    settings = yaml.safe_dump(plan.config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)
    return "".join(
        [
            _verdict(files, sorted(set(waiting))),
            _section("Code version", html_table([["Version", "Jobs"], *_counted(record.code for record in records)])),
            _section("Input checksums", html_table([["File", "SHA-256"], *_inputs(files, plan.results)])),
            _section("Package versions", html_table([["Package", "Version"], *_packages(records)])),
            _section("Settings", f"<pre>{escape(settings)}</pre>"),
        ]
    )


def _verdict(files: Sequence[Traced], waiting: Sequence[str]) -> str:
    faults = [f"{file.path}: {file.status}" for file in files if file.status != "ok"]
    if waiting:
        faults.insert(0, f"The settings, code or inputs have changed since these rules ran: {', '.join(waiting)}")
    if not faults:
        return (
            f"<p><b>Verified.</b> All {len(files):,} files behind this report match their recorded checksums, and "
            "every result is up to date with the settings below.</p>"
        )
    items = "".join(f"<li>{escape(fault)}</li>" for fault in faults)
    remedy = "Run the workflow again, with --forcerun FILE for any result that is changed or missing."
    return f'<p style="color:#b91c1c"><b>Not verified.</b> {remedy}</p><ul>{items}</ul>'


def _inputs(files: Sequence[Traced], results: Path) -> list[list[str]]:
    """What came from outside the results, and the cohorts, since simulated ones come from no file."""
    return [
        [file.path, file.sha256]
        for file in sorted(files, key=lambda file: file.path)
        if not Path(file.path).is_relative_to(results) or (file.made_by and Path(file.path).name == "people")
    ]


def _packages(records: Sequence[Record]) -> list[list[str]]:
    versions = defaultdict(set)
    for record in records:
        for package, version in record.packages.items():
            versions[package].add(version)
    return [[package, ", ".join(sorted(found))] for package, found in sorted(versions.items())]


def _counted(values: Iterable[str]) -> list[list[str]]:
    return [[value, str(count)] for value, count in Counter(values).items()]


def _section(title: str, body: str) -> str:
    return f"<details><summary><b>{title}</b></summary>{body}</details>"
