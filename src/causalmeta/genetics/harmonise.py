"""Puts an outcome's effects on the exposure's effect alleles, with a reason for every variant that is dropped."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from causalmeta.genetics.faults import CONFLICT

AMBIGUOUS_WITHIN = 0.08
"""Frequencies nearer than this to one half cannot tell strands apart."""
FREQUENCY_GAP = 0.2
OTHER_VARIANT_GAP = 0.4
"""Frequencies so far apart are not of one variant in one population, whichever allele they describe."""
REVERSED_SHARE = 0.8
SAME_PLACE = 50
"""In bases: programs anchor insertions and deletions differently."""
DISTRUST_SHARE = 0.2
"""When this share of the comparable frequencies disagrees, one study's column does not describe its effect allele."""

ABSENT = "absent from the outcome"
INCOMPLETE = "beta or standard error missing"
MISMATCH = "alleles differ"
ELSEWHERE = "the studies place it differently"
REVERSED = "nearly all frequencies are opposite, as if one study's allele columns were swapped"
WEAKER_ALLELE = "a stronger allele of this variant is used"
FREQUENCIES = "frequencies disagree"
PALINDROME = "palindromic"
AMBIGUOUS = "palindromic, with a frequency missing or near one half"
DISTRUSTED = "palindromic, and the studies' frequencies disagree elsewhere"
ONE_ALLELE = "one allele given, and frequencies do not confirm it"

COMPLEMENTS = str.maketrans("ACGT", "TGCA")
SCHEMA = {
    **dict.fromkeys(["variant", "effect_allele", "other_allele"], pl.String),
    **{f"{field}_{study}": pl.Float64 for study in ("exposure", "outcome") for field in ("eaf", "beta", "se", "n")},
    "dropped": pl.String,
}


class Effect(NamedTuple):
    effect_allele: str | None
    other_allele: str | None
    eaf: float | None
    beta: float | None
    se: float | None
    n: float | None
    fault: str | None = None
    chr: str | None = None
    pos: int | None = None

    def mirrored(self) -> Effect:
        """The same finding, told of the other allele."""
        eaf = None if self.eaf is None else 1 - self.eaf
        beta = None if self.beta is None else -self.beta
        return self._replace(effect_allele=self.other_allele, other_allele=self.effect_allele, eaf=eaf, beta=beta)


@dataclass(frozen=True)
class Pair:
    variant: str
    exposure: Effect
    outcome: Effect | None
    dropped: str | None = None


def harmonise(exposure: pl.DataFrame, outcome: pl.DataFrame, action: int = 2) -> pl.DataFrame:
    """One row per distinct exposure row, joined on `variant`. `dropped` is null for the instruments to use."""
    candidates = _by_variant(outcome)
    pairs = []
    for variant, rows in _by_variant(exposure).items():
        pairs += _once([_pair(variant, row, candidates.get(variant, []), action) for row in rows])
    pairs = _without_misplaced(pairs)
    compared = [pair for pair in pairs if _frequencies_tell(pair)]
    disagreeing = sum(pair.dropped == FREQUENCIES for pair in compared)
    if action == 2 and disagreeing >= max(2, DISTRUST_SHARE * len(compared)):
        pairs = [replace(p, dropped=DISTRUSTED) if not p.dropped and _palindromic(p.exposure) else p for p in pairs]
    opposite = sum(_side(pair.exposure.eaf) != _side(pair.outcome and pair.outcome.eaf) for pair in compared)
    if opposite >= max(3, REVERSED_SHARE * len(compared)):
        pairs = [replace(pair, dropped=pair.dropped or REVERSED) for pair in pairs]
    table = [(p.variant, *p.exposure[:6], *(p.outcome or (None,) * 6)[2:6], p.dropped) for p in pairs]
    return pl.DataFrame(table, schema=SCHEMA, orient="row")


def other_strand(allele: str | None) -> str | None:
    return allele and allele.translate(COMPLEMENTS)[::-1]


def align(row: Effect, alleles: tuple[str | None, str | None], either_strand: bool) -> tuple[int, Effect] | None:
    """`row` told of the first of `alleles`, with a rank that is lowest for the plainest match; None if none fits."""
    own = _spelled_out(row[:2], alleles)
    alleles = _spelled_out(alleles, own)
    if own[0] is None or alleles[0] is None:
        return None
    one_allele = None in (own[1], alleles[1])
    strands = [own, (other_strand(own[0]), other_strand(own[1]))] if either_strand and not one_allele else [own]
    for flipped, (first, second) in enumerate(strands):
        if first == alleles[0] and (one_allele or second == alleles[1]):
            return 2 * flipped, row
        if (first == alleles[1] and second in (alleles[0], None)) or (second == alleles[0] and alleles[1] is None):
            # An insertion and a deletion at one place can be different variants, so there the order matters.
            return 2 * flipped + (len(first or "") > 1 or len(second or "") > 1), row.mirrored()
    return None


def _by_variant(study: pl.DataFrame) -> dict[str, list[Effect]]:
    rows = defaultdict(list)
    for variant, *fields in study.select("variant", *Effect._fields).iter_rows():
        rows[variant].append(Effect(*fields))
    return {variant: _distinct(effects) for variant, effects in rows.items()}


def _distinct(effects: list[Effect]) -> list[Effect]:
    def finding(effect: Effect) -> tuple[object, ...]:
        effect = effect.mirrored() if (effect.effect_allele or "") > (effect.other_allele or "~") else effect
        return effect.effect_allele, effect.other_allele, effect.beta, effect.se

    return list({finding(effect): effect for effect in sorted(effects, key=str)}.values()) if effects[1:] else effects


def _pair(variant: str, exposure: Effect, candidates: list[Effect], action: int) -> Pair:
    if exposure.fault:
        return Pair(variant, exposure, None, f"{exposure.fault} in the exposure")
    if not candidates:
        return Pair(variant, exposure, None, ABSENT)
    matches = [match for row in candidates if (match := align(row, exposure[:2], either_strand=action > 1))]
    if not matches:
        return Pair(variant, exposure, None, MISMATCH)
    matches = [match for match in matches if match[1].beta is not None and not match[1].fault] or matches
    outcome, *rivals = (row for rank, row in matches if rank == min(rank for rank, _ in matches))
    if rivals:
        return Pair(variant, exposure, None, CONFLICT)
    pair = Pair(variant, exposure, outcome)
    one_allele = None in (*exposure[:2], *outcome[:2])
    sides = _side(exposure.eaf) * _side(outcome.eaf)
    if None in (exposure.beta, exposure.se, outcome.beta, outcome.se):
        return replace(pair, dropped=INCOMPLETE)
    if outcome.fault:
        return replace(pair, dropped=f"{outcome.fault} in the outcome")
    if _palindromic(exposure) or _palindromic(outcome):
        if action == 3 or one_allele:
            return replace(pair, dropped=PALINDROME)
        if action == 2 and not sides:
            return replace(pair, dropped=AMBIGUOUS)
        return replace(pair, outcome=outcome.mirrored()) if action == 2 and sides < 0 else pair
    if one_allele:
        return replace(pair, dropped=ONE_ALLELE) if action > 1 and sides <= 0 else pair
    return replace(pair, dropped=FREQUENCIES) if frequencies_disagree(exposure.eaf, outcome.eaf) else pair


def frequencies_disagree(first: float | None, second: float | None) -> bool:
    """Whether the two look like the frequencies of different alleles."""
    if first is None or second is None:
        return False
    return abs(first - second) > (FREQUENCY_GAP if _side(first) * _side(second) < 0 else OTHER_VARIANT_GAP)


def _without_misplaced(pairs: list[Pair]) -> list[Pair]:
    """Chromosomes, and positions, count only where most agree: builds and ways of naming differ."""

    def apart(pair: Pair) -> tuple[float, float]:
        ours, theirs = pair.exposure, pair.outcome or Effect(*(None,) * 6)
        chromosomes = float(ours.chr != theirs.chr) if ours.chr and theirs.chr else np.nan
        return chromosomes, float(abs(ours.pos - theirs.pos) > SAME_PLACE) if ours.pos and theirs.pos else np.nan

    differ = np.array(list(map(apart, pairs))).reshape(-1, 2)
    misplaced = ((differ == 1) & ((differ == 0).sum(axis=0) > 2 * (differ == 1).sum(axis=0))).any(axis=1)
    return [
        replace(pair, dropped=pair.dropped or ELSEWHERE) if wrong else pair
        for pair, wrong in zip(pairs, misplaced, strict=True)
    ]


def _frequencies_tell(pair: Pair) -> bool:
    if pair.outcome is None or _palindromic(pair.exposure):
        return False
    return bool(_side(pair.exposure.eaf) and _side(pair.outcome.eaf))


def _once(pairs: list[Pair]) -> list[Pair]:
    """One variant is one instrument, however many rows the exposure has for it."""
    kept = [pair for pair in pairs if not pair.dropped]
    if len(kept) < 2:
        return pairs
    if len({frozenset(pair.exposure[:2]) for pair in kept}) < len(kept):
        return [replace(pair, dropped=pair.dropped or CONFLICT) for pair in pairs]
    best = max(kept, key=lambda pair: abs(pair.exposure.beta or 0) / (pair.exposure.se or 1))
    return [pair if pair is best else replace(pair, dropped=pair.dropped or WEAKER_ALLELE) for pair in pairs]


def _spelled_out(
    alleles: tuple[str | None, str | None], model: tuple[str | None, str | None]
) -> tuple[str | None, str | None]:
    """I and D as the other study's longer and shorter sequence."""
    if set(alleles) != {"I", "D"} or not model[0] or not model[1] or len(model[0]) == len(model[1]):
        return alleles
    deletion, insertion = sorted((model[0], model[1]), key=len)
    return (insertion, deletion) if alleles[0] == "I" else (deletion, insertion)


def _palindromic(effect: Effect) -> bool:
    return effect.other_allele is not None and other_strand(effect.effect_allele) == effect.other_allele


def _side(frequency: float | None) -> int:
    """-1 or 1 for a frequency clearly below or above one half, else 0."""
    if frequency is None or round(abs(frequency - 0.5), 12) < AMBIGUOUS_WITHIN:
        return 0
    return 1 if frequency > 0.5 else -1
