"""When a camera learns: soon at first, then less often. Apart from the tables, for the sake of the workers."""

from dataclasses import dataclass

from watchline.vision.profile import Light

SHOTS = 120
GAPS_SECONDS = (0.5, 1.0, 2.0, 5.0)
"""Between shots, by the rounds so far. A wider gap takes longer to fill a sample, and sees more kinds of people."""
RESTS_SECONDS = (0, 600, 3600, 6 * 3600, 24 * 3600)
"""After a round, by the rounds so far that had enough objects to learn from."""
HURRIED_SHOTS = 30
"""In a round that follows a confirmed false alarm. Three passers-by fill it, so a quiet camera gets there too."""
HURRIED_TRIES = 3


@dataclass(frozen=True, slots=True)
class Rounds:
    """A camera's attempts to learn one light."""

    tried: int = 0
    judged: int = 0
    last: float | None = None
    hurried: int = 0
    """How many more small rounds may try to unlearn a false alarm. They come first, and are not counted above."""


@dataclass(frozen=True, slots=True)
class Lesson:
    """One round: take this many shots from that time on, and learn from them."""

    light: Light
    generation: int
    """Rises whenever something other than learning sets the profile, which voids the lessons in progress."""
    number: int
    start: float
    gap_seconds: float
    shots: int
    hurried: int = 0


def next_lesson(light: Light, generation: int, rounds: Rounds) -> Lesson:
    if rounds.hurried:
        return Lesson(light, generation, rounds.tried, 0.0, GAPS_SECONDS[0], HURRIED_SHOTS, rounds.hurried)
    # A scene that never has enough to learn from is tried less and less often too.
    rest = max(RESTS_SECONDS[min(rounds.judged, len(RESTS_SECONDS) - 1)], min(60 * (rounds.tried - 1), 6 * 3600))
    start = 0.0 if rounds.last is None else rounds.last + rest
    return Lesson(light, generation, rounds.tried, start, GAPS_SECONDS[min(rounds.tried, len(GAPS_SECONDS) - 1)], SHOTS)
