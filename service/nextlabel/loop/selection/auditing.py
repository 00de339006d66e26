"""Drawing the audit's part of a leased batch.

Drawing from whatever the strategy has left would leave out the hard documents, and flatter the
model. So a random share of the corpus is set aside from the start, as the audit's pool.

Under a filter, the draw is from the pool's documents that pass. They are flagged apart, and count
only in figures for which they are a fair sample: see `sampling_plan.in_turn`.
"""

from itertools import compress

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, mask
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.loop.classes import goal
from nextlabel.loop.selection import filters
from nextlabel.loop.selection.request import BatchRequest, Pick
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
    is_only_filtered_out = ~request.passes & snapshot.fit.open_rows & ~filters.leased(request)
    is_withheld = ~(mask(rows, len(index)) | is_only_filtered_out)
    has_withheld_copy = index.copies(np.flatnonzero(is_withheld))
    free = pool[~has_withheld_copy[pool]]
    first = sampling_plan.first_drawn(free, index.digests, keys / rates, due + 1)
    drawn, next_up = first[:due], first[due:]
    if corpus.favoured:
        limit = (keys[next_up] / rates[next_up]).min(initial=np.inf)
        _record_reaches(request, earlier, drawn, limit * rates, keys)
    return spared, drawn.tolist()


def flag(request: BatchRequest) -> State:
    """The one that this batch's draws get."""
    return State.FILTERED_AUDIT if request.is_filtered else State.AUDIT


def with_fallbacks(request: BatchRequest, picks: list[Pick]) -> list[Pick]:
    """A strategy that has used up a filter's other documents gets those of the pool.

    They go to the audit too, or it would lack that part of the corpus for good.
    """
    corpus = request.snapshot.fit.corpus
    is_spared = not (goal.of(corpus).is_about_corpus or corpus.favoured)
    if not (request.is_filtered and is_spared) or _due(request, request.query.n) is None:
        return picks
    in_pool = request.snapshot.random_keys("audit") < corpus.teamwork.audit_share
    return [pick._replace(purpose="audit") if in_pool[pick.row] else pick for pick in picks]


def _due(request: BatchRequest, n: int) -> int | None:
    """None if this batch has no use for an audit. Under a filter, only what passes is counted."""
    fit, build = request.snapshot.fit, request.snapshot.build
    states, leases = request.holdings.states, request.holdings.leases
    n_test = fit.n_test
    if request.is_filtered:
        states = states.of(build.serials[request.passes])
        rows = build.rows(np.array(list(leases), int))
        leases = dict(compress(leases.items(), (rows >= 0) & request.passes[rows]))
        n_test = int(np.count_nonzero(fit.is_test & request.passes[fit.held_out.rows]))
    if goal.of(fit.corpus).is_about_corpus:
        n_test = 0

    share = fit.corpus.teamwork.audit_share
    purposes = [lease.purpose for lease in leases.values()]
    first_leases = len(purposes) - purposes.count("overlap")  # not those for a second opinion
    issued = states.count(State.SELECTABLE | State.VOTED) + first_leases
    # Screening must be free to reach every document, and its aim is not the model's accuracy.
    if request.query.strategy == "relevant" or n_test >= share * (issued + n):
        return None
    # An uneven audit knows the chances of only the documents that it has drawn. So nothing could
    # tell later which others a filter had kept from it.
    if request.is_filtered and fit.corpus.favoured:
        return 0
    audited = states.count(flag(request) | State.SELECTABLE | State.LABELLED)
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
