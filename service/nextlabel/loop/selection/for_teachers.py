"""Choosing the documents to put to a teacher.

They are those that its student would learn most from. As with people, some are drawn at random
instead, so that the teacher can be measured.
"""

import numpy as np

from nextlabel.learning import Context, select
from nextlabel.learning.arrays import Ints, Mask, mask
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.learning.selection.strategies import for_teacher
from nextlabel.loop.models import teaching
from nextlabel.loop.selection import choosing
from nextlabel.loop.selection.request import BatchRequest, Pick
from nextlabel.loop.teachers import matrices
from nextlabel.store.records import State

AUDIT_SHARE, MOST_AUDITED = 0.1, 200


def choose(request: BatchRequest, teacher: str) -> tuple[list[Pick], str, str | None]:
    """The picks, best first, the strategy that ran, and why the batch is short if it is."""
    query, snapshot = request.query, request.snapshot
    fit, build, model = snapshot.fit, snapshot.build, snapshot.model
    states = request.states
    is_answered = mask(_answered_rows(request, teacher), len(build.index))
    is_open = states.mask(State.PRESENT) & request.passes & ~is_answered
    is_withheld = teaching.withheld(fit.corpus, build, fit.held_out.rows)

    audit = _audit(request, is_withheld & is_open, is_answered, is_withheld)
    is_open[audit] = False
    n = query.n - len(audit)
    spared = np.flatnonzero(is_withheld | ~states.mask(State.SELECTABLE))
    context = Context(pending=np.flatnonzero(is_answered & ~is_withheld), spared=spared)
    strategy, options = for_teacher(query.strategy), choosing.strategy_options(request)
    batch = select(model, np.flatnonzero(is_open), n, strategy, options, query.seed, context)
    labelled = model.labels.rows[is_open[model.labels.rows]][: n - len(batch.rows)]

    ranked = zip(batch.rows.tolist(), batch.scores.tolist(), strict=True)
    lowest = float(batch.scores.min(initial=0))
    picks = [Pick(row, score, "learn") for row, score in ranked]
    picks += [Pick(row, lowest, "learn") for row in labelled.tolist()]
    picks += [Pick(row, lowest, "audit") for row in audit.tolist()]
    if len(picks) == query.n:
        return picks, batch.strategy, None
    unbuilt = fit.corpus.documents - int(states.mask(State.PRESENT).sum())
    more = f"; still being indexed: {unbuilt:,}" if unbuilt > 0 else ""
    which = " pass the filter and that" if query.where else ""
    return (
        picks,
        batch.strategy,
        f"Documents that{which} it has not answered: {len(picks):,}{more}.",
    )


def _answered_rows(request: BatchRequest, teacher: str) -> Ints:
    snapshot = request.snapshot
    for each in snapshot.build.index.teachers.each:
        if each.name == teacher:
            return each.answered
    # It is new, or the preset does not learn from teachers.
    _, serials, _ = matrices.of_teacher(request.service, snapshot.fit.corpus, teacher)
    return np.setdiff1d(snapshot.build.rows(serials), -1)


def _audit(request: BatchRequest, is_open: Mask, is_answered: Mask, is_withheld: Mask) -> Ints:
    """Those that people have labelled, and then those that their audit will draw next."""
    snapshot = request.snapshot
    audited = int(np.count_nonzero(is_answered & is_withheld))
    due = sampling_plan.audits_due(AUDIT_SHARE, int(is_answered.sum()), audited, request.query.n)
    keys = snapshot.random_keys("audit").copy()
    keys[snapshot.fit.held_out.rows] -= 1  # below every other key, so drawn first
    wanted = max(0, min(due, MOST_AUDITED - audited))
    digests = snapshot.build.index.digests
    return sampling_plan.first_drawn(np.flatnonzero(is_open), digests, keys, wanted)
