"""Whether a plot can be written, known before the drawing library is loaded."""

from pathlib import Path

from causalmeta.core.errors import InputError
from causalmeta.io.outputs import check_file


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"Cannot draw {path}: name a .png, .pdf or .svg file.")
    check_file(path)
    if path.exists() and path.stat().st_size and b"Matplotlib" not in path.read_bytes():
        raise InputError(f"{path} exists and is no such figure, so it would be lost. Choose another output.")
