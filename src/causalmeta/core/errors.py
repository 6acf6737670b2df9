"""Errors that a user can put right. The command line prints them without a traceback and exits with 2."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. Each problem names its file, place and remedy, and never a participant."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class DivergedError(InputError):
    """A fit whose loss or weights stopped being finite."""


class Problems:
    """Gathers the errors of independent checks, so that a user sees them all at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, *problems: str) -> None:
        self.found.extend(problems)

    @contextmanager
    def gather(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(*error.problems)

    def raise_any(self) -> None:
        if self.found:
            raise InputError(*dict.fromkeys(self.found))


def listing(items: Iterable[object], most: int = 8) -> str:
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest spelling."""
    choices = list(known)
    close = get_close_matches(name, choices, n=1)
    hint = f"Did you mean '{close[0]}'? " if close else ""
    return InputError(f"Unknown {kind} '{name}'. {hint}Known: {listing(choices, 20) or 'none'}.")
