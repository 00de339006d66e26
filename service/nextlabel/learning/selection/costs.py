"""How long a document takes to label: some seconds to decide, and some more for each token."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints

_USUAL = np.log([2.0, 0.25])  # until labels say otherwise: 240 tokens a minute
_MOST_TIMES = 2000
_QUICKEST = 0.001
_BREAK = 5  # times the expected seconds, beyond which someone was away from their desk


@dataclass(frozen=True)
class Pace:
    fixed: float
    per_token: float

    @classmethod
    def fit(cls, lengths: Ints, seconds: Floats) -> Self:
        """A robust fit to the logarithms, so that a tab left open overnight is one more label."""
        sample = arrays.evenly_spaced(len(lengths), _MOST_TIMES)
        lengths, seconds = lengths[sample], seconds[sample].clip(min=_QUICKEST)
        # Until there are four, the rest are imagined at the usual pace, to outvote an odd one.
        imagined = np.repeat(lengths[:1], max(0, 4 - len(lengths)))
        usual = cls(*np.exp(_USUAL)).seconds(imagined)

        def errors(logs: Floats) -> Floats:
            pace = cls(*np.exp(logs))
            misses = pace.seconds(lengths) / seconds, pace.seconds(imagined) / usual
            return np.concatenate([*map(np.log, misses), (logs - _USUAL) / 4])

        bounds = _USUAL - 10, _USUAL + 10
        logs = optimize.least_squares(errors, _USUAL, bounds=bounds, loss="soft_l1", f_scale=0.3).x
        return cls(*np.exp(logs).tolist()).adjusted(lengths, seconds)

    def adjusted(self, lengths: Ints, seconds: Floats) -> Self:
        """Made as much slower or faster as these times are on average, if there are enough."""
        ratios = seconds / self.seconds(lengths)
        ratios = ratios.clip(max=_BREAK * np.median(np.append(ratios, [1, 1])))
        factor = float(ratios.sum() + 2) / (len(ratios) + 2)
        return type(self)(self.fixed * factor, self.per_token * factor)

    def seconds(self, lengths: Ints) -> Floats:
        seconds: Floats = self.fixed + self.per_token * lengths.astype(float)
        return seconds
