"""The ways in which UK Biobank's tools spell an export."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from causalmeta.cohorts.ukb.fields import FIELDS


@dataclass(frozen=True)
class Style:
    headers: Literal["numbers", "r", "names", "dx", "titles"]
    suffix: str = ".csv"
    labels: bool = False
    """Labels in place of raw codes."""
    lists: Literal["columns", "pipes", "literals"] = "columns"
    """How a field with several choices is laid out."""
    portal: bool = False
    """Record tables as the legacy portal gave them: tab-separated, with the day first."""

    @property
    def identifier(self) -> str:
        return {"r": "f.eid", "dx": "participant.eid", "titles": "Participant ID"}.get(self.headers, "eid")

    def header(self, number: int, array: int | None = None) -> str:
        field = FIELDS[number]
        if self.headers == "numbers":
            return f"{number}-0.{array or 0}"
        if self.headers == "r":
            return f"f.{number}.0.{array or 0}"
        if self.headers == "titles":
            return field.title + " | Instance 0" * field.instanced + f" | Array {array}" * (array is not None)
        name = f"p{number}" + "_i0" * field.instanced + f"_a{array}" * (array is not None)
        return f"participant.{name}" if self.headers == "dx" else name

    def diagnoses(self, codes: pl.Expr) -> pl.Expr:
        return codes.str.replace(r"^(...)(.)", "${1}.${2}") + " Simulated, not real" if self.labels else codes

    def joined(self, items: pl.Expr) -> pl.Expr:
        return items.list.join("|") if self.lists == "pipes" else "['" + items.list.join("', '") + "']"


STYLES = {
    "ukbconv-csv": Style("numbers", portal=True),
    "ukbconv-txt": Style("numbers", ".txt", portal=True),
    "ukbconv-r": Style("r", ".tab", portal=True),
    "rap": Style("names", labels=True, lists="pipes"),
    "rap-ukb-format": Style("numbers", ".tsv", lists="pipes"),
    "rap-titles": Style("titles", labels=True, lists="pipes"),
    "dx": Style("dx", lists="literals"),
}
