"""Invented GWAS files and panels."""

import struct
import zlib

import numpy as np
import polars as pl
from bed_reader import to_bed


def bgzf_blocks(data, size=65_000, level=1):
    """The blocks of a BGZF file, the last of which is the empty one that closes it."""
    for start in [*range(0, len(data), size), len(data)]:
        piece = data[start : start + size]
        packed = zlib.compress(piece, level, wbits=-15) if piece else b"\x03\x00"
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
        yield header + packed + struct.pack("<II", zlib.crc32(piece), len(piece))


def instruments(count=5, **columns):
    """An instrument table of independent A/G variants, one to a chromosome."""
    number = np.arange(1, count + 1)
    table = pl.DataFrame({"snp": [f"rs{n}" for n in number], "chr": number, "pos": 1000 * number})
    columns = {"effect_allele": "A", "other_allele": "G", "eaf": 0.3, "beta": 0.1 + number / 100, "se": 0.01} | columns
    return table.with_columns(**{name: pl.Series(v) if np.ndim(v) else pl.lit(v) for name, v in columns.items()})


def as_neale(table, cases=1_000, people=100_000):
    """Round 2, from a table of log odds."""
    maf, factor = pl.min_horizontal("eaf", 1 - pl.col("eaf")), cases / people * (1 - cases / people)
    return table.select(
        variant=pl.concat_str("chr", "pos", "other_allele", "effect_allele", separator=":"),
        minor_allele=pl.when(pl.col("eaf") < 0.5).then("effect_allele").otherwise("other_allele"),
        minor_AF=maf,
        expected_case_minor_AC=2 * cases * maf,
        low_confidence_variant=False,
        n_complete_samples=people,
        beta=pl.col("beta") * factor,
        se=pl.col("se") * factor,
    )


def as_finngen(table):
    names = {"chr": "#chrom", "snp": "rsids", "other_allele": "ref", "effect_allele": "alt", "se": "sebeta"}
    return table.rename(names | {"eaf": "af_alt"})


def write(table, path):
    text = table.write_csv(separator="\t").encode()
    path.write_bytes(b"".join(bgzf_blocks(text, 100)) if path.suffix == ".bgz" else text)
    return path


def write_panel(table, path, genotypes=None, **properties):
    if genotypes is None:
        genotypes = np.random.default_rng(0).binomial(2, table["eaf"].to_numpy(), (3_000, len(table)))
    names = {"sid": "snp", "bp_position": "pos", "allele_1": "effect_allele", "allele_2": "other_allele"}
    properties |= {name: table[column].to_list() for name, column in names.items()}
    to_bed(path, genotypes.astype(np.int8), properties | {"chromosome": table["chr"].cast(pl.String).to_list()})
    return path
