"""Sets a group's cameras."""

from dataclasses import replace

from sqlalchemy import Connection

from watchline.server.site.plan import Plan
from watchline.store import arming, cameras
from watchline.store.arming import Group


def store_group(plan: Plan, connection: Connection, name: str, before: Group | None, members: set[int]) -> None:
    """A camera that joins takes on the group's state, which the dry run says if that silences it."""
    if before is None:
        arming.add(connection, name, sorted(members), plan.now)
        plan.note("add", "group", name)
    elif all(cameras.get(connection, camera) is None for camera in members.symmetric_difference(before.cameras)):
        plan.note("keep", "group", name)
    else:
        arming.save(connection, replace(before, cameras=sorted(members)), plan.now)
        state = before.state(plan.now)
        plan.note("change", "group", name, "cameras" if state == "armed" else f"cameras (the group is {state})")
