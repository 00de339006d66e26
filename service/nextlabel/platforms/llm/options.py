"""The flags of `nextlabel connect llm`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nextlabel.platforms.corpus import Filter


@dataclass(frozen=True)
class Options:
    corpus: str
    model: str
    teacher: str
    wanted: Filter = field(default_factory=Filter)  # what may be asked about
    budget: int | None = None
    once: bool = False
    instructions: str = ""
    concurrency: int = 4
    max_characters: int = 20_000
    parameters: Mapping[str, Any] = field(default_factory=dict)  # more fields for each request
    retry_unusable: bool = False
