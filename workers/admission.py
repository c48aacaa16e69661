"""Checks on a camera before it is stored, so that a mistake is refused while its author is still there."""

import threading
from contextlib import closing

from watchline.vision.analyzer import Analyzer
from watchline.vision.errors import InputError
from watchline.vision.settings import AnalysisSettings
from watchline.workers.sources.address import check_url, redact
from watchline.workers.sources.live import LiveSource

TRIAL_SECONDS = 3.0


def try_source(url: str) -> None:
    """Raise InputError for an unreadable file, or a rejected URL or login. A camera that is down or slow passes."""
    source = LiveSource(url, lambda status: source.stop())
    timer = threading.Timer(TRIAL_SECONDS, source.stop)
    timer.start()
    try:
        with closing(source.pictures()) as pictures:
            next(pictures, None)
    finally:
        timer.cancel()
    status = source.status
    if status is not None and not status.online and (status.refused or check_url(url).kind == "file"):
        raise InputError(f"{redact(url)}: {status.reason}")


def tracked_classes(analysis: AnalysisSettings) -> tuple[str, ...]:
    """Raises InputError if the settings ask for a class that no model has."""
    return Analyzer(analysis).classes
