"""Label Studio's labelling config: the XML that says what annotators see and choose from."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from nextlabel.errors import Invalid

_VARIABLE = re.compile(r"\$(\w+(?:\.\w+)*)")
_DEEPEST = 30  # levels of tags, or of a field
_LONGEST_PATHS = 10_000_000  # characters, of all the tags together


@dataclass(frozen=True)
class Control:
    """A `<Choices>` about a text."""

    name: str
    target: str  # the name of the tag that shows the text
    field: str  # where a task's data has the text, such as `body` or `info.body`
    multiple: bool
    choices: dict[str, str]  # as annotations have each, which is its alias if any, and as shown
    paths: dict[str, list[str]]  # of each choice, if they are nested

    def result(self, chosen: Sequence[str]) -> list[dict[str, Any]]:
        """As in an annotation or a prediction."""
        where = {"from_name": self.name, "to_name": self.target, "type": "choices"}
        stored = [self.paths.get(choice, choice) for choice in chosen]
        return [where | {"value": {"choices": stored}}] if chosen else []

    def chosen(self, result: object) -> list[str]:
        """The choices in an annotation's result. Label Studio stores any JSON there."""
        found = []
        for part in result if isinstance(result, list) else ():
            match part:
                case {"from_name": self.name, "value": {"choices": list(stored)}}:
                    found += stored
        paths = [choice if isinstance(choice, list) else [choice] for choice in found]
        # A group of nested choices is stored beside them, if all of them are chosen.
        groups = {_joined(path[:-1]) for path in paths if len(path) > 1}
        return [choice for choice in map(_joined, paths) if choice not in groups]


def value_at(data: Mapping[str, Any], field: str) -> Any:
    """None if a task's data lacks the field."""
    value: Any = data
    for key in field.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def with_value(data: Mapping[str, Any], field: str, value: object) -> dict[str, Any]:
    key, dot, rest = field.partition(".")
    if dot:
        inner = data.get(key)
        value = with_value(inner if isinstance(inner, dict) else {}, rest, value)
    return {**data, key: value}


def fields(xml: str) -> list[str]:
    """All that it shows of a task's data, each of which a task must have."""
    found = []
    for tag in _parse(xml).iter():
        value = tag.get("value", "")
        if not tag.get("name"):
            found += re.findall(r"^\$(\w+)$", value)
            continue
        found += _VARIABLE.findall(value)
        if value.startswith("$") and "[" not in value:
            found.append(value[1:])  # Label Studio wants a field `a and $b` for "$a and $b"
    if any(field.count(".") >= _DEEPEST for field in found):
        raise Invalid(f"The labelling config shows a field that is more than {_DEEPEST} deep.")
    return list(dict.fromkeys(found))


def controls(xml: str) -> list[Control]:
    root = _parse(xml)
    shown = {
        tag.get("name"): field[1]
        for tag in _tags(root, "text", "hypertext")
        if (field := _VARIABLE.fullmatch(tag.get("value", ""))) and tag.get("valuetype") != "url"
    }
    found = [
        _control(tag, shown[tag.attrib["toname"]])
        for tag in _tags(root, "choices")
        if tag.get("toname", "") in shown and tag.get("perregion") != "true"
    ]
    if not (usable := [control for control in found if control.choices]):
        raise Invalid(
            "The labelling config has no fixed choices about a text. It needs, for example, "
            '<Text name="text" value="$text"/> and <Choices name="label" toName="text"> with a '
            '<Choice value="…"/> for each class.'
        )
    return usable


def _control(tag: Element, field: str) -> Control:
    offered = [choice for choice in _tags(tag, "choice") if choice.get("value")]
    choices = {_stored(choice): choice.attrib["value"] for choice in offered}
    paths = {}
    if tag.get("allownested", "").lower() == "true":
        branches = list(_branches(tag, set(offered), []))
        uses = Counter(branch[-1].attrib["value"] for branch in branches)
        choices = {}
        for branch in branches:
            path = [_stored(choice) for choice in branch]
            shown = [choice.attrib["value"] for choice in branch]
            choices[_joined(path)] = shown[-1] if uses[shown[-1]] == 1 else _joined(shown)
            paths[_joined(path)] = path
    multiple = tag.get("choice") == "multiple"
    return Control(tag.get("name", ""), tag.attrib["toname"], field, multiple, choices, paths)


def _branches(tag: Element, offered: set[Element], above: list[Element]) -> Iterator[list[Element]]:
    """Each choice that has none inside it, after those that it is inside."""
    for child in tag:
        branch = [*above, child] if child in offered else above
        inside = list(_branches(child, offered, branch))
        if inside:
            yield from inside
        elif child in offered:
            yield branch


def _stored(choice: Element) -> str:
    return choice.get("alias") or choice.attrib["value"]


def _joined(path: Sequence[object]) -> str:
    return " / ".join(map(str, path))


def _parse(xml: str) -> Element:
    """Label Studio minds the case neither of a tag nor of an attribute."""
    try:
        root: Element = ElementTree.fromstring(xml.strip())
    except (ParseError, DefusedXmlException, ValueError):
        raise Invalid("The labelling config is not XML.") from None
    for tag in root.iter():
        tag.attrib = {name.lower(): value for name, value in tag.attrib.items()}
    if _length_of_paths(root) > _LONGEST_PATHS:
        raise Invalid("The labelling config's nested choices are too long. Shorten their groups.")
    return root


def _length_of_paths(tag: Element, above: int = 0, depth: int = 0) -> int:
    """The name of a group is repeated in the path of each choice inside it."""
    if depth >= _DEEPEST:
        raise Invalid(f"The labelling config nests its tags more than {_DEEPEST} deep.")
    own = above + len(tag.get("value", "")) + len(tag.get("alias", ""))
    return own + sum(_length_of_paths(child, own, depth + 1) for child in tag)


def _tags(root: Element, *names: str) -> list[Element]:
    return [tag for tag in root.iter() if tag.tag.lower() in names]
