"""Where the labelled footage lies. It is not part of the project."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("WATCHLINE_BENCHMARK_DATA", ROOT.parent / "shared" / "data"))
