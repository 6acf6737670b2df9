"""What a user says about GWAS files and the choice of instruments."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from causalmeta.core.settings import BaseSettings

Build = Literal["GRCh37", "GRCh38"]


class Columns(BaseSettings):
    """A file's own names for its columns, where its layout is not known or misleads."""

    snp: str | None = None
    chr: str | None = None
    pos: str | None = None
    effect_allele: str | None = None
    other_allele: str | None = None
    eaf: str | None = None
    beta: str | None = None
    odds_ratio: str | None = None
    se: str | None = None
    ci_low: str | None = None
    ci_high: str | None = None
    z: str | None = None
    p: str | None = None
    n: str | None = None
    cases: str | None = None
    controls: str | None = None
    trait: str | None = None
    """The column to read, of a GWAS-VCF that holds several traits."""


class Study(BaseSettings):
    """What a GWAS file does not say of itself. These override whatever its format implies."""

    cases: int | None = Field(None, ge=1)
    controls: int | None = Field(None, ge=1)
    scale: Literal["log_odds", "linear", "continuous"] | None = None
    """Of the betas. `linear` is a linear model of a disease, which is converted; the others are used as they are."""
    build: Build | None = None
    p_scale: Literal["p", "ln", "log10", "neg_log10"] | None = None
    population: str = "EUR"
    """Which of Pan-UKBB's columns to read."""
    sample: str | None = None
    """A name for the people studied. Studies with the same name overlap."""
    columns: Columns = Columns()

    @model_validator(mode="after")
    def _both_counts(self) -> Self:
        if (self.cases is None) != (self.controls is None):
            raise ValueError("give both cases and controls, or neither")
        return self


class StudyFile(Study):
    file: Path

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str | Path) else value


class Selection(BaseSettings):
    """How instruments are chosen and harmonised. The thresholds are the paper's."""

    panel: Path | None = None
    """The LD reference: a PLINK .bed file, with or without its suffix."""
    panel_build: Build = "GRCh37"
    max_p: float = Field(1e-5, gt=0, le=1)
    min_maf: float = Field(0.01, ge=0, lt=0.5)
    clump_kb: float = Field(10_000, gt=0)
    clump_r2: float = Field(0.01, gt=0, lt=1)
    clump_with: Literal["native", "plink"] = "native"
    action: int = Field(2, ge=1, le=3)
    """Strands: 1 trusts the letters, 2 infers those of A/T and C/G variants from frequencies, 3 drops such variants."""
