import numpy as np

from nextlabel.learning.quality.labels import noise_rates
from nextlabel.learning.quality.labels.noise_rates import POWERS, RATES, Evidence


def test_the_likelihoods_are_sums_over_each_annotators_labels():
    rng = np.random.default_rng(0)
    if_right, if_wrong = -rng.exponential(400, (2, 30, len(POWERS)))  # many would underflow
    if_right[0] = if_wrong[1] = -np.inf  # as after a lead's decision
    annotators = rng.integers(3, size=30)

    expected = np.zeros((4, len(POWERS), len(RATES)))
    for right, wrong, annotator in zip(if_right, if_wrong, annotators, strict=True):
        for at, rate in enumerate(RATES):
            expected[annotator, :, at] += np.logaddexp(
                right + np.log1p(-rate), wrong + np.log(rate)
            )
    found = noise_rates.log_likelihoods(Evidence(if_right, if_wrong), annotators, 4)
    np.testing.assert_allclose(found, expected)
