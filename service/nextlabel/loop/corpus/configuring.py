"""The options of a corpus, at its registration or later: classes, rules, lexicon and settings."""

from collections.abc import Mapping
from typing import Any

import msgspec

from nextlabel.errors import Invalid, listed
from nextlabel.learning.models.recipe import PRESETS
from nextlabel.loop.classes import goal, rules
from nextlabel.loop.classes.edits import Classes, stored_votes
from nextlabel.loop.classes.names import polarity
from nextlabel.loop.indexing import layers, own_vectors
from nextlabel.loop.service import Service
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus, Goal, Rule, Teamwork


def apply(service: Service, edit: Edit, options: Mapping[str, Any]) -> None:
    stated = options.get("goal")
    usual = goal.settings_for(edit.corpus, stated["kind"]) if stated else {}
    _configure(edit, usual | options.get("settings", {}))
    edit.set(lexicon=options.get("lexicon", edit.corpus.lexicon))
    if "polarity" in options or not edit.corpus.lexicon:
        edit.set(polarity=None)
    if "rules" in options:  # first, so that a class can go with the rule that uses it
        edit.set(rules=[])
    if stated:  # so that the old goal's class can go too. `apply_goal` sets the new one
        edit.set(goal=Goal())
    classes = Classes(service, edit)
    for old, new in options.get("rename", {}).items():
        classes.rename(old, new)
    for old, into in options.get("merge", {}).items():
        classes.merge(old, into)
    if "classes" in options:
        classes.declare(options["classes"])
    if "open_classes" in options:
        classes.set_open(is_open=options["open_classes"])
    if described := options.get("descriptions"):
        if not PRESETS[edit.corpus.preset].uses_hints:
            raise Invalid(f"descriptions: The `{edit.corpus.preset}` preset uses none.")
        given = {classes.id(name, "descriptions"): text for name, text in described.items()}
        merged = edit.corpus.descriptions | given
        edit.set(descriptions={number: text for number, text in merged.items() if text})
    if wanted := options.get("rules"):
        given_rules = (
            Rule(classes.id(cause, "rules"), classes.id(effect, "rules"), implies)
            for cause, effect, implies in wanted
        )
        edit.set(rules=list(dict.fromkeys(given_rules)))
    if edit.corpus.rules and options.keys() & {"rules", "merge"}:
        rules.check(edit.corpus)
        rules.check_votes(edit.corpus, stored_votes(service, edit))
    if poles := options.get("polarity"):
        edit.set(polarity={pole: classes.id(poles[pole], f"polarity.{pole}") for pole in poles})


def apply_goal(service: Service, edit: Edit, options: Mapping[str, Any]) -> None:
    """Call it after adding any labels, so that a mistyped class is not taken for a new one."""
    if not (stated := options.get("goal")):
        return
    target = None
    if "class" in stated:
        classes = Classes(service, edit)
        find = classes.known if len(edit.corpus.classes) > 1 else classes.id
        target = find(stated["class"], "goal.class")
    goal.change(edit, stated, target)


def check_texts(corpus: Corpus, options: Mapping[str, Any]) -> None:
    if any(options.get("descriptions", {}).values()):
        own_vectors.require_texts(corpus, "descriptions: They")
    if options.get("lexicon"):
        own_vectors.require_texts(corpus, "lexicon: Its words")
    if options.get("embeddings") or options.get("encoders"):
        own_vectors.require_texts(corpus, "Encoders")


def check_lexicon(corpus: Corpus) -> None:
    """A lexicon that silently did nothing would be worse than a refusal."""
    poles = polarity(corpus)
    if poles and not corpus.lexicon:
        raise Invalid('polarity: It applies to a lexicon. Add "lexicon": "vader".')
    if poles and len(set(poles.values())) == 1:
        raise Invalid("polarity: The positive and the negative class must differ.")
    classes_are_known = len(corpus.classes) > 1 or not corpus.open_classes
    if corpus.lexicon and classes_are_known and not poles:
        raise Invalid(
            f"polarity: Say which of {listed(corpus.classes.values())} the lexicon's words mean, "
            'as in "polarity": {"positive": "…", "negative": "…"}.'
        )


def _configure(edit: Edit, given: Mapping[str, Any]) -> None:
    before = layers.recipe(edit.corpus)
    team = {name: value for name, value in given.items() if name in Teamwork.__struct_fields__}
    edit.set(
        settings={name: given.get(name, value) for name, value in before.settings.items()},
        teamwork=msgspec.structs.replace(edit.corpus.teamwork, **team),
    )
    if layers.recipe(edit.corpus).indexing != before.indexing:
        edit.revise()
