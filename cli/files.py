"""`watchline analyze` and `watchline replay`."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from watchline.cli.analysis import MaxSide, Models, class_names, prepare
from watchline.cli.status import print_summary, status_bar
from watchline.vision.errors import InputError

if TYPE_CHECKING:
    from watchline.rules.schema import BaseRule
    from watchline.workers.offline.results import Summary

_USUAL_CLASSES = ("person", "vehicle", "unknown")

Calibration = Annotated[Path | None, Option(help="Ground points or the camera's mounting, for metres and speed.")]
Rules = Annotated[Path | None, Option(help="Rules to apply: a YAML or JSON list.")]
Tracks = Annotated[Path | None, Option(help="Write the tracks here, as MOTChallenge rows.")]
Events = Annotated[Path | None, Option(help="Write the rules' events here, as JSON Lines.")]
Overhead = Annotated[bool, Option("--overhead", help="The camera looks straight down.")]


def analyze(
    video: Annotated[Path, Argument(help="A video file.")],
    profile: Annotated[Path | None, Option(help="What `watchline adapt` learned about this camera.")] = None,
    model: Models = None,
    classes: Annotated[str | None, Option(help="Track only these, such as person,unknown.")] = None,
    calibration: Calibration = None,
    rules: Rules = None,
    tracks: Tracks = None,
    events: Events = None,
    masks: Annotated[Path | None, Option(help="Write each frame's foreground to this .mkv file.")] = None,
    counts: Annotated[Path | None, Option(help="Write the number of people in each frame here, as CSV.")] = None,
    render: Annotated[
        Path | None, Option(help="Write the video, with tracks and rules drawn, to this .mp4 file.")
    ] = None,
    rate_fps: Annotated[float | None, Option(min=1, max=240, help="Most frames analysed a second.")] = None,
    max_side_px: MaxSide = None,
    overhead: Overhead = False,
) -> None:
    """Track what moves in a video file, and apply rules to it."""
    from watchline.vision.analyzer import Analyzer
    from watchline.vision.profile import Profile
    from watchline.vision.settings import AnalysisSettings
    from watchline.workers.offline.analyze import analyze as run

    names = class_names(classes)
    if rate_fps is not None and not rate_fps > 0:
        raise InputError("--rate-fps must be a number from 1 to 240")
    settings = AnalysisSettings(rate_fps=rate_fps, max_side_px=max_side_px, classes=names, overhead=overhead)
    learned = Profile.load(profile) if profile else Profile()
    analyzer = Analyzer(settings, prepare(model), learned)
    if counts and not learned.density and "person" not in analyzer.classes:
        raise InputError("--counts needs the class person, or a profile with a density model")
    rule_list = _read_rules(rules, events, analyzer.classes)
    started = time.process_time()
    with status_bar() as status:
        summary = run(
            video,
            analyzer,
            rule_list,
            tracks=tracks,
            events=events,
            masks=masks,
            render=render,
            counts=counts,
            density=learned.density,
            overhead=overhead,
            calibration=calibration,
            other_inputs=[rules, profile, *map(Path, model or ())],
            progress=partial(status, "Analysing"),
        )
    _print_summary(summary, rule_list, time.process_time() - started, (tracks, events, counts))


def replay(
    rows: Annotated[Path, Argument(help="MOTChallenge rows. Those with id -1 go through the tracker.")],
    fps: Annotated[float, Option(help="Frames a second of the video that the rows describe.")],
    size: Annotated[str, Option(metavar="WxH", help="That video's size in pixels, such as 1920x1080.")],
    calibration: Calibration = None,
    rules: Rules = None,
    tracks: Tracks = None,
    events: Events = None,
    overhead: Overhead = False,
) -> None:
    """Apply the tracker and rules to boxes from a text file, with no video."""
    from watchline.rules.schema import PixelRule
    from watchline.workers.offline.replay import CLASSES
    from watchline.workers.offline.replay import replay as run

    if not 0.01 <= fps <= 1000:
        raise InputError("--fps must be a number from 0.01 to 1000")
    sides = re.fullmatch(r"\s*([1-9]\d{0,4})\s*[xX\u00d7*,]\s*([1-9]\d{0,4})\s*", size)
    if sides is None:
        raise InputError(f"--size must be a width and a height in pixels, such as 1920x1080, not {size!r}")
    rule_list = _read_rules(rules, events, CLASSES)
    for rule in rule_list:
        if isinstance(rule, PixelRule):
            raise InputError(f"{rules}: rule {rule.name!r}: {rule.type} needs the pictures, so use `watchline analyze`")
    started = time.process_time()
    pixels = int(sides[1]), int(sides[2])
    summary = run(
        rows,
        fps,
        pixels,
        rule_list,
        tracks=tracks,
        events=events,
        overhead=overhead,
        calibration=calibration,
        other_inputs=[rules],
    )
    _print_summary(summary, rule_list, time.process_time() - started, (tracks, events))


def _read_rules(path: Path | None, events: Path | None, tracked: Sequence[str]) -> Sequence[BaseRule]:
    from watchline.rules.files import read_rules
    from watchline.rules.schema import TrackRule

    if events and not path:
        print("Note: without --rules, tracks give no events.", file=sys.stderr)
    rules = read_rules(path) if path else []
    for rule in rules:
        if not isinstance(rule, TrackRule):
            continue
        # A site's rules may name classes that this run leaves out. A class that nobody knows is a slip.
        try:
            rule.check_classes(list(dict.fromkeys([*tracked, *_USUAL_CLASSES])))
        except InputError as error:
            raise InputError(f"{path}: rule {rule.name!r}: {error}") from None
        try:
            rule.check_classes(tracked)
        except InputError as error:
            print(f"Note: rule {rule.name!r}: {error}", file=sys.stderr)
    return rules


def _print_summary(
    summary: Summary, rules: Sequence[BaseRule], cpu_seconds: float, outputs: Sequence[Path | None]
) -> None:
    analysed = f", {summary.analysed:,} analysed" if summary.analysed != summary.frames else ""
    lines = [f"Frames: {summary.frames:,} ({summary.seconds:,.1f} s){analysed}, in {cpu_seconds:.2f} s of CPU"]
    lines.append(
        "Tracks: " + (", ".join(f"{count:,} {name}" for name, count in summary.tracks.most_common()) or "none")
    )
    for rule in {rule.name: rule for rule in rules}.values():
        counts = {direction: count for (name, direction), count in summary.events.items() if name == rule.name}
        sides = ", ".join(f"{counts[direction]:,} {direction}" for direction in sorted(filter(None, counts)))
        lines.append(f"Events of {rule.name}: {sum(counts.values()):,}" + (f" ({sides})" if sides else ""))
    print_summary(lines, *outputs)
    for fault in summary.faults:
        print(f"Warning: the camera is {fault.type.replace('_', ' ')} at {fault.time:,.1f} s.", file=sys.stderr)
    if summary.density_unused:
        print("Warning: the crowd model is for another view or light, so tracks were counted.", file=sys.stderr)
    if summary.damaged:
        print(f"Warning: {summary.damaged:,} damaged frames were skipped.", file=sys.stderr)
    if summary.cut_short:
        print("Warning: the file breaks off before its end.", file=sys.stderr)
