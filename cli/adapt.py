"""`watchline adapt`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from watchline.cli.analysis import MaxSide, Models, class_names, prepare
from watchline.cli.status import print_summary, status_bar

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
    model: Models = None,
    max_side_px: MaxSide = None,
) -> None:
    """Learn one camera's perspective and objects, without labels."""
    from watchline.vision.adaptation.teacher import Teacher, load_network
    from watchline.vision.settings import AnalysisSettings
    from watchline.workers import adapting
    from watchline.workers.offline.heads import density_from_heads
    from watchline.workers.offline.staging import Staging
    from watchline.workers.sources.file import VideoFile

    names, general = class_names(classes), prepare(model)
    settings = AnalysisSettings(classes=names, max_side_px=max_side_px)
    with Staging([video, heads, *map(Path, model or ())]) as staging, status_bar() as report:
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
    lines = [_describe(verdict) for verdict in outcome.verdicts]
    if profile.density:
        lines.append(f"Crowd density: learned from {'the head points' if heads else 'model-labelled people'}")
    if not outcome.promoted:
        lines.append("No detector was learned: with this profile, objects are found as without it.")
    print_summary(lines, output)


def _describe(verdict: Verdict) -> str:
    start = f"{verdict.label}: {verdict.objects:,} model-labelled objects"
    if verdict.before is None or verdict.after is None:
        return f"{start}, too few to learn from"
    result = "learned" if verdict.promoted else "not used"
    return f"{start}; F1 on frames kept apart {verdict.before:.3f} before, {verdict.after:.3f} after; {result}"
