"""Limits the guessing of passwords, without letting a guesser keep a user out."""

import ipaddress
from collections import deque

WINDOW_SECONDS = 600
MOST_FOR_PAIR = 5
"""Wrong passwords in the window, for one name from one address."""
MOST_FROM_ADDRESS = 30
MOST_FOR_NAME = 20
"""From all addresses together. The one at which the user last signed in is exempt."""

_Key = tuple[str | None, str | None]


def _network(address: str | None) -> str:
    """One IPv6 customer has a whole /64 to choose from."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address or ""
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


class Throttle:
    """For one thread. A refused attempt does not count, so every wait has an end."""

    def __init__(self) -> None:
        self._attempts: dict[_Key, deque[float]] = {}
        """Those tried longest ago come first."""

    def attempt(self, name: str, address: str | None, usual_address: str | None, now: float) -> float:
        """Returns the seconds to wait, or 0 after counting the attempt as wrong.

        It is counted before the slow check of the password, or many could be sent at once.
        """
        self._forget_until(now - WINDOW_SECONDS)
        network = _network(address)
        limits: dict[_Key, int] = {(name, network): MOST_FOR_PAIR, (None, network): MOST_FROM_ADDRESS}
        if usual_address is None or _network(usual_address) != network:
            limits[name, None] = MOST_FOR_NAME
        full = [times[0] for key, most in limits.items() if len(times := self._attempts.get(key, deque())) == most]
        if full and (wait := max(full) + WINDOW_SECONDS - now) > 0:
            return wait
        for key, most in limits.items():
            self._attempts[key] = self._attempts.pop(key, deque(maxlen=most))
            self._attempts[key].append(now)
        return 0

    def succeeded(self, name: str, address: str | None, attempted: float) -> None:
        """Takes back that attempt, and the user's own slips before it."""
        network = _network(address)
        self._attempts.pop((name, network), None)
        for key in ((None, network), (name, None)):
            if attempted in self._attempts.get(key, ()):
                self._attempts[key].remove(attempted)

    def _forget_until(self, time: float) -> None:
        while self._attempts:
            key, times = next(iter(self._attempts.items()))
            if times and times[-1] > time:
                return
            del self._attempts[key]
