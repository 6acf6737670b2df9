"""PLINK's own clumping of a whole panel, by real identifiers and p-values."""

import subprocess

import numpy as np
import polars as pl


def panel_table(panel, seed):
    """The panel's variants with random p-values, which are rounded so that some tie."""
    columns = ["chr", "snp", "cm", "pos", "effect_allele", "other_allele"]
    table = pl.read_csv(f"{panel}.bim", separator="\t", has_header=False, new_columns=columns)
    p = 10 ** -np.random.default_rng(seed).uniform(4, 9, len(table)).round(2)
    return table.with_columns(p=p, beta=1.0, se=0.1, eaf=0.5)  # so that rare variants are clumped too


def plink_choice(panel, table, folder, r2, kb):
    table.select(SNP="snp", P="p").write_csv(folder / "p.txt", separator=" ")
    options = f"--clump p.txt --clump-p1 1e-5 --clump-r2 {r2} --clump-kb {kb} --memory 500 --threads 1"
    subprocess.run(["plink1.9", "--bfile", panel, *options.split()], cwd=folder, check=True, capture_output=True)
    return {line.split()[2] for line in (folder / "plink.clumped").read_text().splitlines()[1:] if line}
