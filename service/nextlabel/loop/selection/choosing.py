"""Running the strategy on the candidates."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from nextlabel.errors import Invalid
from nextlabel.learning import Batch, Context, Options, select
from nextlabel.learning.arrays import Ints
from nextlabel.learning.selection.batch import fill_time
from nextlabel.learning.selection.strategies import (
    COLD_START,
    DEFAULT,
    STRATEGIES,
    relevance,
    serving,
)
from nextlabel.loop.classes import goal, rules
from nextlabel.loop.classes.names import class_column
from nextlabel.loop.selection.candidates import Candidates
from nextlabel.loop.selection.request import BatchRequest, Pick, SelectQuery
from nextlabel.store.records import Corpus


def check_strategy(corpus: Corpus, strategy: str, among: Collection[str] = STRATEGIES) -> None:
    serving_task = serving(rules.task(corpus).kind)
    if strategy not in serving_task:
        able = ", ".join(name for name in among if name in serving_task)
        raise Invalid(f"strategy: {strategy} cannot serve a multi-label corpus. These can: {able}.")


def following_goal(corpus: Corpus, query: SelectQuery) -> SelectQuery:
    """`auto` stands for the goal's strategy, unless the batch is for a teacher."""
    if query.strategy != DEFAULT or query.teacher:
        return query
    return replace(query, strategy=goal.of(corpus).strategy)


def choose(request: BatchRequest, candidates: Candidates) -> tuple[list[Pick], str]:
    """The picks, best first, and the strategy that ran."""
    if not request.query.n:
        can_run = STRATEGIES[request.query.strategy].can_run(request.snapshot.model)
        return [], request.query.strategy if can_run else COLD_START
    batch = _by_shortcut(request, candidates) or _by_strategy(request, candidates)
    ranked = zip(batch.rows.tolist(), batch.scores.tolist(), strict=True)
    return [Pick(row, score, "learn") for row, score in ranked], batch.strategy


def _by_shortcut(request: BatchRequest, candidates: Candidates) -> Batch | None:
    if not request.shortcut:
        return None
    is_wanted = candidates.is_offered & ~candidates.is_spared
    return request.shortcut.select(is_wanted, candidates.pending, request.query.n)


def _by_strategy(request: BatchRequest, candidates: Candidates) -> Batch:
    query, model = request.query, request.snapshot.model
    if request.shortcut:
        model = request.shortcut.set_point.refitted().model
    options = strategy_options(request)
    costs = request.seconds(slice(None)) if query.per_second else None
    context = Context(costs, candidates.pending, np.flatnonzero(candidates.is_spared))

    def best(rows: Ints, n: int) -> Batch:
        return select(model, rows, n, query.strategy, options, query.seed, context)

    if query.seconds is None:
        return best(candidates.rows, query.n)
    seconds = request.seconds(slice(None)) if costs is None else costs
    return fill_time(best, candidates.rows, seconds, query.seconds, query.n)


def strategy_options(request: BatchRequest) -> Options:
    options = dict(request.query.options)
    model, corpus = request.snapshot.model, request.snapshot.fit.corpus
    takes_target = "target" in STRATEGIES[request.query.strategy].options
    if "target" in options:
        options["target"] = class_column(corpus, options["target"], "target")
    elif takes_target and (aim := goal.of(corpus)).has_target:
        options["target"] = aim.target
    elif takes_target and model.has_opinion:
        options["target"] = relevance.rarest(model)
    return Options(**options)
