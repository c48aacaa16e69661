"""The search's peer: a private PostgreSQL with PostGIS (Debian: postgresql-15-postgis-3), on a socket of its own."""

import os
import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psycopg

from benchmarks import month
from watchline.kernels.track_points import GRID

SETTINGS = {
    "listen_addresses": "",
    "shared_buffers": "3GB",  # the whole month
    "max_parallel_workers_per_gather": 0,
    "jit": "off",
    "autovacuum": "off",
    "fsync": "off",
    "wal_level": "minimal",
    "max_wal_senders": 0,
}

LINE_TESTS = ("path && %(shape)s AND ST_LineCrossingDirection(%(shape)s, path) <> 0", "ST_Intersects(path, %(shape)s)")
ZONE_TESTS = ("ST_Intersects(path, %(shape)s)",)


@contextmanager
def running(folder: Path) -> Iterator[psycopg.Connection]:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        raise SystemExit("PostgreSQL with PostGIS is not installed")
    user = "postgres" if os.getuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as sockets:
        folder.mkdir(parents=True, exist_ok=True)
        for path in (folder, sockets) if user else ():
            shutil.chown(path, user)
        quiet = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if not any(folder.iterdir()):
            subprocess.run([programs / "initdb", "-U", "postgres", "-A", "trust", folder], check=True, **quiet)
        options = [f"--{name}={value}" for name, value in SETTINGS.items()]
        server = subprocess.Popen([programs / "postgres", "-D", folder, "-k", sockets, *options], **quiet)
        try:
            while subprocess.run([programs / "pg_isready", "-h", sockets], **quiet).returncode:
                if server.poll() is not None:
                    raise SystemExit(f"PostgreSQL did not start in {folder}")
                time.sleep(0.1)
            # Values go into the text, so that the planner sees them and each shape is parsed once.
            options = {"autocommit": True, "cursor_factory": psycopg.ClientCursor}
            with psycopg.connect(host=sockets, user="postgres", **options) as connection:
                yield connection
        finally:
            server.terminate()
            server.wait()


def load(connection: psycopg.Connection, tracks: int) -> None:
    """Positions only, a row a track. It does nothing if they are there already."""
    if connection.execute("SELECT to_regclass('tracks')").fetchone()[0]:
        return
    with connection.transaction():
        connection.execute("CREATE EXTENSION postgis")
        connection.execute("CREATE TABLE tracks (id bigint, started bigint, path geometry(LineString))")
        with connection.cursor().copy("COPY tracks FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(["int8", "int8", "bytea"])
            for number, points in month.paths(tracks):
                places = np.column_stack([points["x"], points["y"]]) / GRID
                copy.write_row(
                    (number, int(points["time"][0]), struct.pack("<BII", 1, 2, len(places)) + places.tobytes())
                )
        connection.execute("CREATE INDEX ON tracks USING gist (path)")
        connection.execute("CREATE INDEX ON tracks (started)")
    connection.execute("VACUUM ANALYZE tracks")


def ask(connection: psycopg.Connection, rule: dict, test: str) -> int:
    """The number of tracks that pass the test. It fetches the first page too."""
    corners = ", ".join(f"{x} {y}" for x, y in rule["points"] + rule["points"][:1] * (rule["type"] == "zone"))
    shape = {"shape": f"POLYGON(({corners}))" if rule["type"] == "zone" else f"LINESTRING({corners})"}
    test = test.replace("%(shape)s", "%(shape)s::geometry")
    connection.execute(f"SELECT id FROM tracks WHERE {test} ORDER BY started DESC LIMIT 100", shape).fetchall()
    return connection.execute(f"SELECT count(*) FROM tracks WHERE {test}", shape).fetchone()[0]
