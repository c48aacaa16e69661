"""Shows what a long command is doing, and what came of it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol


class Status(Protocol):
    def __call__(self, step: str, done: int = 0, total: int | None = None) -> None: ...


@contextmanager
def status_bar() -> Iterator[Status]:
    """Only a terminal shows it."""
    if not sys.stderr.isatty():
        yield lambda step, done=0, total=None: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda step, done=0, total=None: bar.update(task, description=escape(step), completed=done, total=total)


def print_summary(lines: list[str], *outputs: Path | None) -> None:
    """On standard output, unless one of the command's `outputs` goes there."""
    from watchline.workers.offline.staging import STANDARD_OUTPUT

    print(*lines, sep="\n", file=sys.stderr if STANDARD_OUTPUT.intersection(outputs) else sys.stdout)
