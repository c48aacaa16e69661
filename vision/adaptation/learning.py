"""Learns a better profile from a camera's shots, or finds that there is none to learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from watchline.vision.adaptation.contest import Entry, Verdict, hold_contest
from watchline.vision.adaptation.labels import Labelled, label_by_tracks
from watchline.vision.adaptation.mistakes import Mistake, without_recurrences
from watchline.vision.adaptation.sampler import Shot
from watchline.vision.model import Model
from watchline.vision.profile import Profile
from watchline.vision.training.crowds import density_from_boxes
from watchline.vision.training.trainer import Report

__all__ = ["Outcome", "Verdict", "learn_from_teacher", "learn_profile"]


@dataclass(frozen=True)
class Outcome:
    profile: Profile
    verdicts: list[Verdict]

    @property
    def promoted(self) -> bool:
        return any(verdict.promoted for verdict in self.verdicts)


def learn_profile(
    shots: Sequence[Shot],
    general: Sequence[Model],
    profile: Profile,
    report: Report = lambda step: None,
    mistakes: Sequence[Mistake] = (),
) -> Outcome:
    """Try to improve `profile` from shots of one light. It changes only for a class that wins on shots kept apart.

    Every attempt starts from the general or taught model, never from the last attempt, so errors cannot add up.
    The model in use is trained further only while it repeats one of the confirmed `mistakes`.
    """
    verdicts = []
    for label, anchor in ({model.label: model for model in general} | profile.taught).items() if shots else ():
        report(f"Learning {label}")
        key = label, shots[0].light
        holder = Entry(profile.models.get(key, anchor), profile.perspectives.get(label))
        own = [mistake for mistake in mistakes if (mistake.label, mistake.light) == key]
        labelled = without_recurrences(label_by_tracks(shots, anchor), own)
        verdict, winner = hold_contest(label, labelled, anchor, holder, complete=False, mistakes=own)
        verdicts.append(verdict)
        profile = _with_density(profile, label, labelled)
        if winner:
            profile = replace(_with_perspective(profile, winner), models=profile.models | {key: winner.model})
    return Outcome(profile, verdicts)


def learn_from_teacher(
    labels: Mapping[str, Sequence[Labelled]], general: Sequence[Model], report: Report = lambda step: None
) -> Outcome:
    """A profile from shots that a teacher labelled, by class. A class that has a general model must beat it."""
    profile, verdicts, starts = Profile(), [], {model.label: model for model in general}
    for label, labelled in labels.items():
        report(f"Learning {label}")
        start = starts.get(label)
        verdict, winner = hold_contest(label, labelled, start, Entry(start, None) if start else None, complete=True)
        verdicts.append(verdict)
        # A teacher's doubtful boxes are mostly repeats, and would make a crowd of a few people.
        profile = _with_density(profile, label, [each.only_sure() for each in labelled])
        if winner:
            profile = replace(_with_perspective(profile, winner), taught=profile.taught | {label: winner.model})
    return Outcome(profile, verdicts)


def _with_density(profile: Profile, label: str, labelled: Sequence[Labelled]) -> Profile:
    """A crowd gets a density model once. One that is there may have come from clicked heads, so it stays."""
    if label != "person" or profile.density or not labelled:
        return profile
    light = labelled[len(labelled) // 2].shot.light
    pictures = ((each.shot.luma(), each.boxes, each.others) for each in labelled if each.shot.light == light)
    density = density_from_boxes(pictures, light)
    return replace(profile, density=density) if density else profile


def _with_perspective(profile: Profile, winner: Entry) -> Profile:
    """The perspective that the winner was judged with, even if that is none."""
    others = {label: each for label, each in profile.perspectives.items() if label != winner.model.label}
    return replace(
        profile, perspectives=others | ({winner.model.label: winner.perspective} if winner.perspective else {})
    )
