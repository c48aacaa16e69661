"""Who is calling, and the secrets that prove it."""

import hashlib
import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from watchline.vision.errors import InputError

Role = Literal["viewer", "operator", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""


@dataclass(frozen=True, slots=True)
class Caller:
    name: str
    role: Role
    cameras: frozenset[int] | None
    """None is every camera, those to come included. An empty set is no camera."""
    user: int | None = None
    token: int | None = None

    def ranks_as(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def sees(self, camera: int | None) -> bool:
        """What belongs to no camera is seen only by those who see them all."""
        return self.cameras is None or camera in self.cameras

    def sees_all(self, cameras: Collection[int | None]) -> bool:
        """Whether it may see something that rests on these cameras."""
        return self.cameras is None or (len(cameras) > 0 and self.cameras.issuperset(cameras))

    def narrow(self, camera: int | None) -> frozenset[int] | None:
        """The cameras that a list may show, given its optional filter."""
        if camera is None:
            return self.cameras
        return frozenset([camera] if self.sees(camera) else [])


def camera_set(stored: Iterable[int] | None) -> frozenset[int] | None:
    return None if stored is None else frozenset(stored)


def check_limit(role: Role, cameras: Collection[int] | None) -> None:
    """An admin chooses sources, destinations and users, and could undo a limit through any of them."""
    if role == "admin" and cameras is not None:
        raise InputError("an admin has every camera: choose the role operator or viewer to limit them")


def new_secret(prefix: str) -> str:
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> str:
    """All that is stored of a secret. A fast hash will do for 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
