"""Drawing the audit's part of a leased batch.

Drawing from whatever the strategy has left would leave out the hard documents, and flatter the
model. So a random share of the corpus is set aside from the start, as the audit's pool.

Under a filter, the draw is from the pool's documents that pass. They are flagged apart, and count
only in figures for which they are a fair sample: see `sampling_plan.in_turn`.
"""

from itertools import compress

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.loop.classes import goal
from nextlabel.loop.selection import filters
from nextlabel.loop.selection.request import BatchRequest, Pick
from nextlabel.store.records import Purpose, Reach, State


def draw(request: BatchRequest, is_offered: Mask, n: int) -> tuple[Mask, list[int]]:
    """The documents that the strategy should spare, and the rows that are due in the next `n`."""
    corpus = request.snapshot.fit.corpus
    nothing = np.zeros_like(is_offered)
    if (due := _due(request, n)) is None:
        return nothing, []
    in_pool = is_offered & (request.snapshot.random_keys("audit") < corpus.teamwork.audit_share)
    drawn = _draw(request, is_offered, in_pool, due) if due else []
    return nothing if goal.of(corpus).is_about_corpus else in_pool, drawn


def _draw(request: BatchRequest, is_offered: Mask, in_pool: Mask, due: int) -> list[int]:
    snapshot = request.snapshot
    corpus, index = snapshot.fit.corpus, snapshot.build.index
    keys = snapshot.random_keys("audit")
    is_earlier = request.states.mask(State.AUDIT)
    rated = np.flatnonzero(in_pool | is_earlier)
    rates = np.ones(len(index))
    rates[rated] = goal.of(corpus).audit_rates(snapshot.model, rated)
    is_only_filtered_out = ~request.passes & snapshot.fit.open_rows & ~filters.leased(request)
    has_withheld_copy = index.copies(np.flatnonzero(~(is_offered | is_only_filtered_out)))
    free = np.flatnonzero(in_pool & ~has_withheld_copy)
    first = sampling_plan.first_drawn(free, index.digests, keys / rates, due + 1)
    drawn, next_up = first[:due], first[due:]
    if corpus.favoured:
        limit = (keys[next_up] / rates[next_up]).min(initial=np.inf)
        _record_reaches(request, np.flatnonzero(is_earlier), drawn, limit * rates, keys)
    rows: list[int] = drawn.tolist()
    return rows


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
    corpus = request.snapshot.fit.corpus
    share = corpus.teamwork.audit_share
    purposes = _purposes_of_leases(request)
    first_leases = len(purposes) - purposes.count("overlap")  # not those for a second opinion
    issued = _count(request, State.SELECTABLE | State.VOTED) + first_leases
    n_test = _test_size(request)
    # Screening must be free to reach every document, and its aim is not the model's accuracy.
    if request.query.strategy == "relevant" or n_test >= share * (issued + n):
        return None
    # An uneven audit knows the chances of only the documents that it has drawn. So nothing could
    # tell later which others a filter had kept from it.
    if request.is_filtered and corpus.favoured:
        return 0
    audited = _count(request, flag(request) | State.SELECTABLE | State.LABELLED)
    return sampling_plan.audits_due(share, issued, n_test + audited + purposes.count("audit"), n)


def _count(request: BatchRequest, having: State) -> int:
    if request.is_filtered:
        return int(np.count_nonzero(request.states.mask(having) & request.passes))
    return request.holdings.states.count(having)


def _purposes_of_leases(request: BatchRequest) -> list[Purpose]:
    leases = request.holdings.leases
    purposes = [lease.purpose for lease in leases.values()]
    if not request.is_filtered:
        return purposes
    rows = request.snapshot.build.rows(np.array(list(leases), int))
    return list(compress(purposes, (rows >= 0) & request.passes[rows]))


def _test_size(request: BatchRequest) -> int:
    """The labels of a test set, which stand in for the audit's unless the goal is the corpus."""
    fit = request.snapshot.fit
    if goal.of(fit.corpus).is_about_corpus:
        return 0
    return int(np.count_nonzero(fit.is_test & request.passes[fit.held_out.rows]))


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
