"""Label Studio's labelling config: the XML that says what annotators see and choose from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from nextlabel.errors import Invalid


@dataclass(frozen=True)
class Control:
    """A `<Choices>` about a text."""

    name: str
    target: str  # the name of the tag that shows the text
    field: str  # where a task's data has the text
    multiple: bool
    choices: dict[str, str]  # as annotations have each, which is its alias if any, and as shown

    def result(self, chosen: Sequence[str]) -> list[dict[str, Any]]:
        """As in an annotation or a prediction."""
        where = {"from_name": self.name, "to_name": self.target, "type": "choices"}
        return [where | {"value": {"choices": list(chosen)}}] if chosen else []


def fields(xml: str) -> list[str]:
    """All that it shows of a task's data, each of which a task must have."""
    return re.findall(r"""value\s*=\s*["']\$(\w+)""", xml)


def controls(xml: str) -> list[Control]:
    try:
        root = ElementTree.fromstring(xml.strip())
    except (ParseError, DefusedXmlException, ValueError):
        raise Invalid("The labelling config is not XML.") from None
    shown = {
        tag.get("name"): field[1]
        for tag in _tags(root, "text", "hypertext")
        if (field := re.fullmatch(r"\$(\w+)", tag.get("value", "")))
        and tag.get("valuetype") != "url"
    }
    found = [
        Control(
            name=tag.get("name", ""),
            target=tag.attrib["toname"],
            field=shown[tag.attrib["toname"]],
            multiple=tag.get("choice") == "multiple",
            choices={
                choice.get("alias") or choice.attrib["value"]: choice.attrib["value"]
                for choice in _tags(tag, "choice")
                if choice.get("value")
            },
        )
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


def _tags(root: Element, *names: str) -> list[Element]:
    """Label Studio minds the case neither of a tag nor of an attribute."""
    found = [tag for tag in root.iter() if tag.tag.lower() in names]
    for tag in found:
        tag.attrib = {name.lower(): value for name, value in tag.attrib.items()}
    return found
