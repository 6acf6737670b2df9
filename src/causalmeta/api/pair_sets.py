"""A benchmark's table of pairs, with the table of their true directions."""

import numpy as np

from causalmeta.api.discover_pair import read_pairs
from causalmeta.core.errors import InputError
from causalmeta.io.tables import TableLike, read_table

TALK_SUBSET = "in_gplvm_paper"


def read_pair_set(pairs: TableLike, truth: TableLike) -> tuple[list[np.ndarray], np.ndarray]:
    """The pairs that `truth` lists, and their directions. Where it marks the talk's subset, only that."""
    given, known = read_pairs(pairs, "pair", ["x", "y"]), read_table(truth, expect=["pair", "direction"])
    by_label = dict(zip(read_table(given.labels).text("pair"), given.values, strict=True))
    labels, direction = known.text("pair"), known.numbers("direction")
    used = known.flags(TALK_SUBSET) == 1 if known.find(TALK_SUBSET) else np.ones(len(known), bool)
    known.refuse(~np.isin(direction, (1, -1)), "direction", "write 1 where x causes y, and -1 for the reverse.")
    known.refuse(~labels.is_first_distinct(), "pair", "listed twice. Remove one.", labels)
    absent = used & np.array([label not in by_label for label in labels], bool)
    known.refuse(absent, "pair", "the table of pairs has no such pair. Add it there, or remove this row.", labels)
    if not used.any():
        raise InputError(f"{known.name} leaves no pair to score. List some, with 1 in any column '{TALK_SUBSET}'.")
    return [by_label[label] for label in labels.filter(used)], direction[used]
