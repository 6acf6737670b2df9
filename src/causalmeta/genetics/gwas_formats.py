"""The layouts of GWAS summary statistics: which column holds what."""

from collections.abc import Sequence
from dataclasses import dataclass

from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import column_key, fold
from causalmeta.genetics.settings import Build, Study

UK_BIOBANK = "UK Biobank"


@dataclass(frozen=True)
class Format:
    name: str
    signature: str
    """Columns that tell this format from those after it."""
    columns: str
    """`field=column|other_spelling`, separated by spaces."""
    build: Build | None = None
    linear: bool = False
    """Whether a disease's betas are risk differences."""
    sample: str | None = None
    prints_p: bool = False
    """Whether the program prints a p-value for every test that succeeds."""


NEALE = "locus=variant beta=beta se=se p=pval z=tstat alt_count=AC"
PLINK = "id=ID chr=#CHROM pos=POS effect_allele=A1 other_allele=OMITTED ref=REF alt=ALT eaf=A1_FREQ n=OBS_CT p=P"
PLINK += " neg_log10_p=NEG_LOG10_P|LOG10_P test=TEST error=ERRCODE beta=BETA ratio=OR se=SE|LOG(OR)_SE z=Z_STAT|T_STAT"
SSF = "se=standard_error p=p_value neg_log10_p=neg_log_10_p_value n=n"
FASTGWA = "id=SNP chr=CHR pos=POS effect_allele=A1 other_allele=A2 eaf=AF1 n=N beta=BETA se=SE p=P converged=CONVERGE"
ANY_FORMAT = (
    "ratio=odds_ratio|OR|hazard_ratio z=z|zscore|z_score ci_low=ci_lower|ci_low|L95 ci_high=ci_upper|ci_high|U95"
)
"""Columns that people add to any layout, from which a missing effect or error follows."""
VCF = "GWAS-VCF"
VCF_KEYS = {"beta": "ES", "se": "SE", "neg_log10_p": "LP", "eaf": "AF", "z": "EZ", "n": "SS", "cases": "NC"}
VCF_COLUMNS = ("#chrom", "pos", "id", "ref", "alt", "qual", "filter", "info", "format")
FORMATS = (
    Format(
        VCF,
        "#CHROM QUAL FORMAT",
        "id=ID chr=#CHROM pos=POS effect_allele=ALT other_allele=REF error=FILTER keys=FORMAT",
    ),
    Format(
        "Neale Lab round 2",
        "variant minor_allele minor_AF",
        f"{NEALE} id=rsid|variant minor_allele=minor_allele maf=minor_AF n=n_complete_samples"
        " case_alleles=expected_case_minor_AC unreliable=low_confidence_variant",
        "GRCh37",
        linear=True,
        sample=UK_BIOBANK,
    ),
    Format(
        "Neale Lab round 1",
        "variant nCompleteSamples",
        f"{NEALE} id=rsid|variant n=nCompleteSamples",
        "GRCh37",
        linear=True,
        sample=UK_BIOBANK,
    ),
    Format(
        "GWAS Catalog harmonised",
        "hm_effect_allele hm_other_allele",
        f"{SSF} id=hm_rsid|hm_variant_id chr=hm_chrom pos=hm_pos effect_allele=hm_effect_allele"
        " other_allele=hm_other_allele beta=hm_beta ratio=hm_odds_ratio eaf=hm_effect_allele_frequency"
        " ci_low=hm_ci_lower ci_high=hm_ci_upper z=hm_z"
        " given_allele=effect_allele given_other=other_allele given_beta=beta given_ratio=odds_ratio",
        "GRCh38",
    ),
    Format(
        "GWAS-SSF",
        "base_pair_location effect_allele",
        f"{SSF} id=rsid|rs_id|variant_id chr=chromosome pos=base_pair_location effect_allele=effect_allele"
        " other_allele=other_allele beta=beta ratio=odds_ratio|hazard_ratio eaf=effect_allele_frequency",
    ),
    Format(
        "FinnGen",
        "#chrom rsids sebeta af_alt|maf",
        "id=rsids chr=#chrom pos=pos effect_allele=alt other_allele=ref beta=beta se=sebeta eaf=af_alt p=pval"
        " neg_log10_p=mlogp",
        "GRCh38",
        sample="FinnGen",
    ),
    Format(
        "PheWeb",
        "#chrom|chrom sebeta",
        "id=rsids|ID chr=#chrom|chrom pos=pos effect_allele=alt other_allele=ref beta=beta se=sebeta eaf=af|af_alt"
        " p=pval neg_log10_p=mlogp cases=num_cases controls=num_controls",
    ),
    Format(
        "Pan-UKBB",
        "ref alt beta_{population}",
        "id=rsid chr=chr pos=pos effect_allele=alt other_allele=ref beta=beta_{population} se=se_{population}"
        " eaf=af_{population}|af_controls_{population} p=pval_{population} neg_log10_p=neglog10_pval_{population}"
        " unreliable=low_confidence_{population}",
        "GRCh37",
        sample=UK_BIOBANK,
    ),
    Format(
        "REGENIE",
        "CHROM GENPOS ALLELE1 LOG10P",
        "id=ID chr=CHROM pos=GENPOS effect_allele=ALLELE1 other_allele=ALLELE0 beta=BETA se=SE eaf=A1FREQ n=N"
        " cases=N_CASES neg_log10_p=LOG10P test=TEST error=EXTRA",
        prints_p=True,
    ),
    Format("PLINK 2 logistic", "#CHROM A1 OR", PLINK),
    Format("PLINK 2 logistic", "#CHROM A1 Z_STAT|Z_OR_F_STAT", PLINK),
    Format("PLINK 2 linear", "#CHROM A1 BETA", PLINK, linear=True),
    Format(
        "BOLT-LMM",
        "SNP BP ALLELE1 ALLELE0",
        "id=SNP chr=CHR pos=BP effect_allele=ALLELE1 other_allele=ALLELE0 beta=BETA se=SE eaf=A1FREQ"
        " p=P_BOLT_LMM|P_BOLT_LMM_INF|P_LINREG",
        linear=True,
    ),
    Format("fastGWA-GLMM", "SNP A1 AF1 P_noSPA", FASTGWA, prints_p=True),
    Format("fastGWA", "SNP A1 A2 AF1", FASTGWA, linear=True, prints_p=True),
    Format(
        "METAL",
        "MarkerName Allele1 Allele2",
        "id=rsid|MarkerName chr=Chromosome|chr pos=Position|pos effect_allele=Allele1 other_allele=Allele2 eaf=Freq1"
        " beta=Effect|beta se=StdErr|se p=P-value|P.value|P_value log10_p=log(P) n=TotalSampleSize|N"
        " direction=Direction",
    ),
    Format(
        "SAIGE",
        "Allele1 Allele2 p.value",
        "id=rsid|SNPID|MarkerID chr=CHR pos=POS effect_allele=Allele2 other_allele=Allele1 beta=BETA se=SE"
        " eaf=AF_Allele2 p=p.value n=N cases=N_case controls=N_ctrl converged=Is.SPA.converge|Is.converge",
        prints_p=True,
    ),
    Format(
        "instrument table",
        "effect_allele",
        "id=snp|rsid chr=chr pos=pos effect_allele=effect_allele other_allele=other_allele beta=beta se=se eaf=eaf"
        " p=p|pval n=n|samplesize",
    ),
)
SIGNATURES = " ".join(kind.signature for kind in FORMATS).replace("|", " ")
HEADER_WORDS = [*dict.fromkeys(SIGNATURES.split()), "beta", "se", "snp"]


@dataclass(frozen=True)
class Layout:
    format: Format
    columns: dict[str, str]
    """The file's column for each field that it has. Those of `VCF_KEYS` lie packed in `trait`, if there is one."""
    p_scale: str

    @property
    def stored_columns(self) -> list[str]:
        return [column for column in self.columns.values() if "trait" not in self.columns or column not in PACKED]


PACKED = {f"FORMAT/{key}": key for key in VCF_KEYS.values()}


def named_columns(study: Study) -> dict[str, str]:
    fields = {"snp": "id", "odds_ratio": "ratio"}
    return {fields.get(key, key): column for key, column in study.columns.model_dump(exclude_none=True).items()}


def recognise(header: Sequence[str], study: Study, name: str) -> Layout:
    present = {column_key(column): column for column in header}

    def find(spellings: str) -> str | None:
        names = map(fold, spellings.replace("{population}", study.population).split("|"))
        return next((present[name] for name in names if name in present), None)

    named = named_columns(study)
    if absent := [column for column in named.values() if column_key(column) not in present]:
        raise InputError(
            f"{name}: column '{absent[0]}', named under columns, is missing. It has {listing(header, 12)}."
        )
    named = {field: present[column_key(column)] for field, column in named.items()}
    kind = next((kind for kind in FORMATS if all(map(find, kind.signature.split()))), FORMATS[-1] if named else None)
    if kind is None:
        raise InputError(
            f"{name}: no known GWAS format has the columns {listing(header, 12)}. Name them in this study's setting "
            "columns, as in {snp: ID, effect_allele: A1, other_allele: A2, eaf: FREQ, beta: B, se: SE, p: P}."
        )
    spellings = dict(entry.split("=") for entry in f"{ANY_FORMAT} {kind.columns}".split())
    columns = {
        field: found for field, names in spellings.items() if (found := find(names)) not in (None, *named.values())
    }
    if kind.name == VCF:
        columns |= {field: f"FORMAT/{key}" for field, key in VCF_KEYS.items()}
        columns["trait"] = named.get("trait") or _only_trait(header, name)
    p_scale: str = study.p_scale or "p"
    for field, scale in (("log10_p", "log10"), ("neg_log10_p", "neg_log10")):
        if (logarithms := columns.pop(field, None)) and "p" not in named:
            columns["p"], p_scale = logarithms, scale
    layout = Layout(kind, {field: column for field, column in (columns | named).items() if column}, p_scale)
    effect = ("beta", "ratio", "z") if "se" in layout.columns else ("beta", "ratio")
    for fields in (effect, ("se", "z", "ci_high", "p"), ("id", "pos", "locus"), ("effect_allele", "locus")):
        if not layout.columns.keys() & set(fields):
            missing = spellings[fields[0]].replace("{population}", study.population).split("|")[0]
            unsized = " Z-scores alone do not give the size of an effect." * (fields is effect and "z" in columns)
            raise InputError(f"{name}: column '{missing}' is missing. It has {listing(header, 12)}.{unsized}")
    return layout


def _only_trait(header: Sequence[str], name: str) -> str:
    traits = [column for column in header if column and fold(column) not in VCF_COLUMNS]
    if len(traits) != 1:
        raise InputError(f"{name} holds the traits {listing(traits)}. Name one in this study's columns, under trait.")
    return traits[0]
