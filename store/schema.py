"""The tables, on the one MetaData that the migrations follow. The track tables join it in `store.tracks`.

Times are seconds from the Unix epoch. Ids are never reused, so a stored or announced one keeps its meaning.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

Id = BigInteger().with_variant(Integer, "sqlite")
"""64 bits on both databases. SQLite numbers rows by itself only when the key is spelled INTEGER."""


def _numbered(name: str, *parts: Column[Any] | Index) -> Table:
    return Table(name, metadata, Column("id", Id, primary_key=True), *parts, sqlite_autoincrement=True)


cameras = _numbered(
    "cameras",
    Column("name", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("main_url", Text),
    Column("playback_url", Text),
    Column("enabled", Boolean, nullable=False),
    Column("analysis", JSON, nullable=False),
    Column("privacy_masks", JSON, nullable=False, default=[]),
    Column("ignore_areas", JSON, nullable=False, default=[]),
    Column("evidence", JSON, nullable=False, default={}),
    # Added by --camera, and not changed through the API since.
    Column("given", Boolean, nullable=False, default=False),
    Column("created", Double, nullable=False),
    # A removed camera keeps its row, because its events and tracks outlive it.
    Column("removed", Double),
    # Rises whenever a worker is given the camera. Messages from an earlier owner are refused.
    Column("epoch", BigInteger, nullable=False),
    # The last message of this epoch that was committed, which makes a repeat harmless.
    Column("sequence", BigInteger, nullable=False),
    # An offline event stands without its online event. Stored, so that a restart raises no second one.
    Column("offline", Boolean, nullable=False),
)

rules = _numbered(
    "rules",
    Column("camera", Id, ForeignKey("cameras.id"), nullable=False, index=True),
    Column("version", Integer, nullable=False),
    Column("removed", Double),
)

rule_versions = Table(
    "rule_versions",
    metadata,
    Column("rule", Id, ForeignKey("rules.id"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("created", Double, nullable=False),
    Column("definition", JSON, nullable=False),
)

# The id is also the cursor: writers of events take turns, so ids rise in commit order.
events = _numbered(
    "events",
    Column("camera", Id, ForeignKey("cameras.id"), nullable=False),
    Column("type", Text, nullable=False),
    Column("time", Double, nullable=False, index=True),
    Column("alarm", Boolean, nullable=False),
    Column("priority", Text),
    Column("rule", Id, ForeignKey("rules.id")),
    Column("rule_version", Integer),
    # With the camera, these two name the track.
    Column("epoch", BigInteger, nullable=False),
    Column("track", BigInteger),
    Column("label", Text),
    # What only some types have, such as a line's direction.
    Column("details", JSON, nullable=False),
    # With the camera, these times in ms name the files.
    Column("snapshot", BigInteger),
    Column("clip", BigInteger),
    # Why it is no alarm although its rule raises them, or that it comes from an imported file.
    Column("silenced", Text),
    # Only an alarm has one: "open", and then what it was closed as.
    Column("status", Text),
    Column("note", Text),
    Column("closed", Double),
    Column("closed_by", Text),
    Column("acknowledged", Double),
    Column("acknowledged_by", Text),
    Index(None, "camera", "id"),
    Index(None, "rule", "id"),
    # These two hold only the alarms, and all that the console asks of them.
    Index(
        "ix_alarms",
        "alarm",
        "id",
        "camera",
        "rule",
        "time",
        "status",
        "acknowledged",
        "priority",
        sqlite_where=text("status IS NOT NULL"),
    ),
    Index(
        "ix_alarms_by_state",
        "status",
        "acknowledged",
        "id",
        "camera",
        "priority",
        sqlite_where=text("status IS NOT NULL"),
    ),
)

groups = _numbered(
    "camera_groups",
    Column("name", Text, nullable=False),
    Column("cameras", JSON, nullable=False),
    # When it was last armed, disarmed or snoozed.
    Column("changed", Double, nullable=False),
    # In the past while it is armed, and far in the future while it is disarmed.
    Column("silent_until", Double, nullable=False),
)

# When a group kept a camera's rules from alarming. Rows outlive their group, because events can arrive late.
silences = _numbered(
    "silences",
    Column("camera", Id, ForeignKey("cameras.id"), nullable=False),
    Column("group", Id, nullable=False),
    Column("reason", Text, nullable=False),
    Column("start", Double, nullable=False),
    Column("end", Double, nullable=False),
    Index(None, "camera", "end"),
    Index(None, "group", "end"),
)

# The times of these three tables are ms, like those of the tracks.
areas = _numbered(
    "areas",
    Column("definition", JSON, nullable=False),
    Column("start", BigInteger, nullable=False),
    # The resets up to this time are among its steps.
    Column("reset_until", BigInteger, nullable=False),
    # When to compare it with its capacity even if nobody crosses a line.
    Column("due", BigInteger, index=True),
    # A capacity alarm stands without its end.
    Column("over", Boolean, nullable=False),
)

area_lines = _numbered(
    "area_lines",
    Column("area", Id, ForeignKey("areas.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("rule", Id, ForeignKey("rules.id"), nullable=False, index=True),
    Column("inward", Text, nullable=False),
    Column("start", BigInteger, nullable=False),
    Column("end", BigInteger, nullable=False),
)

# Every change of an area's count, a row for each quarter of an hour that has any: see store.areas.ledger.
area_steps = Table(
    "area_steps",
    metadata,
    Column("area", Id, ForeignKey("areas.id", ondelete="CASCADE"), primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("last_set", BigInteger),
    Column("steps", LargeBinary, nullable=False),
    Index(None, "area", "last_set"),
)

# When each camera was really analysed, so that "nobody came" differs from "nobody looked".
coverage = Table(
    "coverage",
    metadata,
    Column("camera", Id, ForeignKey("cameras.id"), primary_key=True),
    Column("start", Double, primary_key=True),
    Column("end", Double, nullable=False),
)

imports = _numbered(
    "imports",
    Column("camera", Id, ForeignKey("cameras.id"), nullable=False),
    Column("file", Text, nullable=False),
    # These three are null until all of it is stored.
    Column("start", Double),
    Column("end", Double),
    Column("published", Double),
)

tokens = _numbered(
    "tokens",
    Column("name", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    # Null is every camera, here and for a user.
    Column("cameras", JSON(none_as_null=True)),
    Column("created", Double, nullable=False),
)

users = _numbered(
    "users",
    Column("name", Text, nullable=False),
    # The name without its letter case.
    Column("login", Text, nullable=False, unique=True),
    Column("password_hash", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("cameras", JSON(none_as_null=True)),
    Column("created", Double, nullable=False),
    Column("last_sign_in", Double),
    Column("last_address", Text),
)

# Each has either a user or a token.
sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("user", Id, ForeignKey("users.id", ondelete="CASCADE"), index=True),
    Column("token", Id, ForeignKey("tokens.id", ondelete="CASCADE"), index=True),
    Column("used", Double, nullable=False, index=True),
)

displays = _numbered(
    "displays",
    Column("name", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("areas", JSON, nullable=False),
    Column("created", Double, nullable=False),
)

audit = _numbered(
    "audit",
    Column("time", Double, nullable=False, index=True),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("address", Text),
    Column("details", JSON, nullable=False),
    Column("user", Id),
    Column("token", Id),
)
