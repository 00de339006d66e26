"""Drawing the audit's part of a leased batch.

Drawing from whatever the strategy has left would leave out the hard documents, and flatter the
model. So a random share of the corpus is set aside from the start, as the audit's pool.
"""

import numpy as np

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.loop.classes import goal
from nextlabel.loop.selection.request import BatchRequest
from nextlabel.store.records import Reach, State


def draw(request: BatchRequest, rows: Ints, n: int) -> tuple[Ints, list[int]]:
    """Those of `rows` that the strategy should spare, and the ones that are due in the next `n`."""
    snapshot = request.snapshot
    corpus, index = snapshot.fit.corpus, snapshot.build.index
    aim = goal.of(corpus)
    if (due := _due(request, n)) is None:
        return rows[:0], []
    keys = snapshot.random_keys("audit")
    pool = rows[keys[rows] < corpus.teamwork.audit_share]
    spared = rows[:0] if aim.is_about_corpus else pool
    if not due:
        return spared, []

    earlier = np.flatnonzero(request.holdings.states.of(snapshot.build.serials).mask(State.AUDIT))
    rated = np.union1d(pool, earlier)
    rates = np.ones(len(index))
    rates[rated] = aim.audit_rates(snapshot.model, rated)
    has_withheld_copy = index.copies(np.delete(np.arange(len(index)), rows))
    free = pool[~has_withheld_copy[pool]]
    in_turn = sampling_plan.first_drawn(free, index.digests, keys / rates, due + 1)
    drawn, next_up = in_turn[:due], in_turn[due:]
    if corpus.favoured:
        limit = (keys[next_up] / rates[next_up]).min(initial=np.inf)
        _record_reaches(request, earlier, drawn, limit * rates, keys)
    return spared, drawn.tolist()


def _due(request: BatchRequest, n: int) -> int | None:
    """None if this batch has no use for an audit."""
    fit, states = request.snapshot.fit, request.holdings.states
    share = fit.corpus.teamwork.audit_share
    purposes = [lease.purpose for lease in request.holdings.leases.values()]
    first_leases = len(purposes) - purposes.count("overlap")  # not those for a second opinion
    issued = states.count(State.SELECTABLE | State.VOTED) + first_leases
    n_test = 0 if goal.of(fit.corpus).is_about_corpus else fit.n_test
    # Screening must be free to reach every document, and its aim is not the model's accuracy.
    if request.query.strategy == "relevant" or n_test >= share * (issued + n):
        return None
    audited = states.count(State.AUDIT | State.SELECTABLE | State.LABELLED)
    return sampling_plan.audits_due(share, issued, n_test + audited + purposes.count("audit"), n)


def _record_reaches(
    request: BatchRequest, earlier: Ints, drawn: Ints, reaches: Floats, keys: Floats
) -> None:
    """`reaches` is (documents,): this draw took, or would have taken, each at any lower key."""
    corpus, serials = request.snapshot.fit.corpus, request.snapshot.build.serials
    stored = request.service.leases.audit_reaches(corpus)
    latest = {serial: reach.now for serial, reach in stored.items()}
    rows = np.union1d(earlier, drawn)
    furthest = reaches[rows].clip(max=corpus.teamwork.audit_share)
    so_far = furthest.copy()  # a new draw has no past
    so_far[np.isin(rows, earlier)] = sampling_plan.reaches(latest, serials[earlier], keys[earlier])

    changed = {}
    moves = zip(serials[rows].tolist(), so_far.tolist(), furthest.tolist(), strict=True)
    for serial, old, new in moves:
        if serial not in stored or new > old:
            reach = stored.get(serial, Reach.fixed(old))
            changed[serial] = reach.moved(max(old, new), corpus.version)
    request.service.leases.put_audit_reaches(corpus, changed)
