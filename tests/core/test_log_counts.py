import numpy as np

from causalmeta.core.wild_values import wild_values


def test_the_logarithm_of_a_count_may_be_zero_and_a_blood_pressure_may_not():
    rng = np.random.default_rng(0)
    assert wild_values(np.r_[np.zeros(15), np.log1p(rng.geometric(0.25, 5_000))]).codes == ()
    assert wild_values(np.r_[np.zeros(15), rng.normal(130, 15, 5_000).round()]).codes == (0,)
