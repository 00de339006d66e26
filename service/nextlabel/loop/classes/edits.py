"""Adding, renaming, merging and dropping classes, as steps of an edit."""

from collections.abc import Sequence

import msgspec

from nextlabel.errors import (
    BrokenRule,
    ClassInUse,
    Invalid,
    NameTaken,
    TooLarge,
    UnknownClass,
    listed,
    quoted,
)
from nextlabel.learning.text.words import canonical
from nextlabel.loop.classes import answers, rules
from nextlabel.loop.classes.names import class_column, ids_by_current_name, ids_by_name
from nextlabel.loop.service import Service
from nextlabel.store.edit import Edit
from nextlabel.store.readings import current_votes
from nextlabel.store.records import Rule, Vote


class Classes:
    """The classes of a corpus during an edit. Case, spacing and Unicode form do not matter."""

    def __init__(self, service: Service, edit: Edit) -> None:
        self._service = service
        self._edit = edit
        self._ids = ids_by_name(edit.corpus)

    def id(self, name: str, place: str) -> int:
        """The class of this name. It is added if the corpus takes its classes from its labels."""
        if (known := self._ids.get(canonical(name))) is not None:
            return known
        if self._edit.corpus.open_classes:
            return self._add(name)
        raise UnknownClass(
            f"{place}: {quoted(name)} is not a class of this corpus, whose classes are "
            f"{listed(self._edit.corpus.classes.values())}. To add it, PATCH `classes`."
        )

    def ids(self, answer: str | Sequence[str], place: str) -> list[int]:
        """Of one name or, in a multi-label corpus, a list of them."""
        if isinstance(answer, str):
            return [self.id(answer, place)]
        if not self._edit.corpus.multi_label:
            raise Invalid(
                f"{place}: This corpus takes one `label`, not a list. "
                'For lists, register one with "multi_label": true.'
            )
        numbers = sorted({self.id(name, place) for name in answer})
        if clash := rules.clash(self._edit.corpus, numbers):
            raise BrokenRule(f"{place}: This label breaks the rule that {clash}.")
        return numbers

    def declare(self, names: Sequence[str]) -> None:
        """Make these the classes, in this order. An empty list lets labels add classes again."""
        if not names:
            self._edit.set(open_classes=True)
            return
        spellings: dict[str, str] = {}
        for name in names:
            if canonical(name) in spellings:
                raise Invalid(
                    f"classes: {listed([spellings[canonical(name)], name])} are one class."
                )
            spellings[canonical(name)] = name
        # A former name that is listed becomes a class again.
        self._ids = ids_by_current_name(self._edit.corpus)
        self._drop({number for key, number in self._ids.items() if key not in spellings})
        classes = {
            self._ids[key] if key in self._ids else self._add(name): name.strip()
            for key, name in spellings.items()
        }
        self._edit.set(classes=classes, open_classes=False)
        self._tidy()

    def set_open(self, *, is_open: bool) -> None:
        """Let labels add classes, or stop them."""
        if not (is_open or self._edit.corpus.classes):
            raise Invalid(
                "open_classes: The corpus has no classes yet, so it would refuse every label. "
                "List them in `classes`."
            )
        self._edit.set(open_classes=is_open)

    def rename(self, old: str, new: str) -> None:
        corpus = self._edit.corpus
        number = self.known(old, "rename")
        if ids_by_current_name(corpus).get(canonical(new), number) != number:
            raise NameTaken(f"rename: {quoted(new)} is a class already. To join them, use `merge`.")
        aliases = corpus.aliases | {canonical(corpus.classes[number]): number}
        self._edit.set(classes=corpus.classes | {number: new}, aliases=aliases)
        self._tidy()

    def merge(self, old: str, into: str) -> None:
        corpus = self._edit.corpus
        gone, kept = self.known(old, "merge"), self.known(into, "merge")
        if gone == kept:
            return

        def moved(number: int) -> int:
            return kept if number == gone else number

        aliases = corpus.aliases | {canonical(corpus.classes[gone]): gone}
        stated = (Rule(moved(r.cause), moved(r.effect), r.implies) for r in corpus.rules)
        self._edit.set(
            classes={n: name for n, name in corpus.classes.items() if n != gone},
            merged={n: moved(now) for n, now in (corpus.merged | {gone: gone}).items()},
            aliases={name: moved(number) for name, number in aliases.items()},
            rules=[rule for rule in dict.fromkeys(stated) if rule.cause != rule.effect],
            polarity=corpus.polarity and {pole: moved(n) for pole, n in corpus.polarity.items()},
        )
        if corpus.goal.target == gone:
            self._edit.set(goal=msgspec.structs.replace(corpus.goal, target=kept))
        self._tidy()

    def known(self, name: str, place: str) -> int:
        return list(self._edit.corpus.classes)[class_column(self._edit.corpus, name, place)]

    def _tidy(self) -> None:
        """Keep only the aliases and descriptions that still lead to a class."""
        corpus = self._edit.corpus
        names = ids_by_current_name(self._edit.corpus)
        self._edit.set(
            aliases={
                name: number
                for name, number in corpus.aliases.items()
                if number in corpus.classes and name not in names
            },
            descriptions={
                n: text for n, text in corpus.descriptions.items() if n in corpus.classes
            },
        )
        self._ids = ids_by_name(self._edit.corpus)

    def _add(self, name: str) -> int:
        corpus, limit = self._edit.corpus, self._service.settings.max_classes
        if len(corpus.classes) >= limit:
            raise TooLarge(f"Class {quoted(name)} would pass NEXTLABEL_MAX_CLASSES, {limit:,}.")
        number = corpus.next_class
        self._ids[canonical(name)] = number
        self._edit.set(classes=corpus.classes | {number: name.strip()}, next_class=number + 1)
        return number

    def _drop(self, dropped: set[int]) -> None:
        if not dropped:
            return
        corpus, truth = self._edit.corpus, self._service.truth
        votes = stored_votes(self._service, self._edit)
        uses = [*(vote.classes or [] for vote in votes), *truth.words(corpus).values()]
        uses += [[rule.cause, rule.effect] for rule in corpus.rules]
        uses += [] if corpus.goal.target is None else [[corpus.goal.target]]
        if used := dropped & set((corpus.polarity or {}).values()).union(*uses):
            raise ClassInUse(
                f"classes: Labels, words, rules, the goal or the polarity still use "
                f"{listed(corpus.classes[number] for number in sorted(used))}. "
                "List every class that is in use, or retract those first."
            )
        answers.drop_classes(self._service, self._edit, dropped)
        self._edit.set(classes={n: name for n, name in corpus.classes.items() if n not in dropped})


def stored_votes(service: Service, edit: Edit) -> list[Vote]:
    """All of them, as they will be after this edit, which starts over if another arrives."""
    edit.depend_on_votes()
    if edit.is_new:
        return []
    stored = service.truth.labelling(edit.corpus).votes.values()
    return current_votes(edit.corpus, [vote for votes in stored for vote in votes])
