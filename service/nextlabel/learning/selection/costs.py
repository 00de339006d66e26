"""How long a document takes to label: some seconds to decide, and some more for each token."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.convergence import warn_unless

_USUAL = np.log([2.0, 0.25])  # until labels say otherwise: 240 tokens a minute
_MOST_TIMES = 2000
_QUICKEST = 0.001
_LONGEST_RATIO = 5  # times the expected seconds, beyond which someone was away from their desk


@dataclass(frozen=True)
class Pace:
    fixed: float
    per_token: float

    @classmethod
    def fit(cls, lengths: Ints, seconds: Floats) -> Self:
        """From lengths in tokens and times, both (labels,). It is robust to a tab left open."""
        if not len(lengths):
            return cls(*np.exp(_USUAL).tolist())
        sample = arrays.evenly_spaced(len(lengths), _MOST_TIMES)
        lengths = lengths[sample]
        seconds = seconds[sample].clip(min=_QUICKEST)
        # Until there are four, add labels at the usual pace, to outvote an odd time.
        padding = np.repeat(lengths[:1], max(0, 4 - len(lengths)))
        usual = cls(*np.exp(_USUAL)).seconds(padding)

        def errors(logs: Floats) -> Floats:
            pace = cls(*np.exp(logs))
            misses = pace.seconds(lengths) / seconds, pace.seconds(padding) / usual
            return np.concatenate([*map(np.log, misses), (logs - _USUAL) / 4])

        bounds = _USUAL - 10, _USUAL + 10
        best = optimize.least_squares(errors, _USUAL, bounds=bounds, loss="soft_l1", f_scale=0.3)
        warn_unless(best.success, "the labelling time")
        return cls(*np.exp(best.x).tolist()).adjusted(lengths, seconds)

    def adjusted(self, lengths: Ints, seconds: Floats) -> Self:
        """Scaled towards the average of these times, more so if there are many. Both (labels,)."""
        ratios = seconds / self.seconds(lengths)
        ratios = ratios.clip(max=_LONGEST_RATIO * np.median(np.append(ratios, [1, 1])))
        factor = float(ratios.sum() + 2) / (len(ratios) + 2)
        return type(self)(self.fixed * factor, self.per_token * factor)

    def seconds(self, lengths: Ints) -> Floats:
        """(texts,), from their lengths in tokens."""
        seconds: Floats = self.fixed + self.per_token * lengths.astype(float)
        return seconds
