"""Configuration files as people save them. Snakemake itself reads UTF-8 alone, and lets a repeated key win silently."""

from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import DuplicateKeyError

from causalmeta.core.errors import InputError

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
    text = file.read_text("utf-8-sig")
    with suppress(YAMLError):  # JSON with tabs, which Snakemake has read
        try:
            YAML(typ="base").load(text.lower())  # letter case tells no two keys apart
        except DuplicateKeyError as error:
            line, start = error.problem_mark.line, error.problem_mark.index
            key = text[start:].partition(":")[0].strip("'\" ")
            raise InputError(f"{file.name}, line {line + 1}: '{key}' is already set above. Keep one.") from None
