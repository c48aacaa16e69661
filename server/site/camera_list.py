"""A list of cameras in CSV, as spreadsheets save it."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from watchline.server.problems import about
from watchline.server.site import cameras as camera_steps
from watchline.server.site.cameras import Wish
from watchline.server.site.description import MOST_CAMERAS, CameraEntry, GroupEntry, parsed
from watchline.server.site.groups import store_group
from watchline.server.site.plan import Plan
from watchline.store import arming
from watchline.vision.errors import InputError
from watchline.workers.sources.login import with_login, without_login

_HEADINGS = {
    "name": ("name", "camera", "cameraname"),
    "url": ("url", "streamurl", "rtspurl", "cameraurl", "stream", "substream", "substreamurl"),
    "main_url": ("mainurl", "mainstream", "mainstreamurl"),
    "username": ("username", "user", "login"),
    "password": ("password", "pass", "pwd"),
    "group": ("group", "groupname", "cameragroup"),
}
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 30

Row = tuple[int, list[str]]


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for number, cells in enumerate(reader, 1):
        if any(cells := [cell.strip() for cell in cells]):
            yield number, cells


def _columns(cells: list[str]) -> dict[str, int]:
    plain = [re.sub(r"\(.*\)|[\W_]", "", cell.casefold()) for cell in cells]
    columns = {}
    for field, headings in _HEADINGS.items():
        if heading := next((heading for heading in headings if heading in plain), None):
            if plain.count(heading) > 1:
                raise InputError(f"it has two columns named {heading}")
            columns[field] = plain.index(heading)
    return columns


def _table(content: bytes) -> tuple[list[str], list[Row]]:
    """The header, and the rows below it."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError('it is not text in UTF-8: save it as "CSV UTF-8"') from None
    for separator in _SEPARATORS:
        rows = _rows(text, separator)
        with suppress(csv.Error):
            for _, header in islice(rows, _MOST_TITLE_ROWS):
                if {"name", "url"} <= _columns(header).keys():
                    below = [(number, cells) for number, cells in rows if cells != header]
                    if not 0 < len(below) <= MOST_CAMERAS:
                        raise InputError(f"it should list from 1 to {MOST_CAMERAS:,} cameras, not {len(below):,}")
                    return header, below
    raise InputError("it needs a header with the columns name and url. Optional: main_url, username, password, group")


def _entry(row: dict[str, str]) -> CameraEntry:
    """An empty cell leaves that setting as it is."""
    if missing := [name for name in ("name", "url") if name not in row]:
        raise InputError(f"the {missing[0]} is missing")
    if any("\n" in cell or "\r" in cell for cell in row.values()):
        raise InputError("a cell runs over several lines: is a quotation mark not closed?")
    fields = {"name": row["name"]}
    for name in ("url", "main_url"):
        if name in row:
            with about(name):
                fields[name] = with_login(row[name], row.get("username"), row.get("password"))
    return parsed(CameraEntry, fields)


def apply(plan: Plan, content: bytes, *, check: bool) -> None:
    with plan.at("the file"):
        header, rows = _table(content)
    if not plan.outcome.ok:
        return
    columns = _columns(header)
    wishes: list[Wish] = []
    members: dict[str, list[Wish]] = defaultdict(list)
    first_rows: dict[tuple[str, str], int] = {}
    for number, cells in rows:
        with plan.at(where := f"row {number}"):
            if any(cells[len(header) :]):
                raise InputError("it has more cells than the header: put quotation marks around one with a separator")
            row = {name: cells[place] for name, place in columns.items() if any(cells[place : place + 1])}
            wish = Wish(where, _entry(row))
            for key in (("name", row["name"].casefold()), ("url", without_login(row["url"]))):
                if first_rows.setdefault(key, number) != number:
                    raise InputError(f"row {first_rows[key]} has the same {key[0]}")
            if "group" in row:
                members[parsed(GroupEntry, {"name": row["group"], "cameras": []}).name].append(wish)
            wishes.append(wish)

    camera_steps.recognise(plan, wishes)
    camera_steps.admit(plan, wishes, check)
    with plan.transaction() as connection:
        camera_steps.store(plan, connection, wishes)
        spellings: dict[str, list[str]] = defaultdict(list)
        for name in members:
            spellings[name.casefold()].append(name)
        stored = {group.name.casefold(): group for group in reversed(arming.find(connection))}
        for folded, names in spellings.items():
            before = stored.get(folded)
            joining = {wish.camera.id for name in names for wish in members[name] if wish.camera}
            name, staying = (before.name, before.cameras) if before else (names[0], [])
            store_group(plan, connection, name, before, joining.union(staying))
