import numpy as np
import pytest

from passdown_domain.rubric.reading.roles import weights
from training.train import WEIGHTS_PATH, trained


def test_training_gives_the_weights_that_ship():
    """Another processor may round a weight the other way, which can also move it past the cut."""
    again, shipped = trained(), weights()
    names = sorted(again.rows.keys() & shipped.rows.keys())
    ours, theirs = (np.frombuffer(b"".join(each.rows[name] for name in names), np.int8) for each in (again, shipped))
    assert len(names) > 0.99 * len(shipped.rows)
    assert np.abs(ours.astype(int) - theirs).max() <= 1, "Run `make train`."
    assert again.biases == pytest.approx(shipped.biases, abs=0.02)
    assert WEIGHTS_PATH.stat().st_size < 2_000_000
