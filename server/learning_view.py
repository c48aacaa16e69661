"""A camera's learning, as the API shows it."""

import time
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from watchline.server.fields import Time
from watchline.server.runtime import Runtime
from watchline.store.learning import Learning
from watchline.store.lessons import Rounds
from watchline.vision.profile import LIGHTS, Light


class LightView(BaseModel):
    model_config = ConfigDict(title="LearningOfOneLight")

    rounds: int = Field(description="How often it has tried, since it was added or last moved.")
    last: Time | None
    next: Time | None = Field(description="When it samples again, if that is still to come.")
    sampled: float = Field(description="How full its present sample is, from 0 to 1.")


class LearningView(BaseModel):
    model_config = ConfigDict(title="Learning")

    state: Literal["sampling", "learning", "resting", "frozen"]
    profile: int | None = Field(description="The profile in use. Without one, the general models are.")
    frozen: bool
    moved: Time | None = Field(description="When it was found moved, until someone confirms its rules and masks.")
    lights: dict[Light, LightView]


def view(runtime: Runtime, state: Learning) -> LearningView:
    health, now = runtime.supervisor.health(state.camera), time.time()
    lessons = {lesson.light: lesson for lesson in state.lessons}
    lights = {}
    for light in LIGHTS:
        rounds, lesson = state.rounds.get(light, Rounds()), lessons.get(light)
        lights[light] = LightView(
            rounds=rounds.tried,
            last=rounds.last,
            next=lesson.start if lesson and lesson.start > now else None,
            sampled=round(health.sampled.get(lesson, 0) / lesson.shots, 2) if lesson else 0,
        )
    doing: Literal["sampling", "learning", "resting", "frozen"] = "sampling"
    if state.frozen:
        doing = "frozen"
    elif runtime.tutor.teaching == state.camera or any(each.sampled == 1 for each in lights.values()):
        doing = "learning"
    elif lights[health.light or "day"].next:
        doing = "resting"
    return LearningView(state=doing, profile=state.profile, frozen=state.frozen, moved=state.moved, lights=lights)
