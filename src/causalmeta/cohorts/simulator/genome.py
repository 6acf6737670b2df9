"""Variants in independent blocks of linkage disequilibrium, each with at most one causal variant."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from causalmeta.cohorts.simulator.mechanisms import Mechanism
from causalmeta.core.randomness import stream

BLOCKS_PER_DISEASE = 12
NULL_BLOCKS = 40
CORRELATIONS = (0.5, 0.9, 1.0, 0.8, 0.4)
"""Of each variant of a block with its lead, which stands in the middle."""
LEAD = CORRELATIONS.index(1.0)
BLOCK_SPACING = 11_000_000
"""Beyond the usual clumping window of 10 Mb."""
VARIANT_SPACING = 20_000
CHROMOSOMES = 22
COLUMNS = "rsid chromosome position effect_allele other_allele frequency block disease effect"


def draw_variants(mechanisms: Mapping[str, Mechanism], seed: int) -> pl.DataFrame:
    """A row per variant, block by block. `effect` is the log hazard ratio of `disease` per effect allele."""
    owners = [""] * NULL_BLOCKS + [code for code in mechanisms for _ in range(BLOCKS_PER_DISEASE)]
    rows: list[tuple[object, ...]] = []
    for block, code in enumerate(owners):
        rng = stream(seed, "block", block)
        frequency = round(rng.uniform(0.2, 0.8), 3)
        # Rarer diseases get stronger variants, so that a GWAS of modest size finds instruments for all.
        strength = float(np.clip(0.075 * mechanisms[code].share ** -0.3, 0.16, 0.38)) if code else 0.0
        effect = round(strength * rng.uniform(0.8, 1.2) * rng.choice([-1, 1]), 3)
        stretch, chromosome = divmod(block, CHROMOSOMES)
        for place in range(len(CORRELATIONS)):
            alleles = rng.choice(list("ACGT"), 2, replace=False)
            position = 10_000_000 + stretch * BLOCK_SPACING + place * VARIANT_SPACING
            causal = (code, effect) if code and place == LEAD else (None, 0.0)
            rsid = f"rs{900_000_001 + len(rows)}"
            rows.append((rsid, chromosome + 1, position, *alleles.tolist(), frequency, block, *causal))
    return pl.DataFrame(rows, COLUMNS.split(), orient="row", infer_schema_length=None)


def lead_haplotypes(block: int, frequency: float, people: int, seed: int, sample: str) -> np.ndarray:
    """(2, people) booleans."""
    return stream(seed, sample, "lead", block).random((2, people), np.float32) < frequency


def genetic_risk(variants: pl.DataFrame, code: str, people: int, seed: int, sample: str) -> np.ndarray:
    """The centred log hazard that a disease's variants add."""
    risk = np.zeros(people, np.float32)
    for block, frequency, effect in variants.filter(disease=code).select("block", "frequency", "effect").rows():
        risk += effect * (lead_haplotypes(block, frequency, people, seed, sample).sum(0, np.float32) - 2 * frequency)
    return risk


def draw_genotypes(variants: pl.DataFrame, people: int, seed: int, sample: str) -> np.ndarray:
    """(people, variants) int8 counts of the effect allele: the same people whose `genetic_risk` was drawn."""
    genotypes = np.empty((len(variants), people), np.int8)
    for block, frequency in enumerate(variants["frequency"][LEAD :: len(CORRELATIONS)]):
        lead = lead_haplotypes(block, frequency, people, seed, sample)
        rng = stream(seed, sample, "neighbours", block)
        for place, correlation in enumerate(CORRELATIONS):
            # Copy the lead's allele with this chance, or else draw one afresh.
            chance = np.float32((1 - correlation) * frequency) + np.float32(correlation) * lead
            genotypes[block * len(CORRELATIONS) + place] = (rng.random(lead.shape, np.float32) < chance).sum(0)
    return genotypes.T
