import stat
from contextlib import closing

import pytest
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from watchline.migrations import open_database
from watchline.store import cameras, coverage, schema, tokens
from watchline.store.folder import DataFolder
from watchline.vision.errors import InputError
from watchline.vision.settings import AnalysisSettings


@pytest.fixture
def database(tmp_path):
    with closing(open_database(DataFolder(tmp_path / "data").database)) as database:
        yield database


def add_camera(connection, url="sim://street"):
    return cameras.add(connection, "gate", url, 0, analysis=AnalysisSettings()).id


def test_a_failed_transaction_leaves_nothing(database):
    with pytest.raises(IntegrityError), database.write() as connection:
        add_camera(connection)
        coverage.add(connection, 99, 0, 1)
    with database.read() as connection:
        assert cameras.find(connection) == []


def test_a_reader_sees_one_moment_and_holds_up_no_writer(database):
    with database.read() as reading:
        assert cameras.find(reading) == []
        with database.write() as connection:
            add_camera(connection)
        assert cameras.find(reading) == []


def test_a_database_error_does_not_quote_a_password(database):
    with pytest.raises(IntegrityError) as caught, database.write() as connection:
        cameras.add(connection, None, "rtsp://u:" + "hunter2@host", 0, analysis=AnalysisSettings())
    assert "hunter2" not in str(caught.value)


def test_a_removed_camera_forgets_its_password(database):
    with database.write() as connection:
        cameras.remove(connection, add_camera(connection, "rtsp://u:hunter2@host"), 1)
        assert "hunter2" not in str(connection.execute(select(schema.cameras)).all())


def test_coverage_joins_touching_intervals_and_is_cut_to_the_range(database):
    with database.write() as connection:
        camera, other = add_camera(connection), add_camera(connection)
        for start, end in [(0, 1), (1, 2), (2, 5), (7, 8), (8, 9), (20, 30)]:
            coverage.add(connection, camera, start, end)
        coverage.add(connection, other, 5, 7)
        assert coverage.analysed(connection, camera, -5, 100) == [(0, 5), (7, 9), (20, 30)]
        assert coverage.analysed(connection, camera, 3, 8.5) == [(3, 5), (7, 8.5)]
        assert coverage.analysed(connection, camera, 9, 20) == []


def test_tokens_are_stored_hashed_and_a_new_preset_replaces_the_old(database):
    with database.write() as connection:
        made = tokens.create(connection, "vms", 0)
        tokens.preset(connection, "first-secret", 0)
        tokens.preset(connection, "second-secret", 1)
        assert tokens.identify(connection, made).name == "vms"
        assert tokens.identify(connection, "first-secret") is None
        assert tokens.identify(connection, "second-secret").name == tokens.FIRST
        stored = str(connection.execute(select(schema.tokens)).all())
    assert made not in stored and "second-secret" not in stored


@pytest.mark.parametrize("shared", [False, True])
def test_nothing_stored_is_readable_by_others(tmp_path, shared):
    tmp_path.chmod(0o755)
    if shared:
        (tmp_path / "notes.txt").touch()
    folder = DataFolder(tmp_path)
    with closing(open_database(folder.database)):
        ours = [path for path in tmp_path.iterdir() if path.name != "notes.txt"]
        assert {"watchline.db", "watchline.db-wal", "thumbnails"} <= {path.name for path in ours}
        assert not any(path.stat().st_mode & 0o077 for path in ours)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == (0o755 if shared else 0o700)


def test_a_folder_takes_one_server_at_a_time(tmp_path):
    with DataFolder(tmp_path).locked(), pytest.raises(InputError, match="another"), DataFolder(tmp_path).locked():
        pass
    with DataFolder(tmp_path).locked():
        pass
