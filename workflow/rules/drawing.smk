"""`figure` and `table` declare a target. Both read result tables alone, so redrawing never trains."""


def drawing(name, files, function, study, tables, arguments):
    """`function`, a "module.function" of causalmeta.report, gets the run, then `tables` as frames and `arguments`."""
    SHARED.extend(files)
    what = {
        "function": function,
        "code": code("report", "report." + function.rpartition(".")[0]),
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
            files,
        log:
            f"{RESULTS}/logs/report/{name}.log",
        localrule: True
        params:
            what=lambda wildcards: what,
        resources:
            mem_mb=1000,
            runtime=5,
        script:
            "../scripts/report.py"


def figure(name, function, study, tables, **arguments):
    files = multiext(f"{RESULTS}/figures/{name}", ".pdf", ".png", ".csv", ".txt")
    drawing(name, files, function, study, tables, arguments)


def table(name, function, study, tables, **arguments):
    drawing(name, multiext(f"{RESULTS}/tables/{name}", ".csv", ".md", ".tex"), function, study, tables, arguments)
