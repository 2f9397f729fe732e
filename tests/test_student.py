"""Student's t, which intervals, pooling and detectors share."""

import math

import pytest
from scipy import stats

from benchreg.tools import student_critical_value, student_p_value


@pytest.mark.parametrize("freedom", [1, 1.3, 2, 3, 4.7, 9, 30, 250.5, 5_000, 1_000_000])
def test_students_distribution_agrees_with_scipy(freedom):
    assert student_critical_value(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-8)
    for t in (0, 1e-6, -0.3, 1, 1.7, 1.75, -2, 4, 12, 30, math.inf):
        assert student_p_value(t, freedom) == pytest.approx(2 * stats.t.sf(abs(t), freedom), rel=1e-8, abs=0)
