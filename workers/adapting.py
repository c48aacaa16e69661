"""Learns a camera from a recording of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from watchline.vision.adaptation.labels import Labelled
from watchline.vision.adaptation.learning import Outcome, learn_from_teacher, learn_profile
from watchline.vision.adaptation.sampler import Sampler, shoot
from watchline.vision.adaptation.teacher import Teacher
from watchline.vision.analyzer import Analyzer, Sight
from watchline.vision.model import Model
from watchline.vision.profile import LIGHTS, Profile
from watchline.vision.settings import AnalysisSettings
from watchline.vision.tracks import UNKNOWN, TrackUpdate
from watchline.vision.training.trainer import Report
from watchline.workers.sources.file import VideoFile

_FIRST_GAP_SECONDS = 0.1
_GAP_WITHOUT_LENGTH_SECONDS = 2


def adapt(
    video: Path, general: Sequence[Model], settings: AnalysisSettings, report: Report = lambda step: None
) -> Outcome:
    """Learn from the tracks that the general models find, by day and by night."""
    analyzer, sampler = Analyzer(settings, general), Sampler(_FIRST_GAP_SECONDS)
    with VideoFile(video) as file:
        for sight, update in _watch(file, analyzer, report):
            sampler.add(sight, update)
    sampler.finish()
    wanted = [model for model in general if model.label in analyzer.classes]
    profile, verdicts = Profile(), []
    for light in sorted(LIGHTS, key=sampler.count):
        outcome = learn_profile(sampler.shots(light), wanted, profile, report)
        profile = outcome.profile
        verdicts += outcome.verdicts
    return Outcome(profile, verdicts)


def teach(
    video: Path,
    general: Sequence[Model],
    settings: AnalysisSettings,
    teacher: Teacher,
    frames: int,
    report: Report = lambda step: None,
) -> Outcome:
    """Learn from the teacher's labels on that many frames, spread over the video."""
    analyzer = Analyzer(settings.model_copy(update={"classes": (UNKNOWN,)}), general)
    labels: dict[str, list[Labelled]] = {label: [] for label in teacher.classes}
    with VideoFile(video) as file:
        gap = file.frame_count / file.fps / (frames + 1) if file.frame_count else _GAP_WITHOUT_LENGTH_SECONDS
        done = 0
        for sight, update in _watch(file, analyzer, lambda step: None):
            if sight.frame.time < (done + 1) * gap or sight.foreground.disturbed:
                continue
            report(f"The teacher labels frame {done + 1} of {frames}")
            for label, labelled in teacher.label(sight.frame, shoot(sight, update)).items():
                labels[label].append(labelled)
            if (done := done + 1) == frames:
                break
    return learn_from_teacher(labels, general, report)


def _watch(file: VideoFile, analyzer: Analyzer, report: Report) -> Iterator[tuple[Sight, TrackUpdate]]:
    for picture in file.pictures():
        if picture.number % 50 == 0:
            report(f"Watching frame {picture.number:,}" + (f" of {file.frame_count:,}" if file.frame_count else ""))
        if analyzer.wants(picture.time):
            update = analyzer.process(picture.frame())
            assert analyzer.sight is not None
            yield analyzer.sight, update
