import os
import platform
import subprocess
import sys

import pytest

from tests.parts import program

SCRIPT = """
import numpy as np
from watchline.kernels import sgd
from watchline.kernels.hog import Picture
from watchline.vision.model import Model, whole_picture

random, model = np.random.default_rng(0), Model.load("person")
picture = Picture(np.kron(random.integers(0, 255, (20, 20), np.uint8), np.ones((6, 6), np.uint8)))
print(model.template.scan(picture, whole_picture(model.window, picture.size, 60), -9)[:, 4].max())
samples = random.integers(0, 63, (50, 200), np.uint8)
print(sgd.fit(samples, *sgd.class_bounds(samples[:, 0] > 30), np.arange(200) % 50, 50).scores(samples)[0])
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has a choice of instructions")
def test_a_cpu_without_avx_gets_the_same_results():
    # OpenBLAS would otherwise obey a setting that names the real CPU.
    environment = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    old, new = (
        [
            float(line)
            for line in subprocess.check_output([*prefix, sys.executable, "-c", SCRIPT], env=environment).split()
        ]
        for prefix in ([program("qemu-x86_64"), "-cpu", "Nehalem"], [])
    )
    assert len(old) == 2
    assert old == pytest.approx(new, abs=0.02)
