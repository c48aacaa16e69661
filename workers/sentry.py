"""Runs a live camera's inspector, and carries what it remembers of the view from one epoch to the next."""

import logging
from collections.abc import Mapping

from watchline.rules.events import Event
from watchline.rules.schema import Rule
from watchline.store.camera_options import KeptView, Masks
from watchline.vision.analyzer import Sight
from watchline.vision.errors import InputError
from watchline.vision.health.glance import Glance
from watchline.vision.health.memory import Memory
from watchline.vision.health.view import View
from watchline.vision.tracks import TrackUpdate
from watchline.workers.inspector import Inspector
from watchline.workers.messages import Setup
from watchline.workers.privacy import masked_luma

log = logging.getLogger(__name__)


class Sentry:
    def __init__(self, setup: Setup, kept: KeptView | None) -> None:
        self.confirmations = self._taken_in = kept.confirmations if kept else 0
        """Any thread may raise it, to make the present view the right one."""
        self._masks = setup.masks
        try:
            memory = None if kept is None else _with_masks(kept, setup.masks)
            self._inspector = Inspector(time_zone=setup.time_zone, memory=memory)
        except InputError as error:
            log.warning("A camera's view is learned anew: %s", error)
            self._inspector = Inspector(time_zone=setup.time_zone)

    @property
    def faults(self) -> tuple[str, ...]:
        return self._inspector.faults

    def set_rules(self, rules: Mapping[int, Rule]) -> None:
        self._inspector.set_rules(rules)

    def see(self, sight: Sight, update: TrackUpdate) -> list[Event]:
        if (confirmations := self.confirmations) > self._taken_in:
            self._taken_in = confirmations
            self._inspector.accept_view()
        return self._inspector.see(sight, update)

    def take_view(self) -> KeptView | None:
        """When it is worth storing anew."""
        memory = self._inspector.take_memory()
        return None if memory is None else KeptView(memory, self._taken_in, self._masks)


def _with_masks(kept: KeptView, masks: Masks) -> bytes:
    """Other masks make another picture, which must not pass for a covered or moved camera. Standing faults stay."""
    if kept.masks == masks:
        return kept.memory
    memory = Memory.load(kept.memory)
    memory.views = {}
    for light, view in memory.home.items():
        hidden = masked_luma(view.glance.levels, masks)
        memory.home[light] = View(Glance(hidden, view.glance.aspect), view.sharpness)
    return memory.to_bytes()
