"""Refuses the parts of a query string that would be dropped without a word, and so leave a wrong answer."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, get_origin

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import APIRoute

from watchline.server.problems import about
from watchline.vision.errors import InputError


@dataclass(frozen=True)
class QueryTerms:
    """What one route takes."""

    repeatable: Mapping[str, bool]
    """By the name of each parameter."""
    takes_any: bool
    """Players and dashboards add a parameter of their own to the link of a picture, to get past their cache."""

    @classmethod
    def of(cls, route: APIRoute) -> Self:
        fields = [field for field in get_flat_params(route.dependant) if _is_in_query(field.field_info)]
        media = route.responses.get(200, {}).get("content", {})
        return cls(
            {field.alias: get_origin(field.field_info.annotation) is list for field in fields},
            any(kind.startswith(("image/", "video/")) for kind in media),
        )

    def check(self, request: Request) -> None:
        for name, times in Counter(name for name, _ in request.query_params.multi_items()).items():
            with about(name):
                if name not in self.repeatable and not self.takes_any:
                    raise InputError(f"this request takes {', '.join(self.repeatable) or 'nothing'} in its URL")
                if times > 1 and self.repeatable.get(name) is False:
                    raise InputError("this request takes only one")


def _is_in_query(info: object) -> bool:
    """The members of a query's model do not say where they are."""
    return getattr(info, "in_", Query.in_) == Query.in_
