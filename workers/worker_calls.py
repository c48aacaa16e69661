"""Questions to workers, whose answers someone is waiting for."""

import itertools
from collections.abc import Sequence
from concurrent.futures import Future, wait
from typing import Any

from watchline.workers.bus import WorkerProcess
from watchline.workers.messages import Answer, Ask, Question

ANSWER_SECONDS = 5.0


class Calls:
    """Safe between threads."""

    def __init__(self) -> None:
        self._open: dict[int, Future[Any]] = {}
        self._numbers = itertools.count()

    def ask(self, workers: Sequence[WorkerProcess], question: Question, seconds: float = ANSWER_SECONDS) -> list[Any]:
        """Each worker's answer, or None where it gave none in time."""
        calls: dict[int, Future[Any]] = {next(self._numbers): Future() for _ in workers}
        self._open.update(calls)
        for worker, number in zip(workers, calls, strict=True):
            worker.send(Ask(number, question))
        wait(calls.values(), seconds)
        return [call.result() if call.done() else None for call in map(self._open.pop, calls)]

    def hear(self, answer: Answer) -> None:
        if call := self._open.get(answer.request):
            call.set_result(answer.value)
