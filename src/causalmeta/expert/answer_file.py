"""Changing a file of answers without losing any."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from causalmeta.core.errors import InputError
from causalmeta.core.names import fold
from causalmeta.expert.answers import COLUMNS, Answer, Answers, is_simulated, parse_answers, read_answers
from causalmeta.io.files import atomic_file, check_file
from causalmeta.io.tables import read_table, write_table

SUFFIXES = ("", ".csv", ".tsv", ".txt", ".parquet")


class AnswerFile:
    """Every change starts from the file as it is now, so other people's rows and the user's own columns stay."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"Cannot keep answers in {path}: name a .csv file. Read a workbook with --answers.")
        check_file(path)
        self.path = path.resolve() if path.is_symlink() else path

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other interviews out. The lock ends with the process, so a crash leaves none behind."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path.with_name(f".{self.path.name}.lock"), blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"Another interview is writing to {self.path}. End it, or choose another file.") from None
        try:
            yield
        finally:
            Path(lock.lock_file).unlink(missing_ok=True)
            lock.release()

    def read(self) -> Answers:
        return read_answers(self.path) if self._has_content() else Answers()

    def check_kind(self, simulated: bool) -> None:
        """Refuse to mix real and simulated answers, or to write one kind over the other."""
        if any(is_simulated(expert) != simulated for expert in self.read().experts):
            whose = "a person's" if simulated else "simulated"
            raise InputError(
                f"{self.path} holds {whose} answers. Keep real and simulated ones apart: name another file."
            )

    def lacking(self, answers: Answers) -> Answers:
        """Those of `answers` that the file does not hold yet."""
        earlier = self.read()
        held = {answer.question: fold(answer.closer or "") for answer in earlier}
        for answer in answers:
            if held.get(answer.question, closer := fold(answer.closer or "")) != closer:
                raise InputError(
                    f"{answer.origin}: {self.path} holds another answer of the same expert to this question. "
                    "If these are a second person's, name them with --expert."
                )
        new = Answers(tuple(answer for answer in answers if answer.question not in held))
        for target in new.targets:
            for expert in new.about(target).experts:
                self._refuse_copy(answers.about(target).by(expert), earlier.about(target))
        return new

    def _refuse_copy(self, given: Answers, held: Answers) -> None:
        """Two named experts may agree throughout. Where one has no name, it is likelier one file read twice."""
        (expert,), said = given.experts, _said(given)
        for other in held.experts:
            if bool(other) != bool(expert) and ((theirs := _said(held.by(other))) <= said or said <= theirs):
                whose = f"as those of '{other}'. Name whose they are with --expert"
                if not other:
                    whose = "without a name. Write whose they are in its column 'expert'"
                raise InputError(
                    f"{given.rows[0].origin}: {self.path} already holds the same answers, {whose}, "
                    "so that nobody's count twice."
                )

    def add(self, answers: Answers, replacing: Callable[[Answer], bool] = lambda _: False) -> None:
        """Append `answers`, and drop the earlier ones that `replacing` picks."""
        frames = [answers.frame()]
        if self._has_content():
            table = read_table(self.path, COLUMNS)
            spellings = {found: column for column in (*COLUMNS, "labels_used") if (found := table.find(column))}
            kept = pl.Series([not (found and replacing(found)) for found in parse_answers(table)], dtype=pl.Boolean)
            frames.insert(0, table.frame.filter(kept).rename(spellings))
        self._write(pl.concat(frames, how="diagonal_relaxed"))

    def _has_content(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    def _write(self, frame: pl.DataFrame) -> None:
        with atomic_file(self.path) as staged:
            write_table(frame, staged)
            with staged.open("r+b") as file:
                os.fsync(file.fileno())


def _said(answers: Answers) -> set[tuple[frozenset[str], str]]:
    return {(answer.question[2], fold(answer.closer or "")) for answer in answers}
