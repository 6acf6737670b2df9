"""Thins correlated variants to independent ones, as PLINK 1.9's --clump does."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from causalmeta.core.errors import InputError
from causalmeta.genetics.panel import Panel
from causalmeta.genetics.settings import Selection

PAIRS_AT_ONCE = 4_096


def clump(candidates: pl.DataFrame, panel: Panel, selection: Selection) -> pl.DataFrame:
    """The index variants among rows with `neg_log10_p` and the panel's `place`, `panel_chr` and `panel_pos`."""
    ranked = candidates.sort("neg_log10_p", "place", descending=[True, False]).unique("place", maintain_order=True)
    if ranked.is_empty():
        return ranked
    if selection.clump_with == "plink":
        return ranked[_by_plink(ranked, panel, selection)]
    leading = []
    for (name,), rows in ranked.with_row_index("rank").group_by("panel_chr"):
        genotypes, positions = panel.genotypes(rows["place"].to_numpy()), rows["panel_pos"].to_numpy()
        weights = np.where(panel.male & (name == "X"), 0.5, 1.0)
        free = np.ones(len(rows), bool)
        for index in range(len(rows)):
            if not free[index]:
                continue
            free[index] = False
            leading.append(rows["rank"][index])
            near = np.flatnonzero(free & (np.abs(positions - positions[index]) < selection.clump_kb * 1000))
            for start in range(0, len(near), PAIRS_AT_ONCE):
                some = near[start : start + PAIRS_AT_ONCE]
                free[some] = ~(r_squared(genotypes[index], genotypes[some], weights) > selection.clump_r2)
    return ranked[sorted(leading)]


def r_squared(index: np.ndarray, others: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """r² of one variant with others, from maximum-likelihood haplotype frequencies; NaN if either does not vary."""
    classes = ((index[:, None] == np.arange(3)) * weights[:, None]).astype(np.float32)
    table = np.stack([(others == copies).astype(np.float32) @ classes for copies in range(3)]).astype(float)
    table = table.transpose(2, 0, 1) / np.maximum(2 * table.sum(axis=(0, 2)), 1)
    # Everyone's two haplotypes are known, except for people who are heterozygous at both variants.
    n11, n12, n21, n22 = (2 * table[a, b] + table[a, 1] + table[1, b] for a in (0, 2) for b in (0, 2))
    both = table[1, 1]
    # At a stationary likelihood, their share s of haplotype 11 solves
    # s (n12 + both − s)(n21 + both − s) = (both − s)(n11 + s)(n22 + s).
    companion = np.zeros((len(both), 3, 3))
    companion[:, 1, 0] = companion[:, 2, 1] = 1
    companion[:, 0, 0] = (n12 + n21 + 3 * both - n11 - n22) / 2
    companion[:, 0, 1] = (both * (n11 + n22) - n11 * n22 - (n12 + both) * (n21 + both)) / 2
    companion[:, 0, 2] = both * n11 * n22 / 2
    share = np.clip(np.linalg.eigvals(companion).real.T, 0, both)
    f11, f12, f21, f22 = n11 + share, n12 + both - share, n21 + both - share, n22 + share
    terms = ((n11, f11), (n12, f12), (n21, f21), (n22, f22), (both, f11 * f22 + f12 * f21))
    likelihood = np.sum([count * np.log(np.maximum(frequency, 1e-300)) for count, frequency in terms], axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        r2 = (f11 * f22 - f12 * f21) ** 2 / ((f11 + f12) * (f21 + f22) * (f11 + f21) * (f12 + f22))
    return r2[likelihood.argmax(axis=0), np.arange(len(both))]


def _by_plink(ranked: pl.DataFrame, panel: Panel, selection: Selection) -> list[int]:
    """PLINK matches by name alone, so it gets an extract of the panel in which variants are named by their rank."""
    from bed_reader import to_bed

    program = shutil.which("plink1.9") or shutil.which("plink")
    if program is None:
        raise InputError(
            "clump_with: plink needs PLINK 1.9 (Debian's plink1.9). Install it, or use clump_with: native."
        )
    rows = ranked.with_row_index("rank").sort("panel_chr", "panel_pos")
    properties = {
        "sid": rows["rank"].cast(pl.String).to_list(),
        "chromosome": rows["panel_chr"].to_list(),
        "bp_position": rows["panel_pos"].to_list(),
        "sex": np.where(panel.male, 1, 2).tolist(),
    }
    with tempfile.TemporaryDirectory() as folder:
        to_bed(Path(folder, "panel.bed"), panel.genotypes(rows["place"].to_numpy()).T, properties, num_threads=1)
        order = rows.select(SNP="rank", P=(pl.col("rank") + 1) / (len(rows) + 1))
        order.write_csv(Path(folder, "order"), separator=" ")
        options = f"--bfile panel --clump order --clump-p1 1 --clump-p2 1 --clump-r2 {selection.clump_r2}"
        options += f" --clump-kb {selection.clump_kb} --allow-extra-chr --threads 1 --memory 1000"
        done = subprocess.run([program, *options.split()], cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise InputError(f"PLINK could not clump against {panel.bed}: {done.stderr.strip()}")
        lines = Path(folder, "plink.clumped").read_text().splitlines()[1:]
    return sorted(int(line.split()[2]) for line in lines if line.strip())
