"""Measures CPU time, prints figures beside their must and peer, and turns a missed must into an exit status."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    reached: float
    must: float | None = None
    aim: float | None = None
    peer: str = ""
    lower_is_better: bool = False

    @property
    def missed(self) -> bool:
        if self.must is None:
            return False
        return not (self.reached <= self.must if self.lower_is_better else self.reached >= self.must)


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several runs, which is the one that the machine's other work disturbed least."""
    spent = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        spent.append(time.process_time() - start)
    return min(spent)


Parts = dict[str, Callable[[], Iterable[Figure]]]


def run(usual: Parts, on_request: Parts | None = None) -> None:
    """The command line of every benchmark: `[PART...] [--check]`."""
    parts = usual | (on_request or {})
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--check", action="store_true", help="exit with 1 when a must is missed")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    print(f"{'figure':<66} {'reached':>8} {'must':>6} {'aim':>6}  peer")
    missed = False
    for part in arguments.parts or usual:
        for figure in parts[part]():
            must, aim = ("" if value is None else f"{value:g}" for value in (figure.must, figure.aim))
            flag = "  MISSED" if figure.missed else ""
            print(f"{figure.name:<66} {figure.reached:>8.3f} {must:>6} {aim:>6}  {figure.peer}{flag}", flush=True)
            missed |= figure.missed
    sys.exit(arguments.check and missed)
