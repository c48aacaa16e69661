"""`watchline adapt`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from watchline.cli.status import status_line

if TYPE_CHECKING:
    from watchline.vision.adaptation.contest import Verdict


def adapt(
    video: Annotated[Path, Argument(help="A recording from one fixed camera, with its usual traffic.")],
    output: Annotated[Path, Option("--output", "-o", help="Write the profile here.")],
    teacher: Annotated[
        str | None, Option(help="A Hugging Face detector or a folder with one, such as facebook/detr-resnet-50.")
    ] = None,
    teacher_frames: Annotated[int, Option(min=12, max=2000, help="How many frames the teacher labels.")] = 200,
    heads: Annotated[
        Path | None, Option(help="Head points, as CSV of frame,x,y, to learn a crowd's density from.")
    ] = None,
    classes: Annotated[str | None, Option(help="Learn only these. With a teacher, any class that it knows.")] = None,
    model: Annotated[
        list[str] | None, Option(help="A model file or shipped name to start from, instead of the shipped ones.")
    ] = None,
    max_side_px: Annotated[int | None, Option(min=160, max=8192, help="Shrink pictures to this longer side.")] = None,
) -> None:
    """Learn one camera's perspective and objects, without labels."""
    import cv2

    from watchline.vision.adaptation.teacher import Teacher, load_network
    from watchline.vision.model import Model, shipped_models
    from watchline.vision.settings import AnalysisSettings
    from watchline.workers import adapting
    from watchline.workers.offline.heads import density_from_heads
    from watchline.workers.offline.staging import Staging
    from watchline.workers.sources.file import VideoFile

    cv2.setNumThreads(1)
    names = tuple(filter(None, map(str.strip, (classes or "").split(",")))) or None
    settings = AnalysisSettings(classes=names, max_side_px=max_side_px)
    general = [Model.load(name) for name in model] if model else shipped_models()
    with Staging([video, heads, *map(Path, model or ())]) as staging, status_line() as report:
        draft = staging.draft(output)
        report("Learning the crowd's density" if heads else "Opening the video")
        density = density_from_heads(video, heads) if heads else None
        if teacher:
            # A mistyped file is reported before the teacher is downloaded.
            VideoFile(video).close()
            report("Loading the teacher")
            labeller = Teacher(load_network(teacher), names)
            outcome = adapting.teach(video, general, settings, labeller, teacher_frames, report)
        else:
            outcome = adapting.adapt(video, general, settings, report)
        profile = replace(outcome.profile, density=density or outcome.profile.density)
        draft.write_bytes(profile.to_bytes())
    for verdict in outcome.verdicts:
        print(_describe(verdict))
    if profile.density:
        print(f"Crowd density: learned from {'the head points' if heads else 'model-labelled people'}")
    if not outcome.promoted:
        print("No detector was learned: with this profile, objects are found as without it.")


def _describe(verdict: Verdict) -> str:
    start = f"{verdict.label}: {verdict.objects:,} model-labelled objects"
    if verdict.before is None or verdict.after is None:
        return f"{start}, too few to learn from"
    result = "learned" if verdict.promoted else "not used"
    return f"{start}; F1 on frames kept apart {verdict.before:.3f} before, {verdict.after:.3f} after; {result}"
