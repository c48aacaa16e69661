"""The general models, with which every camera starts."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from watchline.server.access import FilteringViewer
from watchline.server.fields import Page
from watchline.server.problems import found
from watchline.server.routes.profiles import FILE, download
from watchline.vision.model import Model, shipped_names

router = APIRouter(prefix="/models", tags=["models"])


class ModelView(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, title="Model")

    name: str
    label: str = Field(serialization_alias="class")
    min_height_px: float = Field(description="The smallest objects that it was trained on.")


def _existing(name: str) -> Model:
    # `Model.load` would take any other name for a path.
    return Model.load(found(name if name in shipped_names() else None, "such model"))


@router.get("")
def list_models(caller: FilteringViewer) -> Page[ModelView]:
    return Page(items=[get_model(caller, name) for name in shipped_names()], next=None)


@router.get("/{name}")
def get_model(caller: FilteringViewer, name: str) -> ModelView:
    model = _existing(name)
    return ModelView(name=name, label=model.label, min_height_px=model.min_height_px)


@router.get("/{name}/file", response_class=Response, responses=FILE)
def download_model(caller: FilteringViewer, name: str) -> Response:
    """As `--model` takes it."""
    return download(_existing(name).to_bytes(), f"{name}.npz")
