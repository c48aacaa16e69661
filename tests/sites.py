"""Cameras whose results a test reports itself, through the real recorder of a server without workers."""

import itertools
import time
from datetime import datetime

from tests.servers import DOOR
from tests.walks import updates
from watchline.rules.engine import Engine
from watchline.store.occurrence import Occurrence
from watchline.workers.messages import Findings, Report


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


class Gate:
    """A camera with a line down its middle, over which `left` leads in."""

    def __init__(self, api, name="gate", rule=None, **fields):
        self.api = api
        self.camera = api.add("cameras", name=name, url="sim://street", enabled=False, **fields)["id"]
        definition = DOOR | {"sides": {"left": "In", "right": "out"}} | (rule or {})
        self.rule = api.add("rules", **definition, camera=self.camera)["id"]
        self.restart()

    def restart(self):
        self.epoch, self._sequence = self.api.runtime.recorder.take_over(self.camera), itertools.count(1)

    def report(self, now=None, **findings):
        report = Report(self.camera, self.epoch, next(self._sequence), Findings(**findings))
        self.api.runtime.recorder.record([report], time.time() if now is None else now)

    def cross(self, *times, direction="left", alarm=False, now=None, **details):
        details |= {"direction": direction}
        self.report(
            now, events=[Occurrence("line", at, alarm, "normal", self.rule, 1, 4, "person", details) for at in times]
        )

    def see(self, walks, start, until=None):
        """Stores the tracks, as a run of their own, and that the camera was analysed meanwhile."""
        self.restart()
        engine = Engine([])
        for update in updates(walks, start=start, until=until):
            engine.process(update)
        self.report(tracks=engine.drain(), analysed=(start, update.time))
        return update.time
