from watchline.workers.sources import tape as tapes
from watchline.workers.sources.tape import Format, Piece, Tape


class Recording:
    """Ten pieces of 100 bytes a second."""

    def __init__(self, keyframe_seconds=2):
        self.clips = {}
        self.tape = Tape(8, self.keep)
        self.tape.describe(Format("h264", b"", (16, 16)))
        self._count, self._every = 0, keyframe_seconds * 10

    def keep(self, name, stretches):
        self.clips[name] = [piece.time for stretch in stretches for piece in stretch.pieces]

    def until(self, seconds):
        while self._count <= seconds * 10:
            self.tape.add(Piece(100 + self._count / 10, None, bytes(100)), self._count % self._every == 0)
            self._count += 1

    @property
    def held_bytes(self):
        return sum(len(piece.data) for stretch in self.tape._stretches for piece in stretch.pieces)


def test_a_clip_begins_at_the_keyframe_before_its_start_and_comes_once_it_is_over():
    recording = Recording()
    recording.until(60)
    assert recording.held_bytes <= 10 * 10 * 100
    name = recording.tape.cut(155, 165)
    recording.until(65)
    assert (name, recording.clips) == (154_000, {})
    recording.until(66)
    assert recording.clips == {name: [100 + step / 10 for step in range(540, 651)]}


def test_alarms_share_a_clip_while_it_stays_short_and_each_is_whole_in_its_own():
    recording, names = Recording(), {}
    for second in range(10, 100, 3):
        recording.until(second)
        names[100 + second] = recording.tape.cut(95 + second, 105 + second)
    recording.until(110)
    assert 3 <= len(recording.clips) <= 6
    for time, name in names.items():
        clip = recording.clips[name]
        assert clip[0] <= time - 5 and time + 5 <= clip[-1] <= clip[0] + tapes.SHARED_SECONDS


def test_two_clips_from_one_keyframe_have_two_names():
    recording = Recording(keyframe_seconds=600)
    recording.until(10)
    first = recording.tape.cut(105, 111)
    recording.until(20)
    assert recording.tape.cut(115, 121) not in (None, first)


def test_memory_is_bounded_without_keyframes_and_a_clip_then_ends_early(monkeypatch):
    monkeypatch.setattr(tapes, "MOST_BYTES", 20_000)
    recording = Recording(keyframe_seconds=600)
    recording.until(10)
    name = recording.tape.cut(105, 190)
    recording.until(80)
    assert recording.held_bytes <= 20_000 and recording.clips[name][-1] == 120
    assert recording.tape.cut(175, 185) is None


def test_pieces_after_a_loss_wait_for_a_keyframe():
    recording = Recording()
    recording.until(0.5)
    name = recording.tape.cut(100, 110)
    recording.tape.interrupt(same_stream=True)
    recording.until(2.1)
    recording.tape.finish()
    assert recording.clips[name] == [100, 100.1, 100.2, 100.3, 100.4, 100.5, 102, 102.1]


def test_a_stream_too_rich_for_the_tape_still_shows_both_sides_of_each_alarm(monkeypatch):
    monkeypatch.setattr(tapes, "MOST_BYTES", 6000)
    recording, names = Recording(keyframe_seconds=1), {}
    for second in range(20, 40, 2):
        recording.until(second)
        names[100 + second] = recording.tape.cut(95 + second, 105 + second)
    recording.until(50)
    for time, name in names.items():
        assert recording.clips[name][0] <= time - 1 and recording.clips[name][-1] >= time + 1
