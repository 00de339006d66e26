"""The goal of a corpus: as a caller states it, as it is stored, and as the learner has it."""

from collections.abc import Mapping
from typing import Any

from nextlabel.learning import goals
from nextlabel.learning.goals import GOALS
from nextlabel.loop.classes.names import class_columns
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus, Goal


def of(corpus: Corpus) -> goals.Goal:
    stored = corpus.goal
    target = 0 if stored.target is None else class_columns(corpus)[stored.target]
    return GOALS[stored.kind](target, stored.level)


def shown(corpus: Corpus) -> dict[str, Any]:
    stored = corpus.goal
    fields: dict[str, Any] = {"kind": stored.kind}
    if stored.target is not None:
        fields["class"] = corpus.classes[stored.target]
    if (name := GOALS[stored.kind].level_name) and stored.level is not None:
        fields[name] = stored.level
    return fields


def change(edit: Edit, stated: Mapping[str, Any], target: int | None) -> None:
    """Set the goal that a caller has `stated`. `target` is the id of its class, if it has one."""
    kind = GOALS[stated["kind"]]
    level = stated.get(kind.level_name) if kind.level_name else None
    edit.set(goal=Goal(kind.kind, target, level or kind.usual_level))
    if kind.favours_target and target not in edit.corpus.favoured:
        edit.set(favoured=[*edit.corpus.favoured, target])


def settings_for(corpus: Corpus, kind: str) -> dict[str, float]:
    """The defaults of a new goal. An `audit_share` of the user's own choosing stays."""
    is_usual = corpus.teamwork.audit_share == GOALS[corpus.goal.kind].audit_share
    return {"audit_share": GOALS[kind].audit_share} if is_usual else {}
