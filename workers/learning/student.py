"""The worker's part in learning: it samples the camera for each lesson that the server has set."""

from collections.abc import Mapping, Sequence

from watchline.store.lessons import Lesson
from watchline.vision.adaptation.sampler import PasserSampler, Sampler, Shot
from watchline.vision.analyzer import Sight
from watchline.vision.profile import Light
from watchline.vision.tracks import TrackUpdate


class Student:
    """Between lessons it holds nothing and costs nothing. The camera's thread calls `see`, and any thread the rest."""

    def __init__(self) -> None:
        self._lessons: Mapping[Light, Lesson] = {}
        self._samplers: Mapping[Lesson, Sampler] = {}

    def set_lessons(self, lessons: Sequence[Lesson]) -> None:
        """The shots of a lesson that is no longer set are dropped."""
        self._samplers = {lesson: self._samplers.get(lesson) or _sampler(lesson) for lesson in lessons}
        self._lessons = {lesson.light: lesson for lesson in lessons}

    def see(self, sight: Sight, update: TrackUpdate) -> None:
        lesson = self._lessons.get(sight.light)
        if lesson is not None and update.time >= lesson.start:
            sampler = self._samplers.get(lesson)
            if sampler is not None and sampler.count(lesson.light) < lesson.shots:
                sampler.add(sight, update)

    def progress(self) -> dict[Lesson, int]:
        """The shots taken so far, for the lessons that have any."""
        counts = {lesson: sampler.count(lesson.light) for lesson, sampler in self._samplers.items()}
        return {lesson: min(count, lesson.shots) for lesson, count in counts.items() if count}

    def shot(self, lesson: Lesson, number: int) -> Shot | None:
        shots = sampler.shots(lesson.light) if (sampler := self._samplers.get(lesson)) else []
        return shots[number] if number < len(shots) else None


def _sampler(lesson: Lesson) -> Sampler:
    return (PasserSampler if lesson.hurried else Sampler)(lesson.gap_seconds)
