import os
from pathlib import Path

import pytest

from watchline.vision.errors import InputError
from watchline.workers.offline.staging import Staging


def test_an_earlier_output_is_replaced_only_by_a_finished_one(tmp_path):
    target = tmp_path / "tracks.txt"
    target.write_text("earlier")
    target.chmod(0o600)
    with pytest.raises(KeyboardInterrupt), Staging() as staging:
        staging.draft(target).write_text("half")
        raise KeyboardInterrupt
    assert target.read_text() == "earlier" and list(tmp_path.iterdir()) == [target]
    with Staging() as staging:
        staging.draft(target).write_text("whole")
    assert target.read_text() == "whole" and target.stat().st_mode & 0o777 == 0o600


def test_targets_that_would_lose_something_are_refused(tmp_path):
    video = tmp_path / "video.mp4"
    video.touch()
    (tmp_path / "link.mp4").symlink_to(video)
    causes = {"link.mp4": "is an input", "out.txt": "two outputs", ".": "is a folder", "absent/a": "does not exist"}
    with Staging([video]) as staging:
        staging.draft(tmp_path / "out.txt")
        for name, cause in causes.items():
            with pytest.raises(InputError, match=cause):
                staging.draft(tmp_path / name)


def test_a_device_is_written_to_and_not_replaced():
    assert Staging().draft(Path(os.devnull)) == Path(os.devnull)
