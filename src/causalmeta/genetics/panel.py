"""The LD reference panel, in PLINK's binary files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from causalmeta.core.errors import InputError
from causalmeta.genetics.variant_tables import chromosome, identifier
from causalmeta.io.tables import reading
from causalmeta.io.text_files import read_text

BED_MARK = b"\x6c\x1b\x01"


def panel_files(name: Path) -> list[Path]:
    """The .bed, .bim and .fam files."""
    stem = name.with_suffix("") if name.suffix in (".bed", ".bim", ".fam") else name
    return [Path(f"{stem}{suffix}") for suffix in (".bed", ".bim", ".fam")]


@dataclass(frozen=True)
class Panel:
    bed: Path
    bim: Path
    people: int
    size: int
    """How many variants it holds."""
    founders: np.ndarray
    """Row numbers of the people without a parent on record. Only they count towards LD."""
    male: np.ndarray
    """(founders,)"""

    @classmethod
    def open(cls, name: Path) -> Self:
        bed, bim, fam = panel_files(name)
        if missing := [path for path in (bed, bim, fam) if not path.is_file()]:
            raise InputError(f"{missing[0]} is not a file. The LD panel needs PLINK's .bed, .bim and .fam files.")
        people = [line.split() for line in read_text(fam).splitlines() if line.strip()]
        if not people or any(len(person) < 5 for person in people):
            raise InputError(f"{fam} is not a PLINK .fam file. Write the panel again with plink --make-bed.")
        with reading(bim):
            size = _variants(bim).select(pl.len()).collect().item()
        with bed.open("rb") as file:
            if file.read(3) != BED_MARK or bed.stat().st_size != 3 + size * -(-len(people) // 4):
                raise InputError(f"{bed} is cut short, or does not match its .bim and .fam. Download all three again.")
        founders = np.flatnonzero([person[2:4] == ["0", "0"] for person in people])
        if not len(founders):
            raise InputError(f"{fam}: everyone has a parent on record. LD needs unrelated people.")
        return cls(bed, bim, len(people), size, founders, np.array([person[4] == "1" for person in people])[founders])

    def find(self, ids: pl.Series, positions: pl.Series) -> pl.DataFrame:
        """The variants with one of these identifiers or positions; `place` is their number in the panel."""
        wanted = pl.col("id").is_in(ids.drop_nulls().implode()) | pl.col("pos").is_in(positions.drop_nulls().implode())
        with reading(self.bim):
            return _variants(self.bim).filter(wanted).with_columns(chromosome(pl.col("chr"))).collect()

    def genotypes(self, places: np.ndarray) -> np.ndarray:
        """(variants, founders) copies of each variant's first allele; negative where missing."""
        from bed_reader import open_bed

        with open_bed(self.bed, iid_count=self.people, sid_count=self.size, num_threads=1) as bed:
            return bed.read((self.founders, places.astype(np.intp)), dtype="int8").T

    def frequencies(self, places: np.ndarray) -> np.ndarray:
        """Of each variant's first allele; one half if nobody has a genotype."""
        return np.ma.masked_less(self.genotypes(places), 0).mean(axis=1).filled(1.0) / 2


def _variants(bim: Path) -> pl.LazyFrame:
    with bim.open("rb") as file:
        separator = "\t" if b"\t" in file.readline() else " "
    schema = dict.fromkeys(["chr", "id", "cm", "pos", "first", "second"], pl.String) | {"pos": pl.Int64}
    return (
        pl.scan_csv(bim, separator=separator, has_header=False, schema=schema, quote_char=None, glob=False)
        .drop_nulls("chr")
        .with_row_index("place")
        .select("place", "chr", identifier(pl.col("id")), "pos", pl.col("first", "second").str.to_uppercase())
    )
