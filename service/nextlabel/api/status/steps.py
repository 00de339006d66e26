"""What to do next. Each rule looks at a corpus, and gives a step if it has one to offer."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from nextlabel.api.status import commands
from nextlabel.api.status.commands import curl
from nextlabel.api.status.overview import Overview
from nextlabel.api.status.rendering import link
from nextlabel.errors import quoted
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT
from nextlabel.learning.quality.wording import counted
from nextlabel.loop.access import ADMIN, ANNOTATOR, READER

_OWN_CORPUS = "my-corpus"
_SPARE = 1.5  # the audit's pool is random, so it should be larger than just enough


@dataclass(frozen=True)
class Step:
    title: str
    why: str
    commands: dict[str, str] = field(default_factory=dict)  # each by its caption
    role: str = ADMIN  # that the commands need
    link: str | None = None  # to the page on which to do it


def start() -> Step:
    body = {"name": _OWN_CORPUS, "classes": ["positive", "negative"]}
    register = {"Register it, with your own name and classes.": curl("corpora", body=body)}
    why = "A corpus is a set of texts, with the classes that people sort them into."
    return Step("Start a corpus of your own", why, register | _upload(_OWN_CORPUS))


def of(overview: Overview) -> list[Step]:
    """The most pressing first. There is always one."""
    if obstacle := _obstacle(overview):
        return [obstacle]
    steps = [step for rule in _RULES if (step := rule(overview))]
    return [*steps, start()] if overview.is_example else steps


def _obstacle(overview: Overview) -> Step | None:
    corpus = overview.corpus
    path = f"corpora/{corpus.name}"
    look = {"See how it stands.": curl(path)}
    if corpus.status == "building":
        why = "This page refreshes itself. Labels are accepted meanwhile."
        return Step("Wait for the build", why, look, READER)
    if corpus.status == "failed":
        retry = {"Start it again.": curl(f"{path}/build", "-X", "POST")}
        return Step("Mend the cause, and build again", "No document or label is lost.", retry)
    if overview.problem:
        return Step("Mend the cause, and reload", "No document or label is lost.", look, READER)
    if not corpus.counts["selectable"]:
        why = "A spreadsheet, JSON Lines or plain text with a text on each line will do."
        return Step("Add the texts to label", why, _upload(corpus.name))
    return None


def _upload(name: str) -> dict[str, str]:
    command = curl(f"corpora/{name}/documents", "-F", "file=@texts.csv")
    return {"Upload `texts.csv`, which has your texts in a column named `text`.": command}


def _change_goal(overview: Overview) -> Step | None:
    if not (goal := overview.goal.get("suggested")) or overview.goal["weak_classes"]:
        return None
    name = quoted(goal["class"])
    aim = f"to read the documents of {name}"
    if goal["kind"] == "detect":
        aim = f"a classifier for {name} alone"
    why = f"If the aim is {aim}, the goal `{goal['kind']}` fits better. Every label is kept."
    command = commands.patch(overview.corpus.name, goal=goal)
    return Step("Consider another goal", why, {"Set that goal.": command})


def _seek_weak_class(overview: Overview) -> Step | None:
    if not (weak := overview.goal.get("weak_classes")):
        return None
    search = {"strategy": "relevant", "target": weak[0]}
    command = curl("select", corpus=overview.corpus.name, n=10, **search)
    why = "If it has none to speak of, merge it into another class."
    batch = {"List the documents likeliest to have it, to label them.": command}
    return Step(f"Find more examples of {quoted(weak[0])}", why, batch, READER)


def _widen_audit(overview: Overview) -> Step | None:
    """Where batches alone would never bring enough held-out labels."""
    share, left = overview.corpus.settings["audit_share"], overview.remaining.count
    lacking = FEWEST_HELD_OUT - overview.n_held_out
    if overview.goal["kind"] == "find" or not 0 < lacking <= left or share * left >= lacking:
        return None
    tenths = min(10, math.ceil(10 * _SPARE * lacking / left))
    command = commands.patch(overview.corpus.name, settings={"audit_share": tenths / 10})
    why = "Batches hold too few random documents to measure the model."
    return Step("Enlarge the audit", why, {f"Draw {tenths}0% of each batch at random.": command})


def _label(overview: Overview) -> Step | None:
    corpus, document = overview.corpus, overview.remaining.first
    is_search = overview.goal["kind"] == "find"
    needs_audit = not is_search and overview.n_held_out < FEWEST_HELD_OUT
    if not document or (_can_stop(overview) and not needs_audit):
        return None
    why = "nextlabel picks the documents that will teach the model most."
    if is_search:
        why = (
            f"nextlabel puts first the documents likeliest to be {quoted(overview.goal['class'])}."
        )
    elif needs_audit and corpus.settings["audit_share"]:
        why += " It adds a few at random, the audit, whose labels measure the model."
    name = next(iter(corpus.classes), "my-class")
    answer = {"labels": [name]} if corpus.multi_label else {"label": name}
    lease = curl("select", "-X", "POST", corpus=corpus.name, n=10, annotator="me")
    post = commands.label(corpus.name, document.id, overview.guess or answer, annotator="me")
    example = quoted(document.text or document.id)
    both = {
        "Lease 10 documents to the annotator `me`.": lease,
        f"Post labels like this one for {example}. Its class is a guess, so check it.": post,
    }
    title = "Label the next batch" if corpus.counts["labelled"] else "Label the first batch"
    if _can_stop(overview):
        title = "Label a few more batches, to measure the model"
    return Step(title, why, both, ANNOTATOR)


def _review(overview: Overview) -> Step | None:
    if not overview.n_cases:
        return None
    title = f"Check {counted(overview.n_cases, 'label')} that may be wrong"
    why = "Wrong ones mislead the model."
    return Step(title, why, link=link("status/review", corpus=overview.corpus.name))


def _make_teacher(overview: Overview) -> Step | None:
    """One annotator who has labelled everything may well be a model. Not so in a search."""
    corpus, team = overview.corpus, overview.team.items
    if overview.remaining.count or overview.teachers or overview.goal["kind"] == "find":
        return None
    if len(team) != 1 or overview.n_held_out:
        return None
    path = f"corpora/{corpus.name}/teachers/my-model/from-annotator"
    command = curl(path, body={"annotator": team[0].annotator})
    why = "People can then check its answers, and you learn how good they are."
    move = {"Turn every label into an answer of the teacher `my-model`.": command}
    return Step("If a model made these labels, make it a teacher", why, move)


def _export(overview: Overview) -> Step | None:
    if not _can_stop(overview):
        return None
    name = overview.corpus.name
    table = curl(f"corpora/{name}/export", "-o", f"{name}.csv")
    files = {"Save every document, with its label and the model's prediction.": table}
    if overview.goal["kind"] in ("classify", "detect"):
        model = curl(f"corpora/{name}/model", "-o", f"{name}.npz")
        files["Save the classifier, which runs without the service."] = model
    return Step("Take the results", "The buttons at the top give the same files.", files, READER)


def _get_second_opinions(overview: Overview) -> Step | None:
    corpus = overview.corpus
    n_named = sum(bool(each.annotator and each.labels) for each in overview.team.items)
    if n_named < 2 or corpus.settings["overlap_share"] or _can_stop(overview):
        return None
    command = commands.patch(corpus.name, settings={"overlap_share": 0.1})
    why = "They show how far annotators agree, and who is reliable."
    return Step(
        "Get second opinions", why, {"Have two people label a tenth of the documents.": command}
    )


def _can_stop(overview: Overview) -> bool:
    is_advised = overview.progress is not None and overview.progress.stopping.advice == "stop"
    return is_advised or not overview.remaining.count


_RULES: list[Callable[[Overview], Step | None]] = [
    _change_goal,
    _seek_weak_class,
    _label,
    _widen_audit,
    _review,
    _export,
    _make_teacher,
    _get_second_opinions,
]
