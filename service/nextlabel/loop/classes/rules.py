"""The rules of a multi-label corpus: that one class implies or excludes another."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import compress

import numpy as np

from nextlabel import learning
from nextlabel.errors import Conflict, Invalid, listed, quoted
from nextlabel.learning.arrays import Mask
from nextlabel.store.records import Corpus, Rule, Vote

MAX_RULES = 1000


def task(corpus: Corpus) -> learning.Task:
    return _task(tuple(corpus.classes), corpus.multi_label, tuple(corpus.rules))


@lru_cache(16)  # a task works out its chains of rules once
def _task(classes: tuple[int, ...], multi_label: bool, rules: tuple[Rule, ...]) -> learning.Task:
    column = classes.index
    placed = (learning.Rule(column(r.cause), column(r.effect), r.implies) for r in rules)
    return learning.Task(len(classes), multi_label, tuple(placed))


def shown(corpus: Corpus, rule: Rule) -> dict[str, str]:
    verb = "implies" if rule.implies else "excludes"
    return {"if": corpus.classes[rule.cause], verb: corpus.classes[rule.effect]}


def completed(corpus: Corpus, numbers: Collection[int]) -> Collection[int]:
    """With all that these classes imply."""
    if not corpus.rules:
        return numbers
    return list(compress(corpus.classes, task(corpus).completed(_mask(corpus, numbers))[0]))


def clash(corpus: Corpus, numbers: Collection[int]) -> str | None:
    """In words, a rule that these classes and all that they imply would break."""
    if not corpus.rules:
        return None
    own = task(corpus)
    chosen = _mask(corpus, numbers)
    if not (broken := own.broken(own.completed(chosen))[0]).any():
        return None
    rule = corpus.rules[broken.argmax()]
    return f"{quoted(corpus.classes[rule.cause])} excludes {quoted(corpus.classes[rule.effect])}"


def check(corpus: Corpus) -> None:
    if corpus.rules and not task(corpus).kind.allows_rules:
        raise Invalid('rules: They are for a corpus that was registered with "multi_label": true.')
    for cause in dict.fromkeys(rule.cause for rule in corpus.rules):
        if found := clash(corpus, [cause]):
            raise Invalid(
                f"rules: No document could have the class {quoted(corpus.classes[cause])}, "
                f"since with what it implies it breaks the rule that {found}."
            )


def check_votes(corpus: Corpus, votes: Iterable[Vote]) -> None:
    for numbers in dict.fromkeys(tuple(vote.classes or ()) for vote in votes):
        if found := clash(corpus, numbers):
            raise Conflict(
                f"rules: A stored label, {listed(corpus.classes[n] for n in numbers)}, breaks "
                f"the rule that {found}. Change or retract such labels first."
            )


def _mask(corpus: Corpus, numbers: Collection[int]) -> Mask:
    return np.array([[number in numbers for number in corpus.classes]])
