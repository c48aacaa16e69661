from watchline.store.occurrence import Occurrence
from watchline.workers import outbox as module
from watchline.workers.messages import Committed, Findings
from watchline.workers.outbox import MOST_UNCONFIRMED, RESEND_SECONDS, Outbox


def test_a_report_is_sent_again_until_it_is_committed():
    sent = []
    outbox = Outbox(1, 5, sent.append)
    outbox.add(Findings())
    outbox.add(Findings())
    outbox.confirm(Committed(1, 4, 99))
    outbox.confirm(Committed(1, 5, 1))
    for now in (0, RESEND_SECONDS / 2, RESEND_SECONDS):
        outbox.resend_if_ignored(now)
    assert [report.sequence for report in sent] == [1, 2, 2]
    outbox.confirm(Committed(1, 5, 2))
    outbox.resend_if_ignored(100)
    assert len(sent) == 3 and len(outbox) == 0


def test_a_long_outage_costs_the_oldest_tracks_but_no_alarm(monkeypatch):
    monkeypatch.setattr(module, "MOST_WAITING", 10)
    sent = []
    outbox = Outbox(1, 1, sent.append)
    for second in range(100):
        alarms = [Occurrence("line", second, True)] if second % 20 == 0 else []
        outbox.add(Findings(events=alarms, analysed=(second, second + 1)))
    assert len(outbox) == MOST_UNCONFIRMED + 10 and outbox.lost == 100 - len(outbox)
    while len(outbox):
        outbox.confirm(Committed(1, 1, sent[-1].sequence))
    assert [report.sequence for report in sent] == list(range(1, len(sent) + 1))
    assert [event.time for report in sent for event in report.findings.events] == [0, 20, 40, 60, 80]
    assert sent[-1].findings.analysed == (99, 100)


def test_a_stale_owner_gives_up():
    outbox = Outbox(1, 1, lambda report: None)
    outbox.add(Findings())
    outbox.confirm(Committed(1, 2, 0))
    outbox.add(Findings())
    assert outbox.disowned and len(outbox) == 0
