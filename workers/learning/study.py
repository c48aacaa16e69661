"""The job that learns from a camera's sample. It runs in a process of its own."""

from dataclasses import asdict
from typing import Any

from watchline.vision.errors import InputError
from watchline.vision.model import shipped_models
from watchline.vision.profile import Profile
from watchline.workers.side_process import Line


def study(shot_count: int, line: Line) -> tuple[list[dict[str, Any]], bytes | None]:
    """The verdicts, and the new profile if there is one.

    It asks for each shot by its number, so that the server never holds the sample, and with None for the profile
    and the confirmed false alarms.
    """
    from watchline.vision.adaptation.learning import learn_profile
    from watchline.vision.adaptation.mistakes import Mistake

    line.progress("Fetching the sample")
    shots = [line.ask(number) for number in range(shot_count)]
    if any(shot is None for shot in shots):
        raise InputError("its sample was dropped, because the camera was changed or restarted")
    content, mistakes = line.ask(None)
    tracked = [model for model in shipped_models() if model.label in shots[0].classes]
    before = Profile.load(content) if content else Profile()
    outcome = learn_profile(shots, tracked, before, line.progress, list(map(Mistake.load, mistakes)))
    verdicts = [asdict(verdict) | {"promoted": verdict.promoted} for verdict in outcome.verdicts]
    return verdicts, None if outcome.profile is before else outcome.profile.to_bytes()
