"""`figure` and `table` declare a target. Both read result tables alone, so redrawing never trains."""

from functools import partial


def reported(folder, name, title, shown, *others):
    """The files of one figure or table, of which the report holds the `shown` one, with the caption."""
    stem = f"{RESULTS}/{folder}/{name}"
    entry = report(stem + shown, str(ROOT / "workflow/report/caption.rst"), title, labels={"name": name})
    return {"shown": entry, "caption": stem + ".txt", "others": [stem + suffix for suffix in others]}


def figure_files(name, title):
    return reported("figures", name, title, ".png", ".pdf", ".csv")


def table_files(name, title):
    return reported("tables", name, title, ".html", ".csv", ".md", ".tex")


def drawing(files_of, title, name, function, study, tables, **arguments):
    """`function`, a "module.function" of causalmeta.report, gets the run, then `tables` as frames and `arguments`."""
    files = files_of(name, title)
    SHARED.extend([str(files["shown"]), files["caption"], *files["others"]])
    what = {
        "function": function,
        "seeds": len(STUDIES[study].seeds),
        "arguments": arguments,
    }

    rule:
        name:
            name
        input:
            about=COHORT.format(study=study, draw=0) + "/about.parquet",
            **tables,
        output:
            **files,
        log:
            f"{RESULTS}/logs/report/{name}.log",
        localrule: True
        params:
            code=lambda wildcards: code("report", "report." + function.rpartition(".")[0]),
            what=lambda wildcards: what,
        script:
            "../scripts/report.py"


def topic(title):
    """`figure` and `table`, for one group of the report."""
    return partial(drawing, figure_files, title), partial(drawing, table_files, title)


def audit_of(categories):
    """Called by workflow.rst, so that only a report pays for it."""
    from causalmeta.pipeline.audit import audit

    entries = [entry for groups in categories.values() for entries in groups.values() for entry in entries]
    outputs = [Path(file) for entry in entries for file in entry.job.output]
    return audit(PLAN, list(dict.fromkeys(outputs)), [job.rule.name for job in workflow.dag.needrun_jobs() if job.output])
