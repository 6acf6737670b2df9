import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from causalmeta.core.process import tune_process

tune_process()
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The longest files first, so that parallel workers end together."""
    items.sort(key=lambda item: item.path.parent.name not in ("cli", "workflow"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI provides everything that tests need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CAUSALMETA_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def shared_data():
    if "CAUSALMETA_DATA" not in os.environ:
        pytest.skip("CAUSALMETA_DATA does not name the folder of public test data")
    return Path(os.environ["CAUSALMETA_DATA"]).resolve()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def cli():
    """Runs the real command, checks its exit status, and returns the finished process."""

    def run(*arguments, status=0, **options):
        command = [Path(sys.executable).with_name("causalmeta"), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
