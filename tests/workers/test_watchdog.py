import threading
from unittest.mock import Mock

from tests.servers import until
from watchline.store.evidence import EvidenceFolder
from watchline.vision.analyzer import Analyzer
from watchline.vision.settings import AnalysisSettings
from watchline.workers import camera
from watchline.workers.evidence.darkroom import Darkroom
from watchline.workers.messages import Assign, Heartbeat, Plan, Setup
from watchline.workers.watchdog import SILENT_LOOKS, Watchdog
from watchline.workers.worker import Worker


def test_only_a_silent_worker_is_killed_and_a_pause_of_the_machine_is_no_silence():
    watchdog, (beating, silent, loading) = Watchdog(), (workers := (Mock(pid=1), Mock(pid=2), Mock(pid=3)))
    watchdog.hear(silent, Heartbeat({}))
    watchdog.look(workers, 0)
    watchdog.look(workers, 3600)
    assert not silent.kill.called
    for second in range(2 * SILENT_LOOKS):
        watchdog.hear(beating, Heartbeat({}))
        watchdog.look(workers, 3601 + second)
    assert (beating.kill.call_count, silent.kill.call_count, loading.kill.call_count) == (0, 1, 0)
    assert watchdog.forget(silent) and not watchdog.forget(beating)


def test_a_worker_whose_analysis_is_stuck_says_so_and_is_killed(tmp_path, monkeypatch):
    stuck, freed, process = threading.Event(), threading.Event(), Analyzer.process

    def stick(*arguments):
        stuck.set()
        freed.wait()
        return process(*arguments)

    monkeypatch.setattr(Analyzer, "process", stick)
    watchdog, end, bus = Watchdog(), Mock(pid=1), Mock()
    bus.send = lambda message: isinstance(message, Heartbeat) and watchdog.hear(end, message)
    worker = Worker(bus, Darkroom(EvidenceFolder(tmp_path)))
    worker._obey(Assign(1, 1, Plan(Setup("sim://empty", AnalysisSettings(), "UTC"), {})))
    until(stuck.is_set)
    try:
        for beat in range(camera.HUNG_ANALYSIS_BEATS + 1):
            assert not end.kill.called
            worker._beat(beat)
        assert end.kill.called
    finally:
        worker._release(1)
        freed.set()
        worker._cameras[1].join()
