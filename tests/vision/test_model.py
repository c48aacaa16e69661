import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchline.vision import archive
from watchline.vision.errors import InputError
from watchline.vision.model import SCALE_STEP, Model, shipped_models, whole_picture
from watchline.vision.perspective import Perspective
from watchline.vision.profile import Profile

PERSON = Model.load("person")


def test_a_profile_opens_as_it_was_saved():
    vehicle = Model.load("vehicle")
    saved = Profile(
        {"person": Perspective(0.01, 0, 0.25, 0.07, 0.4, 0.01)}, {("person", "night"): PERSON}, {"vehicle": vehicle}
    )
    opened = Profile.load(saved.to_bytes())
    assert opened.perspectives == saved.perspectives
    for before, after in ((PERSON, opened.models["person", "night"]), (vehicle, opened.taught["vehicle"])):
        assert after.header() == before.header()
        np.testing.assert_array_equal(after.template.weights, before.template.weights)
        np.testing.assert_array_equal(after.template.biases, before.template.biases)


def pickled():
    buffer = io.BytesIO()
    np.savez(buffer, header=np.array({"kind": "model"}, object))
    return buffer.getvalue()


def bomb():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("header.npy", bytes(archive.MAX_BYTES + 1))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "not a Watchline model"),
        (lambda: PERSON.to_bytes()[:5000], "damaged"),
        (pickled, "not a Watchline model"),
        (bomb, "more than 64 MB"),
        (lambda: Profile().to_bytes(), "holds a profile, not a model"),
        (lambda: archive.pack("model", {"version": 99}, {}), "newer Watchline"),
        (lambda: archive.pack("model", PERSON.header(), Model.load("vehicle").arrays()), "damaged"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "model").write_bytes(content())
    with pytest.raises(InputError, match=cause):
        Model.load(tmp_path / "model")


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(InputError, match="person, vehicle"):
        Model.load("persn")


@given(st.integers(1, 2000), st.integers(1, 1200), st.floats(20, 200))
def test_a_whole_scan_covers_every_place_and_height_that_fits(width, height, smallest):
    window = PERSON.window
    regions = whole_picture(window, (width, height), smallest)
    if (tallest := min(height, width / window.aspect)) >= smallest:
        assert regions[-1, 2] * SCALE_STEP >= tallest
    for x, y, size, across, down in regions:
        cell = size / window.object_cells
        assert x - size * window.aspect / 2 <= 0.01 <= x + (across - 1) * cell + size * window.aspect / 2 - width + 0.02
        assert y - size / 2 <= 0.01 <= y + (down - 1) * cell + size / 2 - height + 0.02


def test_the_shipped_models_are_read_once():
    first = shipped_models().pop()
    assert shipped_models()[-1] is first
