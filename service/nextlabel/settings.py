"""The operator's settings: each field is the variable NEXTLABEL_<FIELD>. See docs/settings.md."""

import os
from collections.abc import Mapping
from typing import Annotated, Self

import msgspec
from platformdirs import user_data_dir

from nextlabel.errors import CannotStart

Positive = Annotated[int, msgspec.Meta(ge=1)]
MB = 1_000_000


def _variable(field: str) -> str:
    return f"NEXTLABEL_{field.upper()}"


class Settings(msgspec.Struct, frozen=True, rename=_variable):
    host: str = "127.0.0.1"
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 8000
    workers: Positive = 2
    data_dir: str = user_data_dir("nextlabel")
    redis_url: str | None = None
    cache_url: str | None = None
    redis_timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 10
    memory_cache_mb: Positive = 1000
    default_corpus: str | None = None

    max_body_mb: Positive = 500
    max_documents: Positive = 2_000_000
    max_text_length: Positive = 2_000_000
    max_classes: Annotated[int, msgspec.Meta(ge=2, le=30_000)] = 2000
    max_words: Positive = 200_000

    @classmethod
    def read(cls, environ: Mapping[str, str] = os.environ) -> Self:
        """An empty variable counts as unset, which is how container tools pass on a missing one."""
        given = {name: value.strip() for name, value in environ.items() if value.strip()}
        try:
            return msgspec.convert(given, cls, strict=False)
        except msgspec.ValidationError as error:
            problem, _, variable = str(error).partition(" - at `$.")
            raise CannotStart(f"{variable.rstrip('`')} is not valid: {problem}.") from None

    def as_environ(self) -> dict[str, str]:
        values = msgspec.to_builtins(self)
        return {name: "" if value is None else str(value) for name, value in values.items()}
