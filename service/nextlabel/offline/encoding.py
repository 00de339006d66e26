"""Runs a model file's encoders, or says which packages they lack."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec

import numpy as np

from nextlabel.errors import Problem, quoted
from nextlabel.learning.arrays import Floats
from nextlabel.offline.header import About

# What pip is asked for, by the name that it is imported under. The bounds are pyproject.toml's.
REQUIREMENTS = {
    "huggingface_hub": "huggingface-hub>=2.8",
    "msgspec": "msgspec>=0.19",
    "onnxruntime": "onnxruntime>=1.20",
    "platformdirs": "platformdirs>=4",
    "requests": "requests>=2.32",
    "sentence_transformers": "sentence-transformers>=6.3",
    "tokenizers": "tokenizers>=0.23",
}
_ALWAYS = "msgspec", "platformdirs", "requests"
_ONNX = "huggingface_hub", "onnxruntime", "tokenizers"
_BY_RUNTIME = {"server": (), "sentence-transformers": ("sentence_transformers",)}


def encode(about: About, source: str, texts: Sequence[str]) -> Floats:
    """(texts, dimensions): the vectors that the service would get from this source."""
    identity = next((each for each in about.encoders if each.name == source), None)
    if identity:
        name, runtime_packages = identity.name, _BY_RUNTIME.get(identity.runtime, _ONNX)
    elif about.embeddings and not about.encoders:  # only a name was recorded, as in format 1
        name, runtime_packages = about.embeddings, _ONNX
    else:
        raise ValueError("This corpus's documents came with vectors, so pass `vectors` too.")

    with _naming_missing_packages(name, [*_ALWAYS, *runtime_packages]):
        # Imported here because a model with no encoder must run without those packages.
        from nextlabel.encoders import recorded
        from nextlabel.settings import Settings

        pinned = identity or recorded.identity_of_unrecorded(name)
        vectors = recorded.reload(pinned, Settings.read()).encode(texts)
    return vectors.astype(recorded.KEPT_PRECISION).astype(np.float32) if identity else vectors


@contextmanager
def _naming_missing_packages(encoder: str, packages: Sequence[str]) -> Iterator[None]:
    """They are looked for only after a failure, since a local folder needs no hub."""
    try:
        yield
    except (ImportError, Problem) as error:
        missing = [f'"{REQUIREMENTS[name]}"' for name in packages if not find_spec(name)]
        if not missing:
            raise
        raise ImportError(
            f"This model needs the encoder {quoted(encoder)}. "
            f"To run it: pip install {' '.join(missing)}"
        ) from error
