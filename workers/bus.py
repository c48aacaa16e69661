"""The bus on one machine: a two-way pipe from the server to each worker process that it starts."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import cast

from watchline.workers.messages import FromWorker, ToWorker
from watchline.workers.side_process import spawn


class WorkerEnd:
    """One thread receives. Any may send."""

    def __init__(self, descriptor: int) -> None:
        self._pipe: Connection[FromWorker, ToWorker] = Connection(descriptor)
        self._sending = threading.Lock()

    def send(self, message: FromWorker) -> None:
        # The receiving thread learns of a closed pipe too, and deals with it.
        with self._sending, suppress(ConnectionError):
            self._pipe.send(message)

    def receive(self, wait_seconds: float) -> ToWorker | None:
        """Raises EOFError once the server is gone."""
        try:
            return self._pipe.recv() if self._pipe.poll(wait_seconds) else None
        except OSError:
            raise EOFError from None


class WorkerProcess:
    """The server's end. `on_message` is called in a thread of its own, and with None once the process has ended."""

    def __init__(self, on_message: Callable[["WorkerProcess", FromWorker | None], None], evidence: Path) -> None:
        self._on_message = on_message
        self._process, self._pipe = spawn("watchline.workers.worker", [str(evidence)])
        self.pid = self._process.pid
        self._outgoing: queue.SimpleQueue[ToWorker | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, name="bus writer", daemon=True)
        self._writer.start()
        threading.Thread(target=self._read, name="bus reader", daemon=True).start()

    @property
    def exit_status(self) -> int | None:
        return self._process.returncode

    def send(self, message: ToWorker) -> None:
        """Never waits, so a stuck worker holds up no one."""
        self._outgoing.put(message)

    def kill(self) -> None:
        self._process.kill()

    def _write(self) -> None:
        with suppress(OSError):
            while message := self._outgoing.get():
                self._pipe.send(message)

    def _read(self) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    self._on_message(self, cast(FromWorker, self._pipe.recv()))
        finally:
            self._process.kill()
            self._process.wait()
            self._outgoing.put(None)
            self._writer.join()
            self._pipe.close()
            self._on_message(self, None)
