"""A worker keeps each of a camera's reports until the recorder has committed it."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from watchline.workers.messages import Committed, Findings, Report

MOST_UNCONFIRMED = 16
MOST_WAITING = 3600
"""About an hour of a busy camera."""
RESEND_SECONDS = 2.0


class Outbox:
    """Numbers findings as it sends them, so that those lost to a long outage leave no gap. Safe between threads."""

    def __init__(self, camera: int, epoch: int, send: Callable[[Report], None]) -> None:
        self.lost = 0
        self.disowned = False
        """The camera has a newer owner, so nothing more from here would be accepted."""
        self._camera, self._epoch, self._send = camera, epoch, send
        self._lock = threading.Lock()
        self._waiting: deque[Findings] = deque()
        self._unconfirmed: deque[Report] = deque()
        self._sequence = 0
        self._concealed = False
        self._quiet_since: float | None = None

    def __len__(self) -> int:
        with self._lock:
            return len(self._waiting) + len(self._unconfirmed)

    def add(self, findings: Findings) -> None:
        with self._lock:
            if self.disowned:
                return
            self._waiting.append(_without_pictures(findings) if self._concealed else findings)
            if len(self._waiting) > MOST_WAITING:
                # Alarms are the last to go.
                del self._waiting[next((place for place, old in enumerate(self._waiting) if not old.events), 0)]
                self.lost += 1
            self._send_more()

    def conceal(self) -> None:
        """Send no more pictures, because they were taken with masks that have changed since."""
        with self._lock:
            self._concealed = True
            self._waiting = deque(map(_without_pictures, self._waiting))
            self._unconfirmed = deque(
                replace(report, findings=_without_pictures(report.findings)) for report in self._unconfirmed
            )

    def confirm(self, committed: Committed) -> None:
        with self._lock:
            if committed.epoch > self._epoch:
                self.disowned = True
                self._waiting.clear()
                self._unconfirmed.clear()
            elif committed.epoch == self._epoch:
                while self._unconfirmed and self._unconfirmed[0].sequence <= committed.sequence:
                    self._unconfirmed.popleft()
                    self._quiet_since = None
                self._send_more()

    def resend_if_ignored(self, now: float) -> None:
        """Call it now and then. The recorder keeps nothing that it failed to commit."""
        with self._lock:
            if not self._unconfirmed:
                return
            if self._quiet_since is None:
                self._quiet_since = now
            elif now - self._quiet_since >= RESEND_SECONDS:
                self._quiet_since = now
                for report in self._unconfirmed:
                    self._send(report)

    def _send_more(self) -> None:
        while self._waiting and len(self._unconfirmed) < MOST_UNCONFIRMED:
            self._sequence += 1
            self._unconfirmed.append(Report(self._camera, self._epoch, self._sequence, self._waiting.popleft()))
            self._send(self._unconfirmed[-1])


def _without_pictures(findings: Findings) -> Findings:
    return replace(findings, thumbnails=(), view=None)
