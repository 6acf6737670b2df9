"""Which causalmeta this is."""

import json
import shutil
import subprocess
from importlib.metadata import distribution
from pathlib import Path


def code_version(root: Path) -> str:
    """The release, and the commit if it runs from a checkout at `root` or was installed from a git address."""
    package = distribution("causalmeta")
    commit = json.loads(package.read_text("direct_url.json") or "{}").get("vcs_info", {}).get("commit_id")
    if (root / ".git").exists() and shutil.which("git"):
        commit = _git(root, "rev-parse", "HEAD")
        if _git(root, "status", "--porcelain", "--", "src", "workflow", "Snakefile"):
            commit += ", with uncommitted changes"
    return f"causalmeta {package.version}" + (f", commit {commit}" if commit else "")


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
