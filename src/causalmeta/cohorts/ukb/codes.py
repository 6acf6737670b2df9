"""From the codes of each record source to ICD-10 and BNF paragraphs.

A translator takes distinct cells and gives (`raw`, `code`) rows: none for a cell that has no code, and several for
one that stands for several.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from causalmeta.cohorts.study.code_lists import CATEGORY, RANGE, codes_in_range
from causalmeta.cohorts.study.diseases import Disease
from causalmeta.cohorts.ukb import icd9
from causalmeta.cohorts.ukb.folder import SHEETS
from causalmeta.io.tables import read_table

Translator = Callable[[pl.Series], pl.DataFrame]

RAW, CODE = pl.col("raw"), pl.col("code")
DEFINITE_V2_MAPS = ["1", "3", "5", "7", "8", "15"]
"""Values of icd10_code_def that name codes, not ranges or alternatives."""
LAST_BNF_CHAPTER = "23"
READ_LENGTH = 5


def icd10_of(text: pl.Expr) -> pl.Expr:
    """From E119, E11.9, I10X, E102D or a label that starts with one. Null for a range."""
    code = text.str.to_uppercase().str.extract(r"^([A-Z]\d\d(?:\.?\d\d?)?)(?:\.?X\d?)?[DA†*]?(?:\s|$)")
    return code.str.replace(".", "", literal=True)


def bnf_of(text: pl.Expr) -> pl.Expr:
    """Chapter, section and paragraph, which alone are comparable between providers."""
    digits = text.str.replace_all(".", "", literal=True).str.extract(r"^((?:\d\d){1,3})(?:$|[0-9A-Za-z]{2})")
    real = digits.str.head(2).is_between(pl.lit("01"), pl.lit(LAST_BNF_CHAPTER))
    return pl.when(real).then("BNF:" + digits.str.pad_end(6, "0"))


def read_code_of(text: pl.Expr) -> pl.Expr:
    """Five characters, in their own letter case."""
    return text.str.head(READ_LENGTH).str.pad_end(READ_LENGTH, ".")


def icd10(cells: pl.Series) -> pl.DataFrame:
    return cells.to_frame("raw").with_columns(code=icd10_of(RAW)).drop_nulls()


def bnf(cells: pl.Series) -> pl.DataFrame:
    return cells.to_frame("raw").with_columns(code=bnf_of(RAW)).drop_nulls()


@dataclass
class CodeMaps:
    """The user's copy of the code-mapping workbook. A sheet is read when first needed."""

    sheets: Mapping[str, tuple[Path, str | None]]
    diseases: Sequence[Disease] = ()
    _maps: dict[str, pl.DataFrame] = field(default_factory=dict)

    def read_codes(self, sheet: str) -> Translator:
        return lambda cells: self._look_up(sheet, cells, read_code_of(RAW))

    def icd9(self, cells: pl.Series) -> pl.DataFrame:
        """By the longest code of the sheet that the cell starts with."""
        code = RAW.str.extract(r"^(\S+)").str.replace(".", "", literal=True).str.to_uppercase()
        found = [self._look_up("icd9_icd10", cells, code.str.head(n)).with_columns(length=n) for n in (5, 4, 3)]
        return pl.concat(found).filter(pl.col("length") == pl.col("length").max().over("raw")).drop("length")

    def _look_up(self, sheet: str, cells: pl.Series, key: pl.Expr) -> pl.DataFrame:
        if sheet == "icd9_icd10" and sheet not in self.sheets:
            self._maps[sheet] = pl.DataFrame({"key": icd9.CATEGORIES.keys(), "code": icd9.CATEGORIES.values()})
        elif sheet not in self.sheets or cells.is_empty():
            return pl.DataFrame(schema={"raw": pl.String, "code": pl.String})
        if sheet not in self._maps:
            self._maps[sheet] = self._read(sheet).drop_nulls().unique()
        return cells.to_frame("raw").with_columns(key=key).join(self._maps[sheet], on="key").drop("key")

    def _read(self, sheet: str) -> pl.DataFrame:
        """(`key`, `code`). The licence text at a sheet's end has no code beside it, so it drops out."""
        path, tab = self.sheets[sheet]
        table = read_table(path, SHEETS[sheet], sheet=tab)
        rows = pl.DataFrame({column: table.text(column) for column in SHEETS[sheet]})
        key, target = (pl.col(column) for column in SHEETS[sheet][:2])
        if sheet == "read_v2_drugs_bnf":
            return rows.select(key=read_code_of(key), code=bnf_of(target))
        definite = pl.lit(True)
        if sheet == "read_v2_icd10":
            definite = pl.col("icd10_code_def").is_in(DEFINITE_V2_MAPS)
        if sheet == "read_ctv3_icd10":
            main = pl.col("mapping_status").is_in(["E", "G", "D"])
            # A lone alternative is an alternative to something that the sheet does not show.
            rows = rows.filter(element_num="0", block_num="0").filter(main | key.is_duplicated())
            definite = main & pl.col("refine_flag").is_in(["C", "P"])
        key = key.str.replace(".", "", literal=True) if sheet == "icd9_icd10" else read_code_of(key)
        items = target.str.replace_all(r"\s*[-–]\s*", "-").str.extract_all(r"[^,+\s]+")
        listed = rows.select(key=key, code=items, definite=definite).explode("code").drop_nulls("code")
        exact = listed.filter("definite").select("key", code=icd10_of(CODE)).drop_nulls()
        return pl.concat([exact, self._agreed(listed.join(exact, on="key", how="anti"))])

    def _agreed(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """A key whose ranges and alternatives all lie within one category, or one disease of the study, is that."""
        ends = candidates.select("key", code=CODE.str.split("-")).explode("code").with_columns(code=icd10_of(CODE))
        spans = ends.group_by("key").agg(
            pl.format("{}-{}", CODE.min(), CODE.max()).alias("span"), sound=CODE.count() == pl.len()
        )
        spans = spans.filter("sound")
        codes = {span: self._code_of(span) for span in spans["span"].unique()}
        return spans.select("key", code=pl.col("span").replace_strict(codes, default=None, return_dtype=pl.String))

    def _code_of(self, span: str) -> str | None:
        codes = codes_in_range(span)
        if len(codes) == 1:
            return codes[0]
        if any(disease.covers(RANGE + span) and not disease.covers(span[:CATEGORY]) for disease in self.diseases):
            return RANGE + span
        if len({code[:CATEGORY] for code in codes}) == 1:
            return span[:CATEGORY]
        return RANGE + span if any(disease.covers(RANGE + span) for disease in self.diseases) else None
