"""What the database says that each camera's worker should be doing."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection

from watchline.rules.schema import Rule
from watchline.store import arming, calibrations, learning, profiles, rules
from watchline.store.cameras import Camera
from watchline.store.learning import Learning
from watchline.workers.messages import Plan, Setup


class Planner:
    """It keeps the profiles that it last used, which never change, so that planning again reads none of them."""

    def __init__(self, time_zone: str) -> None:
        self._time_zone = time_zone
        self._profiles: dict[int | None, tuple[bytes | None, tuple[str, ...]]] = {}

    def plans(self, connection: Connection, wanted: Iterable[Camera], now: float) -> dict[int, Plan]:
        rule_sets: defaultdict[int, dict[int, tuple[int, Rule]]] = defaultdict(dict)
        for saved in rules.find(connection):
            rule_sets[saved.camera][saved.id] = saved.version, saved.definition
        states, silences = learning.by_camera(connection), arming.silent_until(connection, now)
        known, self._profiles = self._profiles, {}
        plans = {}
        for camera in wanted:
            state = states.get(camera.id) or Learning(camera.id)
            content, taught = self._profiles[state.profile] = known.get(state.profile) or _read(connection, state)
            setup = Setup(
                camera.url,
                camera.analysis,
                self._time_zone,
                calibrations.in_time(connection, camera.id),
                camera.privacy_masks,
                camera.evidence,
                camera.main_url,
                taught,
                content,
                camera.ignore_areas,
            )
            plans[camera.id] = Plan(
                setup,
                rule_sets[camera.id],
                state.profile,
                state.lessons,
                state.confirmations,
                silences.get(camera.id, 0),
            )
        return plans


def _read(connection: Connection, state: Learning) -> tuple[bytes | None, tuple[str, ...]]:
    saved = profiles.get(connection, state.camera, state.profile)
    return profiles.content(connection, state.profile), tuple(saved.summary["taught"] if saved else ())
