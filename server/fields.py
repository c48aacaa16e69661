"""What every resource shares: ids, names, times and paging."""

from collections.abc import Callable, Sequence
from typing import Annotated, Generic, Literal, Protocol, TypeVar

from fastapi import Path
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, StringConstraints, WithJsonSchema

from watchline.rules.schema import Name as Name
from watchline.store.paging import Window
from watchline.store.times import iso as iso

API = "/api/v1"
LARGEST_ID = 2**63 - 1


Id = Annotated[int, Field(ge=0, le=LARGEST_ID)]
PathId = Annotated[int, Path(ge=0, le=LARGEST_ID)]
Url = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Time = Annotated[float, PlainSerializer(iso), WithJsonSchema({"type": "string", "format": "date-time"})]
"""Epoch seconds inside, ISO 8601 in a reply."""


class Strict(BaseModel):
    """A misspelt field or filter is an error, because ignoring it would give a wrong answer that looks right."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Numbered(Protocol):
    @property
    def id(self) -> int: ...


Stored = TypeVar("Stored", bound=Numbered)
Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass it as `after` for the next page. Null on the last one.")


class Paging(Strict):
    after: Id | None = Field(default=None, description="The `next` of the page before, or any item's id.")
    limit: int = Field(default=100, ge=1, le=1000)
    order: Literal["oldest", "newest"] = Field(default="oldest", description="Which come first.")

    @property
    def window(self) -> Window:
        """One row more than a page, which shows whether another follows."""
        return Window(self.after, self.limit + 1, self.order == "newest")

    def page(self, rows: Sequence[Stored], view: Callable[[Stored], Item]) -> Page[Item]:
        shown = rows[: self.limit]
        return Page(items=[view(row) for row in shown], next=str(shown[-1].id) if len(rows) > self.limit else None)
