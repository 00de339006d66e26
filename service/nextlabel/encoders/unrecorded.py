"""An encoder as format 1 ran it. Its corpora and model files record only the model's name."""

from collections.abc import Sequence

import numpy as np

from nextlabel.encoder_identity import Identity
from nextlabel.encoders import files, onnx
from nextlabel.encoders.interface import Encoder, EncoderError, explained
from nextlabel.errors import quoted
from nextlabel.learning.arrays import Floats, unit_rows

_MAX_TOKENS = 256
_WEIGHTS = "onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"  # the first that it has


def load_unrecorded(name: str) -> Encoder:
    """The mean of a text's first 256 token vectors, with no prefix."""
    with explained(f"The model {quoted(name)} cannot be loaded"):
        return _UnrecordedEncoder(name)


class _UnrecordedEncoder:
    def __init__(self, name: str) -> None:
        found = files.find(name, None)
        found.fetch("tokenizer.json")
        weights = next((each for each in _WEIGHTS if each in found.names), None)
        if not weights:
            raise EncoderError(f"It has no {' or '.join(_WEIGHTS)}.")
        self._tokenizer = onnx.open_tokenizer(found, _MAX_TOKENS)
        self._session = onnx.open_session(found.fetch(weights))
        self.identity = Identity(
            name=name,
            revision=found.commit,
            weights=weights,
            digest=found.digest([weights, "tokenizer.json"]),
            dimensions=len(self._encode("")),
            source=name,
            window=_MAX_TOKENS,
        )

    def encode(self, texts: Sequence[str]) -> Floats:
        """One at a time: a quantised model's result would otherwise depend on its batch."""
        with explained(f"The model {quoted(self.identity.name)} failed"):
            vectors = np.array([self._encode(text) for text in texts], np.float32)
        return unit_rows(vectors.reshape(len(texts), self.identity.dimensions))

    def _encode(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text[: 20 * _MAX_TOKENS]).ids], np.int64)
        inputs = onnx.inputs_of(self._session, ids, np.ones(ids.shape, bool))
        vector: Floats = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector
