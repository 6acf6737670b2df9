"""Risks from equation.csv, with nothing but NumPy and pandas. Every predictor that has an equation holds a copy.

    python equation.py equation.csv people.csv [history.csv] > risks.csv

`people` has a column for each predictor. `history` has PATIENT_ID (a value of the people's first column), ENDPOINT (a
code as the equation spells it) and YEARS_BEFORE (0 for the last year before the index date). Whoever has a category
that the equation lacks, or an impossible number, gets no risk. If the equation has rows of the part `only`, nor does
anyone whose predictor `first` has none of their values `second`: they cannot get the disease.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

BLANKS = ["", "na", "n/a", "nan", "null", "#n/a", "#null!", "<na>", "."]
FLAGS = {"yes": "1", "y": "1", "true": "1", "t": "1", "no": "0", "n": "0", "false": "0", "f": "0"}


def read_equation(path: Any) -> pd.DataFrame:
    text = dict.fromkeys(("term", "first", "second", "blank_codes"), str)
    equation = pd.read_csv(path, dtype=text, keep_default_na=False, na_values="")
    # Text that a spreadsheet would take for a formula was written with an apostrophe in front.
    return equation.assign(
        **{name: equation[name].fillna("").str.replace(r"^'(?='*\s*[=+\-@])", "", regex=True) for name in text}
    )


def text_of(cells: pd.Series) -> pd.Series:
    given = cells.astype("string").fillna("").str.strip().str.lower()
    return given.mask(given.isin(BLANKS), "")


def admitted(only: pd.DataFrame, people: pd.DataFrame) -> np.ndarray:
    """Who can get the disease. A value may match as text or as a number, so 1.0 and yes are both 1."""
    if only.empty:
        return np.ones(len(people), bool)
    given, allowed = text_of(people[only["first"].iloc[0]]), text_of(only["second"])
    numbers = pd.to_numeric(given.replace(FLAGS), errors="coerce")
    return (given.isin(allowed) | numbers.isin(pd.to_numeric(allowed, errors="coerce").dropna())).to_numpy(bool)


def term_values(terms: pd.DataFrame, people: pd.DataFrame, history: pd.DataFrame) -> np.ndarray:
    """(people, terms), NaN for those whose values cannot be read."""
    unreadable = np.zeros(len(people), bool)
    ids = people.iloc[:, 0].astype(str)
    by_code = history.assign(PATIENT_ID=history["PATIENT_ID"].astype(str)).groupby("ENDPOINT")

    def events(code: str, summary: str) -> np.ndarray:
        own = by_code.get_group(code) if code in by_code.groups else history[:0]
        return own.groupby("PATIENT_ID")["YEARS_BEFORE"].agg(summary).reindex(ids).to_numpy(float)

    def number(row: Any) -> np.ndarray:
        x = text_of(people[row.first]).replace(FLAGS | {"": "nan"}).to_numpy(object).astype(float)
        x[np.isin(x, np.array(row.blank_codes.split(), float))] = np.nan
        unreadable[(x < row.blank_below) | (x > row.blank_above)] = True
        return x

    def category(row: Any) -> np.ndarray:
        given = text_of(people[row.first])
        known = terms.loc[(terms["kind"] == "category") & (terms["first"] == row.first), "second"]
        unreadable[~given.isin(["", *known]).to_numpy(bool)] = True
        return np.where(given.isin(known), given == row.second, row.if_blank).astype(float)

    def years(code: str, row: Any) -> np.ndarray:
        return np.minimum(events(code, "min"), row.most)

    values: dict[str, np.ndarray] = {}
    kinds = {
        "constant": lambda row: np.ones(len(people)),
        "number": lambda row: np.clip(np.nan_to_num(number(row), nan=row.if_blank), row.least, row.most),
        "blank": lambda row: np.isnan(number(row)).astype(float),
        "category": category,
        "history": lambda row: np.log2(1 + np.nan_to_num(events(row.first, "size"))),
        "conditions": lambda row: np.log1p(sum(values[term] > 0 for term in terms["term"][terms["kind"] == "history"])),
        "above": lambda row: np.maximum(values[row.first] - row.first_at, 0),
        "product": lambda row: (values[row.first] - row.first_at) * (values[row.second] - row.second_at),
        "recency": lambda row: np.nan_to_num(np.log1p(years(row.first, row)) - row.first_at),
        "order": lambda row: np.nan_to_num(np.sign(years(row.first, row) - years(row.second, row))),
    }
    columns = []
    for row in terms.itertuples():
        columns.append(values.setdefault(row.term, kinds[row.kind](row)))
    return np.where(unreadable[:, None], np.nan, np.column_stack(columns))


def risks(equation: pd.DataFrame, people: pd.DataFrame, history: pd.DataFrame | None = None) -> np.ndarray:
    """Each column of draws gives a risk, and a person's risk is their mean."""
    if history is None and (equation["kind"] == "history").any():
        raise ValueError("The equation uses earlier events. Give a history, with only its header if nobody has any.")
    history = pd.DataFrame(columns=["PATIENT_ID", "ENDPOINT", "YEARS_BEFORE"]) if history is None else history
    draws = {part: rows.filter(like="draw_").to_numpy() for part, rows in equation.groupby("part")}
    x = term_values(equation[equation["part"] == "disease"], people, history)
    log_odds = x @ draws["disease"]
    if "disease baseline" in draws:
        disease, death = np.exp(log_odds), np.exp(x @ draws["death"]) if "death" in draws else 0
        incidence, free = 0.0, 1.0
        for piece, baseline in enumerate(draws["disease baseline"]):
            ill = disease * baseline
            either = ill + (death * draws["death baseline"][piece] if "death" in draws else 0)
            incidence += free * -np.expm1(-either) * ill / either
            free *= np.exp(-either)
        intercept, slope = draws["recalibration"]
        log_odds = intercept + slope * np.log(incidence / np.maximum(1 - incidence, 1e-7))
    risk = (1 / (1 + np.exp(-log_odds))).mean(axis=1)
    return np.where(admitted(equation[equation["part"] == "only"], people), risk, np.nan)


if __name__ == "__main__":
    everyone = pd.read_csv(sys.argv[2], dtype=str, keep_default_na=False)
    earlier = pd.read_csv(sys.argv[3], dtype={"PATIENT_ID": str, "ENDPOINT": str}) if sys.argv[3:] else None
    found = risks(read_equation(sys.argv[1]), everyone, earlier)
    everyone.iloc[:, :1].assign(risk=found).to_csv(sys.stdout, index=False)
