"""Heavy work in a process of low priority, where it takes neither the GIL nor a core from analysis and alarms."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar, cast

from watchline.vision.errors import InputError
from watchline.workers import logs

T = TypeVar("T")

# There is a process for each core, so libraries' own thread pools would only fight over them.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


def spawn(module: str, arguments: Sequence[str] = ()) -> "tuple[subprocess.Popen[bytes], Connection[Any, Any]]":
    """Run a module, whose first argument is the descriptor of its end of the returned pipe."""
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(theirs.fileno()), *arguments],
            env=os.environ | _ONE_THREAD,
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            # Ctrl-C is for the server, which then stops its children in order. A new session would do that too, but
            # Linux shares the CPU between sessions without regard to priorities.
            process_group=0,
        )
    return process, ours


class WorkFailed(Exception):
    """The work raised something other than InputError, or its process ended."""


class Line:
    """How the work speaks to whoever started it."""

    def __init__(self, pipe: "Connection[Any, Any]") -> None:
        self._pipe = pipe

    def progress(self, step: str, share: float | None = None) -> None:
        self._pipe.send(("progress", (step, share)))

    def ask(self, question: Any) -> Any:
        """Waits for the answer."""
        self._pipe.send(("question", question))
        return self._pipe.recv()


class SideProcess:
    """One thread runs work in it, and closes it. Any thread may `kill` it."""

    def __init__(self, niceness: int) -> None:
        self._process, self._pipe = spawn(__name__, [str(niceness)])

    def run(
        self,
        work: Callable[[Line], T],
        answer: Callable[[Any], Any] | None = None,
        progress: Callable[[str, float | None], None] = lambda step, share: None,
    ) -> T:
        """`work`, its questions, their answers and its result must be picklable."""
        try:
            self._pipe.send(work)
            while True:
                match self._pipe.recv():
                    case "progress", (step, share):
                        progress(step, share)
                    case "question", question:
                        self._pipe.send(answer(question) if answer else None)
                    case "error", error:
                        raise error
                    case _, result:
                        return cast(T, result)
        except (EOFError, ConnectionError):
            raise WorkFailed(f"its process ended with status {self._process.wait()}") from None

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()


def _serve(pipe: "Connection[Any, Any]") -> None:
    import cv2

    cv2.setNumThreads(1)
    while True:
        work = pipe.recv()
        try:
            pipe.send(("result", work(Line(pipe))))
        except (EOFError, BrokenPipeError):
            return
        except InputError as error:
            pipe.send(("error", error))
        except Exception as error:
            logging.getLogger("watchline.workers").exception("Work in the background failed")
            pipe.send(("error", WorkFailed(f"it failed with {type(error).__name__}: see the server's log")))
        del work


if __name__ == "__main__":
    os.nice(int(sys.argv[2]))
    logs.configure()
    # By its own name, because what is pickled here as part of `__main__` could not be read at the other end.
    from watchline.workers import side_process

    with suppress(EOFError, ConnectionError):
        side_process._serve(Connection(int(sys.argv[1])))
