"""The simulated biobank's GWAS files and LD panel, each from other people of its world."""

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from causalmeta.cohorts.simulator.genome import draw_genotypes
from causalmeta.cohorts.simulator.world import GeneticSample, World, draw_world, genetic_sample
from causalmeta.cohorts.study.design import Design
from causalmeta.cohorts.study.diseases import Disease
from causalmeta.core.errors import InputError
from causalmeta.core.names import fold
from causalmeta.core.paths import PathLike, as_path
from causalmeta.io.files import atomic_folder

PEOPLE = 100_000
PANEL_PEOPLE = 503
MAX_GENOTYPES = 3e9
PANEL = "simulated_panel"
FILE = "simulated_{disease}.tsv.gz"


def write_genetics(design: Design, seed: int, folder: PathLike, people: int = PEOPLE) -> None:
    """A GWAS of each task and simulated code, laid out as the Neale Lab's round 2, and a PLINK panel with rsIDs."""
    world, diseases = draw_world(design, seed), [disease for disease, _ in design.diseases]
    named = {fold(disease.name) for disease in diseases}
    diseases += [Disease(name=code, codes=(code,)) for code in world.codes if fold(code) not in named]
    if people * len(world.variants) > MAX_GENOTYPES:
        most = int(MAX_GENOTYPES / len(world.variants))
        raise InputError(f"A GWAS of these diseases can simulate at most {most:,} people. Ask for fewer.")
    if unfit := [disease.name for disease in diseases if "/" in disease.name]:
        raise InputError(f"'{unfit[0]}' cannot be part of a GWAS file's name. Rename the disease.")
    with atomic_folder(folder, marker=f"{PANEL}.bed") as staged:
        _write_panel(world, staged / f"{PANEL}.bed")
        for name, table in associations(genetic_sample(world, diseases, people)).items():
            text = table.write_csv(separator="\t", float_scientific=True, float_precision=5)
            (staged / FILE.format(disease=name)).write_bytes(gzip.compress(text.encode(), mtime=0))
    # Files of diseases that were asked for earlier describe another world, and not this panel's variants.
    written = {fold(FILE.format(disease=disease.name)) for disease in diseases}
    for file in as_path(folder).glob(FILE.format(disease="*")):
        if fold(file.name) not in written:
            file.unlink()


def mr_settings(folder: PathLike, endpoints: Sequence[str] = ()) -> dict[str, Any]:
    """How the embedding method mr finds these files. `endpoints` that are no simulated disease have none."""
    absent = {name: None for name in endpoints if not as_path(folder, FILE.format(disease=name)).exists()}
    default = {"file": str(as_path(folder, FILE)), "sample": "simulated"}
    return {"panel": str(as_path(folder, PANEL)), "gwas": {"default": default, **absent}}


def associations(sample: GeneticSample) -> dict[str, pl.DataFrame]:
    """Each disease's linear regression on each variant."""
    n, genotypes = len(sample.genotypes), sample.genotypes.T
    alleles = genotypes.sum(axis=1)
    spread = alleles + 2 * np.array([np.count_nonzero(row == 2) for row in genotypes]) - alleles**2 / n
    maf = np.minimum(alleles, 2 * n - alleles) / (2 * n)
    variants = sample.variants.select(
        variant=pl.concat_str("chromosome", "position", "other_allele", "effect_allele", separator=":"),
        minor_allele=pl.when(pl.Series(alleles <= n)).then("effect_allele").otherwise("other_allele"),
    )
    tables = {}
    for name, ill in sample.diagnosed.items():
        cases, in_cases = int(ill.sum()), genotypes[:, ill].sum(axis=1)
        beta = (in_cases - alleles * cases / n) / spread
        se = np.sqrt((cases * (1 - cases / n) / spread - beta**2) / (n - 2))
        t = np.divide(beta, se, out=np.full(len(se), np.nan), where=se > 0)
        tables[name] = variants.with_columns(
            minor_AF=maf,
            expected_case_minor_AC=2 * maf * cases,
            low_confidence_variant=2 * maf * cases < 25,
            n_complete_samples=n,
            AC=alleles,
            ytx=in_cases,
            beta=beta,
            se=se,
            tstat=t,
            pval=2 * special.stdtr(n - 2, -np.abs(t)),
        )
    return tables


def _write_panel(world: World, bed: Path) -> None:
    from bed_reader import to_bed

    order = world.variants.with_row_index().sort("chromosome", "position")
    properties = {
        "iid": [f"simulated{person}" for person in range(PANEL_PEOPLE)],
        "sid": order["rsid"].to_list(),
        "chromosome": order["chromosome"].cast(pl.String).to_list(),
        "bp_position": order["position"].to_list(),
        "allele_1": order["effect_allele"].to_list(),
        "allele_2": order["other_allele"].to_list(),
    }
    genotypes = draw_genotypes(world.variants, PANEL_PEOPLE, world.seed, "panel")
    to_bed(bed, genotypes[:, order["index"].to_numpy()], properties, num_threads=1)
