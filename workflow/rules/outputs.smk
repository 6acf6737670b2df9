"""The figures and tables that pipeline/outputs.py lists. They read result tables alone, so redrawing never trains."""

from causalmeta.pipeline.outputs import final_outputs
from causalmeta.pipeline.paper_outputs import PAPER_TARGETS

OUTPUTS = final_outputs(PLAN)


def reported(folder, name, title, shown, *others):
    """The files of one figure or table, of which the report holds the `shown` one, with the caption."""
    stem = f"{RESULTS}/{folder}/{name}"
    entry = report(stem + shown, str(ROOT / "workflow/report/caption.rst"), title, labels={"name": name})
    return {"shown": entry, "caption": stem + ".txt", "others": [stem + suffix for suffix in others]}


def figure_files(name, title):
    return reported("figures", name, title, ".png", ".pdf", ".csv")


def table_files(name, title):
    return reported("tables", name, title, ".html", ".csv", ".md", ".tex")


def drawn(*names):
    if not set(names) <= set(OUTPUTS):
        return rules.no_paper_experiments.output
    return [file.format(name=name) for name in names for file in getattr(rules, OUTPUTS[name].kind).output]


def topic_of(wildcards):
    return OUTPUTS[wildcards.name].topic


def result_tables(wildcards):
    output = OUTPUTS[wildcards.name]
    tables = {"about": f"{output.study}/cohort0/about", **output.tables}
    return {name: f"{RESULTS}/private/{path}.parquet" for name, path in tables.items()}


rule figure:
    input:
        unless_on_record("figure"),
        unpack(result_tables),
    output:
        **figure_files("{name}", topic_of),
    log:
        RESULTS + "/logs/report/{name}.log",
    wildcard_constraints:
        name=one_of(name for name, output in OUTPUTS.items() if output.kind == "figure"),
    localrule: True
    params:
        code=lambda wildcards: code("report", OUTPUTS[wildcards.name].module),
        function=lambda wildcards: OUTPUTS[wildcards.name].function,
        tables=result_tables,
        arguments=lambda wildcards: OUTPUTS[wildcards.name].arguments,
        overlapping=lambda wildcards: STUDIES[OUTPUTS[wildcards.name].study].overlapping,
        seeds=lambda wildcards: len(STUDIES[OUTPUTS[wildcards.name].study].seeds),
    script:
        "../scripts/report.py"


use rule figure as table with:
    output:
        **table_files("{name}", topic_of),
    wildcard_constraints:
        name=one_of(name for name, output in OUTPUTS.items() if output.kind == "table"),
    input:
        unless_on_record("table"),
        unpack(result_tables),


localrules:
    table,  # `use rule` does not inherit it


rule no_paper_experiments:
    output:
        RESULTS + "/no_paper_experiments",
    localrule: True
    shell:
        "echo 'error: this needs the synthetic experiments. Add `paper_experiments: {{seeds: 2}}` to the configuration.' >&2; exit 2"


# Each output can be asked for by its name.
for target in dict.fromkeys([*OUTPUTS, *PAPER_TARGETS]):

    rule:
        name:
            target
        input:
            drawn(target),


rule paper_experiments:
    input:
        drawn(*PAPER_TARGETS, "table2", "table5"),


def audit_of(categories):
    """Called by workflow.rst, so that only a report pays for it."""
    from causalmeta.pipeline.audit import audit

    entries = [entry for groups in categories.values() for entries in groups.values() for entry in entries]
    outputs = [Path(file) for entry in entries for file in entry.job.output]
    return audit(PLAN, list(dict.fromkeys(outputs)), [job.rule.name for job in workflow.dag.needrun_jobs() if job.output])
