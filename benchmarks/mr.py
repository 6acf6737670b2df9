"""Mendelian randomisation at full size.

python benchmarks/mr.py scan            both passes over a 13.7-million-row .tsv.bgz
python benchmarks/mr.py coverage        of the true effects, in simulated biobanks
python benchmarks/mr.py clumping DATA   against PLINK, on the two 1000 Genomes panels in DATA/genetics
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

import causalmeta as cm
from causalmeta.cohorts import biobank, biobank_gwas
from causalmeta.embeddings import mr

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from genetics.experiment import true_effects
from genetics.gwas_samples import bgzf_blocks
from genetics.plink_choice import panel_table, plink_choice

ROWS, BATCH = 13_700_000, 100_000
# A child starts with its parent's peak memory on record, so it reports its own from /proc.
MEASURED = """
import re, resource, sys
from causalmeta.genetics import gwas_files, settings
import polars as pl
path, study = sys.argv[1], settings.Study()
gwas = {}
usage, peak = resource.getrusage(resource.RUSAGE_SELF), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())
print(len(gwas.variants), "rows kept,", round(sum(usage[:2]), 1), "CPU s,", int(peak[1]) // 1024, "MB")
"""
PASSES = {
    "strong variants": "gwas_files.read_strong(path, study, settings.Selection(), of_disease=True)",
    "5,000 variants": "gwas_files.read_matching(path, study, pl.Series(['rs1']), pl.Series(range(0, 10**8, 20_000)))",
}


def write_neale(path):
    """Random results in the layout and number format of the Neale Lab's round 2."""
    rng, people, cases = np.random.default_rng(0), 361_194, 12_769
    with path.open("wb") as file:
        for batch in range(ROWS // BATCH):
            maf, z = rng.uniform(0.001, 0.5, BATCH), rng.normal(0, 1.2, BATCH)
            se = np.sqrt(cases / people**2 / (2 * maf * (1 - maf)))
            positions = pl.Series(np.sort(rng.integers(1, 10**8, BATCH)))
            table = pl.select(
                variant=pl.format("{}:{}:C:T", pl.lit(1 + batch % 22), pl.lit(positions)),
                minor_allele=pl.lit("T"),
                minor_AF=maf,
                expected_case_minor_AC=2 * maf * cases,
                low_confidence_variant=False,
                n_complete_samples=people,
                AC=2 * maf * people,
                ytx=2 * maf * cases * rng.uniform(0.9, 1.1, BATCH),
                beta=z * se,
                se=se,
                tstat=z,
                pval=special.erfc(np.abs(z) / np.sqrt(2)),
            )
            text = table.write_csv(separator="\t", float_scientific=True, float_precision=5, include_header=not batch)
            *blocks, closing = bgzf_blocks(text.encode())
            file.writelines(blocks)
        file.write(closing)


def scan(kept=None):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(kept or Path(folder, "I25.tsv.bgz"))
        if not path.exists():
            write_neale(path)
        print(f"{ROWS:,} rows, {path.stat().st_size / 1e6:.0f} MB")
        for name, call in PASSES.items():
            print(name, end=": ", flush=True)
            subprocess.run([sys.executable, "-c", MEASURED.format(call), path], check=True)


def reachable(graph, start, without=None):
    found, waiting = {start}, [start]
    while waiting:
        new = set(np.flatnonzero(graph[:, waiting.pop()]).tolist()) - found - {without}
        found |= new
        waiting += new
    return found


def coverage(worlds=5):
    design, rows = biobank.Settings(), []
    for seed in range(int(worlds)):
        world = biobank.draw_world(design, seed)
        codes = world.codes
        truth = true_effects(world, codes, 200_000)
        blocks = world.variants.with_columns(
            pl.col("disease").max().over("block"),
            variant=pl.concat_str("chromosome", "position", "other_allele", "effect_allele", separator=":"),
        )
        acts_on = dict(blocks["variant", "disease"].rows())
        with tempfile.TemporaryDirectory() as folder:
            biobank_gwas.write_genetics(design, seed, Path(folder, "gwas"))
            settings = mr.Settings(**biobank_gwas.mr_settings(Path(folder, "gwas")))
            pairs = mr.read_pairs(settings, codes, codes)
        for exposure, outcome, b, se in mr.estimate_pairs(pairs, settings, seed)[
            "exposure", "outcome", "b", "se"
        ].rows():
            x, y = codes.index(exposure), codes.index(outcome)
            origins = {acts_on[variant] for variant in pairs[exposure, outcome].kept["variant"]} - {exposure, None}
            valid = not any(y in reachable(world.graph, codes.index(origin), without=x) for origin in origins)
            rows.append((valid, y in reachable(world.graph, x), b, se, truth[y, x]))
    found = pl.DataFrame(rows, ["valid_instruments", "causal", "b", "se", "truth"], orient="row")
    error = pl.col("b") - pl.col("truth")
    summary = found.group_by("valid_instruments", "causal").agg(
        pairs=pl.len(),
        covered=(error.abs() < 1.96 * pl.col("se")).mean(),
        bias=error.mean(),
        mean_truth=pl.col("truth").mean(),
        mean_se=pl.col("se").mean(),
    )
    print(f"Simulated data: 95% intervals in {worlds} worlds", summary.sort(pl.all(), descending=True), sep="\n")


def clumping(data):
    for name in ("1kg_eur_lct", "1kg_phase1_thinned"):
        panel, same, total, chosen = Path(data, "genetics", name).absolute(), 0, 0, 0
        for seed, (r2, kb) in enumerate([(0.01, 10_000), (0.001, 10_000), (0.1, 500), (0.5, 250), (0.8, 20)]):
            table = panel_table(panel, seed)
            ours = set(cm.mr(table, table, panel=panel, clump_r2=r2, clump_kb=kb).harmonised.variants["variant"])
            with tempfile.TemporaryDirectory() as folder:
                theirs = plink_choice(panel, table, Path(folder), r2, kb)
            same, total, chosen = same + (ours == theirs), total + 1, chosen + len(theirs)
        print(f"{name}: PLINK's index variants exactly in {same} of {total} settings ({chosen:,} variants)")


if __name__ == "__main__":
    {check.__name__: check for check in (scan, coverage, clumping)}[sys.argv[1]](*sys.argv[2:])
