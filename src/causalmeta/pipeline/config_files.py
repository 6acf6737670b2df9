"""Configuration files as people save them. Snakemake itself reads UTF-8 alone, and lets a repeated key win silently."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from causalmeta.core.errors import InputError
from causalmeta.core.names import column_key

COPIES = Path(".snakemake/utf-8")


def readable_by_snakemake(file: Path) -> Path:
    """The file, or a copy in UTF-8 whose path ends in the file's own."""
    from causalmeta.io.files import write_text
    from causalmeta.io.text_files import read_text

    if (text := read_text(file)).encode() == file.read_bytes():
        return file
    copy = COPIES.joinpath(*file.resolve().parts[1:])
    write_text(copy, text.replace("\r\n", "\n"))
    return copy


def original_of(file: Path) -> Path:
    """The user's own file, given the absolute path of it or of its copy."""
    _, copied, own = file.as_posix().partition(f"/{COPIES.as_posix()}/")
    return Path("/", own) if copied else file


def refuse_repeated_keys(file: Path) -> None:
    with suppress(yaml.YAMLError):  # JSON with tabs, which Snakemake has read
        if problems := list(_repeats(yaml.compose(file.read_bytes(), yaml.SafeLoader), file.name)):
            raise InputError(*problems)


def _repeats(node: yaml.Node | None, name: str) -> Iterator[str]:
    first: dict[str, int] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        spelling, line = column_key(str(key.value)), key.start_mark.line + 1
        if spelling in first:
            yield f"{name}, line {line}: '{key.value}' is already set on line {first[spelling]}. Keep one."
        first[spelling] = line
        if value.start_mark.index > key.start_mark.index:  # else an alias, which may lead back here
            yield from _repeats(value, name)
