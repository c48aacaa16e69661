from contextlib import closing

import pytest
from alembic import command

from watchline.migrations import configuration, open_database
from watchline.vision.errors import InputError


def test_the_revisions_make_exactly_the_tables(tmp_path):
    with closing(open_database(tmp_path / "w.db")) as database, database.write() as connection:
        command.check(configuration(connection))


def test_no_id_that_others_may_hold_can_be_reused(tmp_path):
    with closing(open_database(tmp_path / "w.db")) as database, database.read() as connection:
        made = dict(connection.exec_driver_sql("SELECT name, sql FROM sqlite_master").all())
    assert all("AUTOINCREMENT" in made[table] for table in ("events", "cameras", "rules", "destinations"))


def test_a_newer_database_is_refused(tmp_path):
    with closing(open_database(tmp_path / "w.db")) as database, database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer release"):
        open_database(tmp_path / "w.db")


def test_another_kind_of_file_is_refused_untouched(tmp_path):
    (tmp_path / "w.db").write_text("shopping list\n" * 100)
    with pytest.raises(InputError, match="not a database"):
        open_database(tmp_path / "w.db")
    assert (tmp_path / "w.db").read_text() == "shopping list\n" * 100
