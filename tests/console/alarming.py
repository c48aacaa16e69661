"""Alarms without a track, so that the console asks for no picture that a test did not store."""

from watchline.store.occurrence import Occurrence


def raise_alarms(gate, *times):
    gate.report(events=[Occurrence("line", at, True, "normal", gate.rule, 1) for at in times])
