"""The track tables. A run is one epoch of one camera: one tracker, and one engine that saw its points in order."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from watchline.store.schema import Id, metadata

runs = Table(
    "track_runs",
    metadata,
    Column("camera", Id, ForeignKey("cameras.id"), primary_key=True),
    Column("epoch", BigInteger, primary_key=True),
    Column("classes", JSON, nullable=False),
    Column("started", BigInteger, nullable=False),
    Column("known", BigInteger, nullable=False),
    Column("settled", BigInteger, nullable=False),
    # Its worker is gone, so a track that never ended is over too.
    Column("closed", Boolean, nullable=False),
)

log = Table(
    "track_log",
    metadata,
    Column("camera", Id, ForeignKey("cameras.id"), primary_key=True),
    Column("epoch", BigInteger, primary_key=True),
    Column("known", BigInteger, primary_key=True),
    Column("settled", BigInteger, nullable=False),
    Column("points", LargeBinary, nullable=False),
)

calibrations = Table(
    "calibrations",
    metadata,
    Column("id", Id, primary_key=True),
    Column("camera", Id, ForeignKey("cameras.id"), nullable=False, index=True),
    Column("since", Double, nullable=False),  # seconds
    Column("definition", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# Each saved rule's events by the quarter of an hour, from which hours and days add up in every time zone.
tallies = Table(
    "tallies",
    metadata,
    Column("rule", Id, ForeignKey("rules.id"), primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("direction", Text, primary_key=True),  # these two are empty for an event that has none
    Column("label", Text, primary_key=True),
    Column("count", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# The fields are described in blocks.py. The large ones come last, where SQLite need not step over them.
blocks = Table(
    "track_blocks",
    metadata,
    Column("token", BigInteger, nullable=False, unique=True),
    Column("camera", Id, ForeignKey("cameras.id"), primary_key=True),
    Column("epoch", BigInteger, primary_key=True),
    Column("known", BigInteger, primary_key=True),
    Column("format", Integer, nullable=False),
    Column("settled", BigInteger, nullable=False),
    Column("since", BigInteger, nullable=False),
    Column("first_time", BigInteger, nullable=False),
    Column("first_new", BigInteger, nullable=False),
    Column("last_new", BigInteger, nullable=False),
    Column("rows", Integer, nullable=False),
    Column("cells", BigInteger, nullable=False),
    Column("open_tracks", LargeBinary, nullable=False),
    Column("cut", LargeBinary, nullable=False),
    Column("heat", LargeBinary, nullable=False),
    Column("whole", LargeBinary, nullable=False),
    Index(None, "camera", "epoch", "last_new"),
)
