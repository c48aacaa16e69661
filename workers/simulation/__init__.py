"""A simulated camera: seeded scenes with exact ground truth."""

from watchline.workers.simulation.actors import Cat, Occluder, Vehicle, Wait, Walker
from watchline.workers.simulation.effects import Flash, Headlights, Infrared, LightChange, Shake
from watchline.workers.simulation.nature import Foliage, Insect, Rain, Water
from watchline.workers.simulation.presets import empty, night, street
from watchline.workers.simulation.scene import Scene, Sighting, Truth
from watchline.workers.simulation.view import View

__all__ = [
    "Cat", "Flash", "Foliage", "Headlights", "Infrared", "Insect", "LightChange", "Occluder", "Rain", "Scene", "Shake",
    "Sighting", "Truth", "Vehicle", "View", "Wait", "Walker", "Water", "empty", "night", "street",
]  # fmt: skip
