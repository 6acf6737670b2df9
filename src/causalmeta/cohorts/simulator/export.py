"""A simulated biobank as the raw files of a UK Biobank export."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from causalmeta.cohorts.simulator.care import Care, Source
from causalmeta.cohorts.simulator.code_maps import dotted_bnf, read_codes, write_workbook
from causalmeta.cohorts.simulator.population import FIRST_ID
from causalmeta.cohorts.simulator.styles import Style
from causalmeta.cohorts.simulator.world import NEW_YEARS_DAYS, Lives
from causalmeta.cohorts.study.records import NEVER, as_dates
from causalmeta.cohorts.ukb import fields
from causalmeta.core.progress import progress
from causalmeta.core.randomness import stream

EID, DATE, CODE, PROVIDER = (pl.col(name) for name in ("eid", "date", "code", "provider"))
ROWS_PER_WRITE = 2_000_000
MEASUREMENT_CODES = 5_000
TPP, SCOTLAND, VISION = 3, 2, 1


def write_export(lives: Lives, care: Care, folder: Path, style: Style, measurements: int, seed: int) -> None:
    """`measurements` is the number of GP rows that hold no diagnosis, as most real ones do not."""
    codes = care.events[0][1].codes
    eids = lives.population.baseline["eid"]
    hospital = pl.concat(event_frames(care, "hospital")).select("eid", "date", "code").sort("eid", "date", "code")
    names = pl.Series(codes)
    _write_participants(lives, hospital, names, folder, style, seed)
    hospital = hospital.with_columns(ins_index=DATE.rank("dense").over("eid") - 1)
    episodes = hospital.unique(["eid", "ins_index"], maintain_order=True)
    undated = pl.col("ins_index") % 50 == 49
    deaths = pl.DataFrame({"eid": eids, "date": as_dates(lives.death)}).drop_nulls()
    causes = pl.concat(event_frames(care, "deaths"))
    tables: dict[str, Iterable[pl.DataFrame]] = {
        "hesin": (
            part.select(
                "eid",
                "ins_index",
                dsource=pl.lit("HES"),
                epistart=pl.when(~undated).then(DATE),
                epiend=DATE + pl.duration(days=2),
                admidate=DATE,
            )
            for part in episodes.iter_slices(ROWS_PER_WRITE)
        ),
        "hesin_diag": (
            part.select(
                "eid", "ins_index", level=1, diag_icd9=pl.lit(None, pl.String), diag_icd10=_diagnoses(names, style)
            )
            for part in hospital.iter_slices(ROWS_PER_WRITE)
        ),
        "death": [deaths.select("eid", ins_index=0, date_of_death=DATE)],
        "death_cause": [causes.select("eid", ins_index=0, level=1, cause_icd10=_diagnoses(names, style))],
        "gp_clinical": _gp_clinical(care, len(codes), measurements, style, seed),
        "gp_scripts": _gp_scripts(care, names, style),
    }
    for name, parts in tables.items():
        _write_records(parts, name, folder, style)
    write_workbook(codes, folder / "all_lkps_maps_simulated.xlsx")
    eids.filter(lives.population.withdrawn).to_frame().write_csv(folder / "w00000_20240101.csv", include_header=False)


def event_frames(care: Care, *sources: Source) -> Iterator[pl.DataFrame]:
    """`code` is a position in the events' codes."""
    for source, events in care.events:
        if source in sources:
            columns = {"date": as_dates(events.day), "code": events.code, "provider": care.provider[events.person]}
            yield pl.DataFrame({"eid": FIRST_ID + events.person, **columns})


def _diagnoses(names: pl.Series, style: Style) -> pl.Expr:
    return style.diagnoses(pl.lit(names)).gather(CODE)


def _write_participants(
    lives: Lives, hospital: pl.DataFrame, names: pl.Series, folder: Path, style: Style, seed: int
) -> None:
    """Two files, in different row orders. The second repeats what the record tables say, as real exports do."""
    baseline = lives.population.baseline
    columns = []
    for number in map(int, baseline.columns[1:]):
        values, coding = baseline[str(number)], fields.FIELDS[number].coding
        columns.append(
            (values.replace_strict(coding) if style.labels and coding else values).alias(style.header(number))
        )

    first = hospital.unique(["eid", "code"], keep="first", maintain_order=True)
    first = first.select("eid", "date", code=_diagnoses(names, style)).group_by("eid").agg("code", "date")
    summary = baseline.select(EID.cast(pl.Int32)).join(first, on="eid", how="left", maintain_order="left")
    positions = range(summary.select(CODE.list.len().max()).item() or 1)
    cells = {style.header(fields.ICD10_DATES, n): DATE.list.get(n, null_on_oob=True) for n in positions}
    if style.lists == "columns":
        cells |= {style.header(fields.ICD10, n): CODE.list.get(n, null_on_oob=True) for n in positions}
    else:
        cells[style.header(fields.ICD10)] = style.joined(CODE)
    for code, number in fields.FIRST_OCCURRENCES.items():
        if names.str.starts_with(code).sum() == 1:
            cells[style.header(number)] = pl.lit(as_dates(lives.onsets[code]))
    summary = summary.select("eid", **cells)[stream(seed, "row order").permutation(len(summary))]

    for name, frame in {"participant": pl.DataFrame([baseline["eid"], *columns]), "outcomes": summary}.items():
        frame.rename({"eid": style.identifier}).write_csv(
            folder / f"{name}{style.suffix}",
            separator="," if style.suffix == ".csv" else "\t",
            null_value="NA" if style.headers == "r" else "",
            quote_style="always" if style.portal and style.suffix == ".csv" else "necessary",
        )


def _provider(style: Style) -> pl.Expr:
    return PROVIDER.replace_strict(fields.PROVIDERS, return_dtype=pl.String) if style.labels else PROVIDER


def _gp_clinical(care: Care, codes: int, measurements: int, style: Style, seed: int) -> Iterator[pl.DataFrame]:
    def rows(events: pl.DataFrame, v2: pl.Series, ctv3: pl.Series, value: pl.Expr, unit: str | None) -> pl.DataFrame:
        return events.select(
            "eid",
            data_provider=_provider(style),
            event_dt=DATE,
            read_2=pl.when(PROVIDER != TPP).then(pl.lit(v2).gather(CODE)),
            read_3=pl.when(PROVIDER == TPP).then(pl.lit(ctv3).gather(CODE)),
            value1=value,
            value2=pl.lit(None, pl.String),
            value3=pl.when(CODE == 0).then(pl.lit(unit, pl.String)),
        )

    v2, ctv3, measured = read_codes(codes, "C"), read_codes(codes, "X"), read_codes(MEASUREMENT_CODES, "4")
    for events in event_frames(care, "gp"):
        yield rows(events, v2, ctv3, pl.lit(None, pl.Int32), None)
    rng = stream(seed, "measurements")
    for start in range(0, measurements, ROWS_PER_WRITE):
        person = rng.integers(len(care.provider), size=min(ROWS_PER_WRITE, measurements - start))
        day = rng.integers(NEW_YEARS_DAYS[0], NEW_YEARS_DAYS[26], len(person))
        day[::1000] = NEVER
        columns = {"date": as_dates(day), "code": rng.integers(len(measured), size=len(person))}
        events = pl.DataFrame({"eid": FIRST_ID + person, "provider": care.provider[person], **columns})
        yield rows(events, measured, measured, CODE % 200, '5" cuff')


def _gp_scripts(care: Care, names: pl.Series, style: Style) -> Iterator[pl.DataFrame]:
    read = pl.lit(read_codes(len(names), "d")).gather(CODE)
    dotted = pl.Series([f"{dotted_bnf(name)}.00" for name in names])
    undotted = names.str.strip_prefix("BNF:") + "0V0AAAZAZ"
    for events in event_frames(care, "prescriptions"):
        yield events.select(
            "eid",
            data_provider=_provider(style),
            issue_date=DATE,
            read_2=pl.when(PROVIDER == VISION).then(read + "00").when(~PROVIDER.is_in([TPP, SCOTLAND])).then(read),
            bnf_code=pl.when(PROVIDER == TPP)
            .then(pl.lit(dotted).gather(CODE))
            .when(PROVIDER == SCOTLAND)
            .then(pl.lit(undotted).gather(CODE)),
            drug_name=pl.lit("Simulated, 5mg"),
        )


def _write_records(parts: Iterable[pl.DataFrame], name: str, folder: Path, style: Style) -> None:
    suffix = ".txt" if style.portal else style.suffix
    with (folder / f"{name}{suffix}").open("wb") as file:
        for number, part in enumerate(progress(parts, f"Writing {name}")):
            part = part.rename(lambda column: f"{name}.{column}") if style.headers == "dx" else part
            part.write_csv(
                file,
                include_header=number == 0,
                separator="," if suffix == ".csv" else "\t",
                date_format="%d/%m/%Y" if style.portal else None,
                quote_style="never" if style.portal else "necessary",
            )
