"""Pages of rows by their id, which cost the same however deep they lie."""

from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Column, Select

Query = TypeVar("Query", bound=Select[*tuple[Any, ...]])


@dataclass(frozen=True, slots=True)
class Window:
    """At most `limit` rows: those that follow the id `after` in the chosen order."""

    after: int | None = None
    limit: int | None = None
    newest_first: bool = False

    def apply(self, query: Query, key: Column[int]) -> Query:
        if self.after is not None:
            query = query.where(key < self.after if self.newest_first else key > self.after)
        return query.order_by(key.desc() if self.newest_first else key).limit(self.limit)


EVERYTHING = Window()
