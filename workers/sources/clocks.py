"""Rising times from time stamps that may be missing, repeated or wild."""

from collections.abc import Callable

_LEAST_STEP_SECONDS = 0.001
_SETTLING_SECONDS = 2.0


class FileClock:
    """Seconds from a file's start. Where the stamps cannot be believed, time goes on at the nominal rate."""

    def __init__(self, fps: float, gaps_are_real: bool) -> None:
        """`gaps_are_real`: a lasting jump ahead is a pause in the recording, rather than a restart of the stamps."""
        self._step = 1 / fps
        self._longest_step = max(1.0, 5 / fps)
        self._longest_gap = float("inf") if gaps_are_real else max(10.0, self._longest_step)
        self._time = -self._step
        self._origin: float | None = None
        self._stamp: float | None = None

    def tick(self, stamp: float | None, next_stamp: Callable[[], float | None]) -> float:
        """The time of the next picture. `next_stamp` is asked only to tell one wild stamp from a lasting jump."""
        time = self._time + self._step
        if stamp is not None and stamp != self._stamp:
            if self._origin is None:
                self._origin = stamp - time
            step = stamp - self._origin - self._time
            if _LEAST_STEP_SECONDS / 2 < step <= self._longest_step:
                time = stamp - self._origin
            elif abs(step) <= self._longest_step:
                time = self._time + self._step / 4  # repeated stamps took us ahead: let the stamps catch up
            elif (following := next_stamp()) is not None and self._lasts(step, following - stamp):
                if 0 < step <= self._longest_gap:
                    time = stamp - self._origin
                else:
                    self._origin = stamp - time
        self._stamp, self._time = stamp, time
        return time

    @staticmethod
    def _lasts(jump: float, next_step: float) -> bool:
        return abs(jump + next_step) > abs(jump) / 2


class LiveClock:
    """UTC for a camera's pictures: spaced as their stamps say, and held close to their arrival.

    Cameras' clocks are wrong and networks deliver in bursts, so neither stamps nor arrivals will do alone.
    """

    def __init__(self) -> None:
        self._time = self._arrival = float("-inf")
        self._stamp: float | None = None
        self._utc_offset = float("-inf")
        self._utc = float("-inf")

    def restart(self) -> None:
        """The stamps of a new connection have nothing to do with earlier ones."""
        self._stamp = None

    def tick(self, stamp: float | None, arrival: float, utc_offset: float) -> float:
        """`arrival` is monotonic seconds, and `utc_offset` what the system clock now adds to those to give UTC."""
        waited = arrival - self._arrival
        time = arrival
        if stamp is not None and self._stamp is not None and stamp > self._stamp:
            stamped = min(self._time + stamp - self._stamp, arrival)
            time = stamped + (arrival - stamped) * min(waited, 0.2) / _SETTLING_SECONDS
        # When the system clock is set back, time runs a tenth slow until it agrees again.
        self._utc_offset = max(utc_offset, self._utc_offset - waited / 10)
        self._time, self._stamp, self._arrival = time, stamp, arrival
        self._utc = max(time + self._utc_offset, self._utc + _LEAST_STEP_SECONDS)
        return self._utc
