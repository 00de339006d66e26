"""What may have been misread, although the file was valid: for the reply's `note`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from nextlabel.errors import Invalid, listed, quoted
from nextlabel.formats import annotators, cells, shaping, spellings
from nextlabel.formats.sources import Hints, Target, loose, suggestion
from nextlabel.formats.uploads import SAMPLE, Upload

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_LABEL_WORDS = {"label", "labels", "annotation", "annotations"}
_CLASS_WORDS = _LABEL_WORDS | set(
    """
    answer category categories cats choice class classes decision emotion entities gold included
    intent polarity relevant response responses sentiment spam spans tag tags target topic topics
    truth verdict y
    """.split()
)
_IGNORED = re.compile(r"""(?<=.)-|[\s._,;:!'"’]""")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")
_SHORTEST_WITH_SLIP, _LONGEST_WITH_SLIP = 5, 60
_RARER = 5  # times, for a name to be taken for a slip of another
_MOST_NAMES, _MOST_COMPARED, _MOST_SHOWN = 5000, 10, 10


def noted(upload: Upload, hints: Hints, target: Target) -> Upload:
    if not upload.columns:
        return upload
    classes: Counter[str] = Counter()
    voters: Counter[str] = Counter()
    if "label" in upload.columns.fields:
        for vote in annotators.votes_in(upload.documents):
            labels = vote.get("labels")
            for name in labels if isinstance(labels, list) else [vote.get("label")]:
                if isinstance(name, str):
                    classes[name] += 1
            if isinstance(who := vote.get("annotator"), str) and who:
                voters[who] += 1

    notes = [_encoding(upload, hints), _rounded_ids(upload), _unread(upload, hints, target)]
    if len(classes) > max(20, classes.total() / 2):
        notes.append(f"The labels have {len(classes):,} classes. Is that the right column?")
    if target.kind != "answers" and len(classes) <= _MOST_NAMES:  # answers add no classes unasked
        new = [name for name in classes if loose(name) not in target.spellings]
        notes += [_compounds(new, classes, target), _maybe_missing(new, hints)]
        spelt = {loose(name): name for name in [*reversed(classes), *target.classes]}
        counts: Counter[str] = Counter()
        for name, count in classes.items():
            counts[spelt[loose(name)]] += count
        notes.append(_alike("Classes", counts, set(target.classes), "a PATCH with `merge`"))
    if voters and len(voters) <= _MOST_NAMES:
        notes.append(_alike("Annotators", voters, set(target.annotators()), None))
    return replace(upload, source=upload.source.noting(*notes))


def _encoding(upload: Upload, hints: Hints) -> str | None:
    name = upload.source.report.encoding
    if hints.encoding or not name or name.startswith("utf"):
        return None
    return f"The file is not UTF-8, and was read as {name}. If letters look wrong, give `encoding`."


def _rounded_ids(upload: Upload) -> str | None:
    ids = (each.get("id") for each in upload.documents[:1000] if each)
    if rounded := next((i for i in ids if isinstance(i, str) and _ROUNDED_ID.fullmatch(i)), None):
        return f"A spreadsheet seems to have rounded the ids, as in {rounded}."
    return None


def _unread(upload: Upload, hints: Hints, target: Target) -> str | None:
    """About the columns whose names suggest labels."""
    assert upload.columns
    if target.kind == "answers" or hints.columns.get("label") == "":
        return None
    has_labels = "label" in upload.columns.fields
    words = _LABEL_WORDS if has_labels else _CLASS_WORDS
    others = set(upload.columns.others)
    sample = [{k: v for k, v in row.items() if k in others} for row in upload.source.rows[:SAMPLE]]
    names = dict.fromkeys([*upload.columns.others, *shaping.leaves(sample)])
    found = [name for name in names if _is_about_labels(name, words, target)]
    columns = others.intersection(found)
    found = [name for name in found if name in columns or name.partition(".")[0] not in columns]
    if not found:
        return None
    kept = "were kept in `meta`" if target.kind == "documents" else "were not read"
    if has_labels:
        return f"Other columns look like labels, and {kept}: {listed(found, _MOST_SHOWN)}."
    classes = [name for name in found if loose(name) in target.spellings]
    named = suggestion(*(("label_column", name) for name in classes[:50] or found[:1]))
    return (
        f"No labels were read. Columns that look like labels {kept}: {listed(found, _MOST_SHOWN)}. "
        f"To read labels, add {named}."
    )


def _is_about_labels(name: str, words: set[str], target: Target) -> bool:
    if len(name) > 100 or name == "rayyan_labels":  # those are its reviewers' tags
        return False
    own = {word.lower() for word in _WORD.findall(name)}
    return not own.isdisjoint(words) or loose(name) in target.spellings


def _compounds(new: list[str], classes: Counter[str], target: Target) -> str | None:
    """About the new classes that join others. With doccano's `#`, they can be nothing else."""
    if target.multi_label:
        return None
    known = target.spellings | set(map(loose, classes))
    compounds = []
    for name in new:
        parts = [loose(each) for part in cells.SEPARATOR.split(name) for each in part.split(",")]
        if len(parts) > 1 and not known.isdisjoint(parts):
            if "#" in name and known.issuperset(parts):
                raise Invalid(
                    f"The label {quoted(name)} has several classes. For such labels, register a "
                    "corpus with `multi_label`. If it is one class, add it to `classes` first."
                )
            compounds.append(name)
    if not compounds:
        return None
    return (
        f"Each of these was read as one class: {listed(compounds, _MOST_SHOWN)}. "
        "If they are lists, they need a corpus with `multi_label`."
    )


def _maybe_missing(new: list[str], hints: Hints) -> str | None:
    found = [name for name in new if name in spellings.MISSING | spellings.MAYBE_MISSING]
    if not found or hints.missing is not None:
        return None
    named = suggestion(*(("missing", name) for name in found))
    return f"Read as a class: {listed(found)}. If that stands for no label, add {named}."


def _alike(what: str, counts: Mapping[str, int], stored: set[str], way: str | None) -> str | None:
    pairs = [f"{quoted(a)} and {quoted(b)}" for a, b in islice(_pairs(counts, stored), _MOST_SHOWN)]
    if not pairs:
        return None
    remedy = f" If they are the same, join them by {way}." if way else ""
    return f"{what} that look alike, and were kept apart: {'; '.join(pairs)}.{remedy}"


def _pairs(counts: Mapping[str, int], stored: set[str]) -> Iterator[tuple[str, str]]:
    """Each new name with one that it differs from by case or punctuation, or by a rare slip."""
    sharing: defaultdict[str, list[str]] = defaultdict(list)
    names = [*sorted(stored), *sorted(counts.keys() - stored, key=lambda n: (-counts[n], n))]
    bare = {name: _IGNORED.sub("", loose(name)) for name in names}
    for name in names:
        keys = [bare[name], *_without_a_letter(bare[name])]
        if name not in stored:
            near = dict.fromkeys(each for key in keys for each in sharing[key])
            for other in islice(near, _MOST_COMPARED):
                is_rare = other in stored or _RARER * counts[name] <= counts[other]
                is_same_word = bare[name].removesuffix("s") == bare[other].removesuffix("s")
                if is_same_word or (is_rare and not _differ_by_a_code(name, other)):
                    yield other, name
                    break
        for key in keys:
            sharing[key] = [*sharing[key][:4], name]


def _without_a_letter(name: str) -> list[str]:
    """Two names that differ by one slip of the keyboard share one of these, or are one."""
    if not _SHORTEST_WITH_SLIP <= len(name) <= _LONGEST_WITH_SLIP:
        return []
    return [name[:at] + name[at + 1 :] for at, letter in enumerate(name) if letter.isalpha()]


def _differ_by_a_code(some: str, other: str) -> bool:
    """As do `group A` and `group B`."""
    words = set(re.split(r"[\W_]", loose(some))) ^ set(re.split(r"[\W_]", loose(other)))
    return all(len(word) <= 2 for word in words)
