"""From exposures' strong variants to instruments, and from there to the same variants in an outcome's file."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from causalmeta.core.errors import InputError, listing
from causalmeta.genetics.clumping import clump
from causalmeta.genetics.gwas_files import MAX_READY, Gwas, read_matching
from causalmeta.genetics.harmonise import Effect, align, frequencies_disagree
from causalmeta.genetics.panel import Panel
from causalmeta.genetics.settings import Build, Selection, Study
from causalmeta.io.tables import TableLike

log = logging.getLogger(__name__)

ENOUGH_TO_TELL = 20
FITTING_SHARE = 0.75
"""Variants that share a position only by chance, across two builds, have fitting alleles half the time."""
CHANCE_SHARE = 0.05
"""A GWAS has a variant at fewer of the genome's positions than this."""
IS_RSID = pl.col("id").str.starts_with("rs")
EACH_ID = pl.col("id").str.split(",")


@dataclass(frozen=True)
class Exposure:
    gwas: Gwas
    """Its instruments, each named in `variant`."""
    aliases: pl.DataFrame
    """`variant`, with each `id`, `chr` and `pos` that it has in the study or the panel, and their `build`."""
    strong: int
    in_panel: int | None = None
    unlike_panel: int = 0
    """Instruments whose frequency is that of the panel's other allele."""

    @property
    def why_none(self) -> str:
        if len(self.gwas.variants):
            return ""
        if len(self.gwas.rejected) and not self.strong:
            return "no instruments: every strong variant has a fault"
        cause = f"none of its {self.strong:,} strong variants is in the LD panel"
        return f"no instruments: {cause if self.strong and not self.in_panel else 'no variant passes the thresholds'}"


def ready(gwas: Gwas) -> Exposure:
    """Every variant as an instrument."""
    if len(gwas.variants) > MAX_READY:
        raise InputError(f"{gwas.name} has more than {MAX_READY:,} variants. Name an LD panel to choose instruments.")
    variants = _named(gwas.variants)
    return Exposure(
        replace(gwas, variants=variants, rejected=variants.clear()), _aliases(variants, gwas.study.build), len(variants)
    )


def choose(strong: Mapping[str, Gwas], panel: Panel, selection: Selection) -> dict[str, Exposure]:
    """Clump each exposure's strong variants."""
    everything = pl.concat([gwas.variants for gwas in strong.values()])
    known = panel.find(everything["id"].str.split(",").explode(), everything["pos"])
    exposures = {name: _clumped(gwas, known, panel, selection) for name, gwas in strong.items()}
    if len(everything) and not any(exposure.in_panel for exposure in exposures.values()):
        raise InputError(
            f"No instruments: none of the strong variants of {listing((gwas.name for gwas in strong.values()), 2)} is "
            f"in the LD panel {panel.bim}. Variants match by identifier, or by position once the study's build and "
            "panel_build are the same; check both."
        )
    return exposures


def look_up(
    exposures: Sequence[Exposure], source: TableLike, study: Study, *, of_disease: bool = False
) -> tuple[Gwas, list[pl.DataFrame]]:
    """In one pass over an outcome's file, its rows for each exposure's instruments, named in `variant`."""
    wanted = pl.concat([exposure.aliases for exposure in exposures])
    outcome = read_matching(source, study, wanted["id"], wanted["pos"], of_disease=of_disease)
    found = [_join(exposure.aliases, outcome.variants, outcome.study.build) for exposure in exposures]
    for exposure, rows in zip(exposures, found, strict=True):
        aliases, build = exposure.aliases, outcome.study.build
        by_position = build and (aliases["build"] == build).any()
        by_rsid = outcome.has_rsids and aliases.select(IS_RSID.any()).item()
        if len(aliases) and rows.is_empty() and not (by_position or by_rsid):
            raise InputError(
                f"{exposure.gwas.name} ({exposure.gwas.study.build or 'build unstated'}) and {outcome.name} "
                f"({build or 'build unstated'}) share no identifiers, and positions are compared only within one "
                "build. State each study's build, or use files and an LD panel with rsIDs."
            )
        lent = by_position and not by_rsid and exposure.gwas.study.build is None
        sought, met = len(exposure.gwas.variants), rows["variant"].n_unique()
        if lent and sought >= ENOUGH_TO_TELL and met < CHANCE_SHARE * sought:
            raise InputError(
                f"{outcome.name} ({build}) holds {met} of the {sought} instruments of {exposure.gwas.name} at the LD "
                "panel's positions, as if by chance. Check panel_build, and state each study's build."
            )
    return outcome, found


def _join(aliases: pl.DataFrame, variants: pl.DataFrame, build: Build | None) -> pl.DataFrame:
    """The rows of `variants`, which are on `build`, with the `variant` that each is an alias of."""
    # Identifiers other than rsIDs are mostly positions in disguise.
    other_build = (pl.col("build") != pl.lit(build, pl.String)).fill_null(False)
    by_id = aliases.filter(IS_RSID | ~other_build).select("variant", alias="id")
    by_id = by_id.join(variants.with_columns(alias=EACH_ID).explode("alias"), on="alias").drop("alias")
    same_build = aliases.filter(pl.col("build") == pl.lit(build, pl.String))
    by_position = same_build.select("variant", "chr", "pos").join(variants, on=["chr", "pos"])
    return pl.concat([by_id, by_position.select(by_id.columns)]).unique().sort(pl.all())


def _named(variants: pl.DataFrame) -> pl.DataFrame:
    return variants.with_columns(variant=pl.coalesce("id", pl.format("{}:{}", "chr", "pos"), pl.lit("unnamed")))


def _aliases(variants: pl.DataFrame, build: Build | None, prefix: str = "") -> pl.DataFrame:
    columns = {name: pl.col(prefix + name) for name in ("id", "chr", "pos")}
    return variants.select("variant", **columns, build=pl.lit(build, pl.String)).with_columns(EACH_ID).explode("id")


def _clumped(gwas: Gwas, known: pl.DataFrame, panel: Panel, selection: Selection) -> Exposure:
    variants = _named(gwas.variants)
    met = _join(_aliases(variants, gwas.study.build), known, selection.panel_build)
    matched = _fitting(variants, met)
    strong, in_panel = (table.n_unique(["chr", "pos", "variant"]) for table in (variants, matched))
    placed = met["variant"].n_unique()
    if ENOUGH_TO_TELL <= placed < strong / 2 and in_panel < FITTING_SHARE * placed:
        raise InputError(
            f"{gwas.name}: {placed:,} of {strong:,} strong variants meet one in {panel.bim}, and only {in_panel:,} "
            "of those with the same alleles, as if the builds differed. Check panel_build and this study's build."
        )
    common = _common(matched, panel, selection.min_maf)
    chosen = clump(common, panel, selection).with_columns(pl.col("panel_id").replace(".", None))
    if in_panel < strong / 2:
        log.warning("%s: only %d of %d strong variants are in the LD panel.", gwas.name, in_panel, strong)
    if unlike := _unlike_panel(chosen, panel):
        doubt = "Is its frequency column that of the minor allele?"
        log.warning("%s: %d of %d frequencies disagree with the LD panel's. %s", gwas.name, unlike, len(chosen), doubt)

    own, theirs = gwas.study.build, selection.panel_build
    unmoved = matched.select((pl.col("pos") == pl.col("panel_pos")).mean()).item()
    trusted = own is None or unmoved is None or (unmoved > 0.5) == (own == theirs)
    if not trusted:
        log.warning("%s: its positions contradict its build or panel_build, so only identifiers are used.", gwas.name)
    aliases = [_aliases(chosen, own if trusted else None), _aliases(chosen, theirs if trusted else None, "panel_")]
    gwas = replace(gwas, variants=chosen[variants.columns], rejected=_named(gwas.rejected))
    return Exposure(gwas, pl.concat(aliases), strong, in_panel, unlike)


def _fitting(variants: pl.DataFrame, matches: pl.DataFrame) -> pl.DataFrame:
    """The variants whose alleles fit a match in the panel. `sign` is 1 if the effect allele is the panel's first."""
    pairs = variants.join(matches.rename({name: f"panel_{name}" for name in ("id", "chr", "pos")}), on="variant")
    aligned = [
        align(Effect(first, second, None, 1.0, None, None), (effect, other), either_strand=True)
        for effect, other, first, second in pairs.select("effect_allele", "other_allele", "first", "second").rows()
    ]
    pairs = pairs.with_columns(
        fit=pl.Series([match and match[0] for match in aligned], dtype=pl.Int8),
        sign=pl.Series([match and match[1].beta for match in aligned], dtype=pl.Float64),
    )
    pairs = pairs.drop_nulls("fit").sort("fit", "place", pl.exclude("fit", "place"))
    return pairs.unique(["variant", "effect_allele", "other_allele"], keep="first", maintain_order=True)


def _common(matched: pl.DataFrame, panel: Panel, min_maf: float) -> pl.DataFrame:
    """The panel tells which variants are rare where the study gives no frequency."""
    places = matched.filter(pl.col("eaf").is_null())["place"]
    rare = places.filter(np.abs(panel.frequencies(places.to_numpy()) - 0.5) >= 0.5 - min_maf)
    return matched.filter(pl.col("eaf").is_not_null() | ~pl.col("place").is_in(rare.implode()))


def _unlike_panel(chosen: pl.DataFrame, panel: Panel) -> int:
    plain = chosen.filter(~(pl.col("first") + pl.col("second")).is_in(["AT", "TA", "CG", "GC"]))
    of_first = panel.frequencies(plain["place"].to_numpy())
    in_panel = 0.5 + plain["sign"].to_numpy() * (of_first - 0.5)
    return int(sum(map(frequencies_disagree, plain["eaf"], in_panel, strict=True)))
