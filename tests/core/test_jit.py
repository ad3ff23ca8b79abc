"""Kernels work whatever has become of numba's cache, and with numba switched off."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba import config
from numpy.testing import assert_allclose

from softnn.core.jit import kernel


def double(number):
    return 2 * number


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_mends_itself(files, kept, tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    kernel(double)(1)
    (path,) = tmp_path.rglob(files)
    os.truncate(path, int(kept * path.stat().st_size))
    assert kernel(double)(2) == 4
    again = kernel(double)
    assert again(3) == 6
    assert again.stats.cache_hits


JOB = """
import numpy as np, softnn
rows = softnn.load_example()[:24]
model = softnn.SoftClassifier("linear", language="en", model_options={"context": False})
points = np.random.default_rng(0).normal(size=(24, 3))
found = [model.fit(rows["text"], rows["label"]).predict_proba(rows["text"])] + [
    softnn.FuzzyKMeans(3, m=m, hard=m == 3, n_init=1, max_iter=4, random_state=0).fit(points).memberships_
    for m in (1.3, 1.5, 2, 3)
]
"""


def test_with_numba_switched_off_the_answers_are_the_same(tmp_path):
    command = [
        sys.executable,
        "-Werror::RuntimeWarning",
        "-c",
        f"{JOB}np.save('found', np.hstack(found))",
    ]
    subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, cwd=tmp_path, check=True)
    exec(JOB, compiled := {})
    assert_allclose(np.load(tmp_path / "found.npy"), np.hstack(compiled["found"]), atol=1e-3)
