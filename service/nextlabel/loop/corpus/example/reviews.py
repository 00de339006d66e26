"""The demo's made-up reviews, put together from the model-written parts in phrases.toml."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from importlib.resources import files
from random import Random
from typing import Any

import msgspec

CLASSES = ["positive", "negative"]
SIZE = 2000

_CHANNELS = {"web": 0.45, "app": 0.25, "email": 0.15, "social": 0.15}
_MIXED_SHARE = 0.35  # of the reviews that are not from social media
_OWN_ASPECTS_SHARE = 0.65  # of remarks, which fit only their product
_FIRST_DAY = date(2025, 1, 1)


@dataclass(frozen=True)
class Review:
    text: str
    label: str  # what it was written to mean
    style: str  # plain, mixed or gushing
    meta: dict[str, Any]


def opposite(label: str) -> str:
    return CLASSES[1 - CLASSES.index(label)]


def write() -> list[Review]:
    """The same every time. The first are those of example.jsonl, and no two have the same text."""
    writer = _Writer()
    by_text = {review.text: review for review in writer.from_file()}
    while len(by_text) < SIZE:
        review = writer.compose()
        by_text.setdefault(review.text, review)
    return list(by_text.values())


class _Writer:
    def __init__(self) -> None:
        self._phrases = tomllib.loads((files(__package__) / "phrases.toml").read_text("utf-8"))
        self._products = list(self._phrases["products"])
        self._random = Random(0)

    def from_file(self) -> Iterator[Review]:
        lines = (files("nextlabel") / "example.jsonl").read_bytes()
        for row in msgspec.json.Decoder().decode_lines(lines):
            product = next((each for each in self._products if each in row["text"]), "other")
            yield Review(row["text"], row["label"], "plain", self._meta("web", product))

    def compose(self) -> Review:
        label = self._random.choice(CLASSES)
        product = self._random.choice(self._products)
        (channel,) = self._random.choices(list(_CHANNELS), list(_CHANNELS.values()))
        if channel == "social":
            style = "gushing"
        else:
            style = "mixed" if self._random.random() < _MIXED_SHARE else "plain"
        form = self._random.choice(self._phrases["forms"][style])
        text = self._fill(form, label, product)
        return Review(text, label, style, self._meta(channel, product))

    def _fill(self, form: str, label: str, product: str) -> str:
        # Each aspect comes up once at most, so that a review does not contradict itself.
        own, general = list(self._phrases["products"][product]), list(self._phrases["aspects"])

        def remark(side: str) -> str:
            aspects = own if self._random.random() < _OWN_ASPECTS_SHARE else general
            is_minor_complaint = (label, side) == ("positive", "negative")
            fitting = [each for each in aspects if not (is_minor_complaint and "serious" in each)]
            aspect: dict[str, str] = self._random.choice(fitting)
            aspects.remove(aspect)
            return aspect[side]

        fillers: dict[str, Callable[[], str]] = {
            "point": lambda: remark(label),
            "quibble": lambda: remark(opposite(label)),
            "verdict": lambda: self._random.choice(self._phrases[label]["verdicts"]),
            "aside": lambda: self._random.choice(self._phrases["asides"]),
        }
        text = re.sub(r"\{(point|quibble|verdict|aside)\}", lambda slot: fillers[slot[1]](), form)
        return _capitalised(text.format(product=product))

    def _meta(self, channel: str, product: str) -> dict[str, Any]:
        day = _FIRST_DAY + timedelta(days=self._random.randrange(365))
        likes = int(self._random.expovariate(1 / 6))
        return {"channel": channel, "product": product, "date": day.isoformat(), "likes": likes}


def _capitalised(text: str) -> str:
    """With a capital at the start of each sentence."""
    return re.sub(r"(^|[.!?] )[a-z]", lambda start: start[0].upper(), text)
