from sqlalchemy import event

from watchline.store import cameras, events
from watchline.store.events import EventFilter
from watchline.store.occurrence import Occurrence
from watchline.store.paging import Window
from watchline.vision.settings import AnalysisSettings

DAY = 86400


def test_a_page_of_a_long_range_does_not_sort_the_whole_range(connection):
    camera = cameras.add(connection, "gate", "sim://empty", 0, analysis=AnalysisSettings()).id
    for day in range(1, 40):
        events.add(connection, camera, 1, Occurrence("online", day * DAY, False))
    asked = []
    event.listen(connection, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
    page = events.find(connection, EventFilter(since=DAY, until=31 * DAY), Window(None, 2, newest_first=True))
    assert [one.id for one in page] == [30, 29]
    [(statement, values)] = asked
    assert "TEMP B-TREE" not in str(connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values).all())
