import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from analyzer.stats import rasm


def power_sums(values):
    return np.array([np.sum(np.asarray(values, float) ** k) for k in range(rasm.POWERS)])


def test_rasm_is_the_log_odds_and_stays_finite():
    found = rasm.rasm(np.array([0.4, 0.1, 0.0, 1.0]), np.array([0.1, 0.4, 0.0, 0.0]))
    assert found == pytest.approx([np.log(4), -np.log(4), 0, np.log(1e10)])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(-230, 230), min_size=4, max_size=60).filter(lambda v: len(set(v)) > 1))
def test_moments_agree_with_scipy(tenths):
    values = np.array(tenths) / 10
    n, g, k = len(values), stats.skew(values, bias=False), stats.kurtosis(values, bias=False)
    sums = power_sums(values)
    assert rasm.skewness(sums) == pytest.approx(g, abs=1e-4)
    assert rasm.kurtosis(sums) == pytest.approx(k, abs=1e-3)
    assert rasm.bimodality(sums) == pytest.approx(
        (g**2 + 1) / (k + 3 * (n - 1) ** 2 / ((n - 2) * (n - 3))), 1e-3
    )


def test_a_uniform_distribution_has_bimodality_five_ninths():
    assert rasm.bimodality(power_sums(np.linspace(-3, 9, 100_000))) == pytest.approx(5 / 9, abs=1e-3)


@pytest.mark.parametrize("values", [[], [1.0], [1.0, 2.0], [23.02585] * 1000, [0.0] * 9])
def test_too_few_or_equal_values_have_no_shape(values):
    for moment in (rasm.skewness, rasm.kurtosis, rasm.bimodality):
        assert np.isnan(moment(power_sums(values)))


@pytest.mark.parametrize("n", [2, 30, 3000])
def test_density_agrees_with_scipy(n):
    rng = np.random.default_rng(n)
    values = rng.standard_normal(n) + 8 * (rng.random(n) < 0.3)
    grid, density = rasm.density(values)
    assert density == pytest.approx(stats.gaussian_kde(values)(grid), abs=1e-3 * density.max())
    assert np.trapezoid(density, grid) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("values", [[], [1.0], [2.0, 2.0]])
def test_no_density_without_spread(values):
    assert [len(part) for part in rasm.density(np.array(values))] == [0, 0]
