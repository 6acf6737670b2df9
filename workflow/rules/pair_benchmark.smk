"""The targets `pair_benchmark` and `pair_calibration`. Neither is part of `all`."""

from causalmeta.io.files import checksum
from causalmeta.core.settings import parse_settings
from causalmeta.discovery.pair.settings import OWN_SETS, SHIPPED, BenchmarkSettings, supplied_sets

with refusing():
    PAIR_SETTINGS = parse_settings(BenchmarkSettings, PLAN.config.pair_benchmark, "pair_benchmark")
    PAIR_SETS = supplied_sets(PAIR_SETTINGS.sets)

PAIR_SCORES = RESULTS + "/private/pair_benchmark/scores/{pair_set}.parquet"
PAIR_TABLES = ("pair_benchmark", "pair_errors")


rule pair_scores:
    input:
        unpack(lambda wildcards: PAIR_SETS.get(wildcards.pair_set, {})),
    output:
        PAIR_SCORES,
    log:
        log_of(PAIR_SCORES),
    benchmark:
        timing_of(PAIR_SCORES)
    params:
        settings=lambda wildcards: PAIR_SETTINGS.model_dump(include={"seed", *OWN_SETS.get(wildcards.pair_set, ())}),
        code=lambda wildcards: code("pair_scores"),
        calibration=lambda wildcards: checksum(SHIPPED / "manifest.json"),
    resources:
        mem_mb=memory(20),
        runtime=minutes(120),
    script:
        "../scripts/pair_scores.py"


rule pair_table:
    input:
        expand(PAIR_SCORES, pair_set=[*PAIR_SETS, *OWN_SETS]),
    output:
        **table_files("{name}", "Causal discovery"),
    log:
        RESULTS + "/logs/report/{name}.log",
    wildcard_constraints:
        name=one_of(PAIR_TABLES),
    localrule: True
    params:
        code=lambda wildcards: code("pair_table"),
    script:
        "../scripts/pair_table.py"


rule pair_benchmark:
    input:
        expand(rules.pair_table.output.shown, name=PAIR_TABLES),


rule pair_calibration:
    """Fitted on the supplied sets, or on the simulated ones if there are none."""
    input:
        expand(PAIR_SCORES, pair_set=PAIR_SETS or OWN_SETS),
    output:
        directory(RESULTS + "/pair_calibration"),
    log:
        RESULTS + "/logs/pair_benchmark/calibration.log",
    params:
        code=lambda wildcards: code("pair_calibration"),
    resources:
        mem_mb=memory(10, least=2000),
        runtime=minutes(20),
    script:
        "../scripts/pair_calibration.py"
