"""Real programs and footage that tests need. A missing one skips the test, except in CI, where it fails."""

import os
import shutil
from pathlib import Path

import pytest

from benchmarks.data import DATA


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or missing(f"{name} is not on PATH")


def footage(relative) -> Path:
    path = DATA / relative
    return path if path.exists() else missing(f"{path} is absent: set WATCHLINE_BENCHMARK_DATA to the labelled footage")
