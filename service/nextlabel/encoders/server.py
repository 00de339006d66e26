"""Asks a server that has OpenAI's /v1/embeddings, such as llama.cpp, Ollama or vLLM.

A server does not say which weights it has. They are known by their vector for a fixed text, the
probe, which is asked for again at the end of every call.
"""

import os
import re
from collections.abc import Sequence

import msgspec
import numpy as np

from nextlabel import http
from nextlabel.encoder_identity import Identity
from nextlabel.encoders.configuration import DEFAULT_WINDOW, customary_prefix
from nextlabel.encoders.interface import Changed, Encoder, EncoderError
from nextlabel.encoders.windows import Window, WindowedEncoder, cut, estimate_tokens, max_windows
from nextlabel.errors import CannotStart
from nextlabel.learning.arrays import Floats, unit_rows
from nextlabel.settings import ModelOptions

NAME = "server"

# Stored digests depend on these two.
_PROBE = "Did the 3 kettles leak? Très déçu, 不好."
_PROBE_NUMBERS = 64
_SAME_MODEL = 0.995  # the cosine between two probes; a server's own noise stays above it

_BATCH_SIZE = 32
_BATCH_TOKENS = 16_000  # so that a server on a CPU answers before the request times out
_RETRIES = 4
_SHORTEST_CUT = 16  # characters
_ABOUT_THE_INPUT = 400, 413, 422, 500  # llama.cpp answers 500 to an input that is too long
_TOO_LONG = re.compile(r"too (large|long|many)|context|length|tokens", re.IGNORECASE)
_ADVICE = {
    401: "Check the key in the variable that its `key_variable` names.",
    403: "Check the key in the variable that its `key_variable` names.",
    404: "Check its `url`, which usually ends in /v1, and its `model`.",
    501: "It does not serve embeddings. llama.cpp needs --embeddings.",
}


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int | None = None


class _Reply(msgspec.Struct):
    data: list[_Item]


def open_encoder(name: str, options: ModelOptions, pinned: Identity | None) -> Encoder:
    if not options.url:
        raise Changed("It was a server's model, and NEXTLABEL_EMBEDDING_MODELS gives it no `url`.")
    model = options.model or name
    server = _Server(options.url, model, options)
    probe = server.probe()
    window = options.window or DEFAULT_WINDOW
    identity = pinned or Identity(
        name=name,
        revision=None,
        weights=model,
        digest=_digest(probe),
        dimensions=len(probe),
        runtime=NAME,
        pooling=NAME,
        prefix=customary_prefix(model) if options.prefix is None else options.prefix,
        window=window,
        max_windows=max_windows(window),
    )
    _check_probe(identity, probe)
    return WindowedEncoder(identity, _ServerRunner(server, identity, options.batch_size))


class _ServerRunner:
    def __init__(self, server: "_Server", identity: Identity, batch_size: int | None) -> None:
        self._server = server
        self._identity = identity
        self._batch_size = batch_size or _BATCH_SIZE

    def count_tokens(self, texts: list[str]) -> list[int]:
        return estimate_tokens(texts)

    def embed(self, windows: Sequence[Window]) -> Floats:
        texts = [window.text for window in windows] + [_PROBE]
        longest = max(1, windows[-1].tokens)
        size = max(1, min(self._batch_size, _BATCH_TOKENS // longest))
        vectors = []
        for start in range(0, len(texts), size):
            vectors += self._embed(texts[start : start + size])
        _check_probe(self._identity, vectors.pop())
        return np.array(vectors)

    def _embed(self, texts: list[str]) -> list[Floats]:
        """What the server finds too much is sent again in halves: first a batch, then a text."""
        try:
            return list(self._server.embed(texts))
        except http.Failure as failure:
            if failure.answered in _ABOUT_THE_INPUT and len(texts) > 1:
                half = len(texts) // 2
                return self._embed(texts[:half]) + self._embed(texts[half:])
            prefix = self._identity.prefix
            text = texts[0].removeprefix(prefix)
            if _is_too_long(failure) and len(text) >= _SHORTEST_CUT:
                halves = self._embed([prefix + piece for piece in cut(text, 2)])
                return [unit_rows(np.array(halves)).mean(axis=0)]
            raise _explain(failure) from None


class _Server:
    def __init__(self, url: str, model: str, options: ModelOptions) -> None:
        base, self._path = http.openai_route(url, "/embeddings")
        try:
            self._api = http.Api("The server", base, "its `url`", {})
        except CannotStart:
            raise EncoderError(
                "Its `url` should be like http://localhost:8080/v1, with no password or query."
            ) from None
        self._api.retry(_RETRIES)
        self._key = _key(options.key_variable)
        if self._key:
            self._api.authorise("Bearer", self._key)
        self._model = model

    def probe(self) -> Floats:
        """Only here are the server's own words passed on: elsewhere they may quote a text."""
        try:
            vector: Floats = self.embed([_PROBE])[0]
        except http.Failure as failure:
            words = failure.words
            if self._key:
                words = words.replace(self._key, "…")
            raise _explain(failure, words) from None
        return vector

    def embed(self, texts: list[str]) -> Floats:
        inputs = [text if text.strip() else "." for text in texts]  # OpenAI refuses an empty one
        body = {"model": self._model, "input": inputs, "encoding_format": "float"}
        reply = self._api.call("POST", self._path, body)
        try:
            items = msgspec.convert(reply, _Reply).data
        except msgspec.ValidationError:
            raise EncoderError("The server's reply is not a list of embeddings.") from None
        by_index = {n if item.index is None else item.index: item for n, item in enumerate(items)}
        if len(items) != len(texts) or by_index.keys() != set(range(len(texts))):
            raise EncoderError("The server did not give one vector for each text.")
        if len({len(item.embedding) for item in items}) > 1:
            raise EncoderError("The server gave vectors of different lengths.")
        vectors = np.array([by_index[n].embedding for n in range(len(texts))])
        if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise EncoderError("The server gave a vector that is empty or is not all numbers.")
        return vectors


def _check_probe(identity: Identity, probe: Floats) -> None:
    if len(probe) != identity.dimensions:
        raise Changed(
            f"The server's vectors had {identity.dimensions} numbers, and now have {len(probe)}."
        )
    recorded = np.frombuffer(bytes.fromhex(identity.digest), np.int8)
    before, now = unit_rows(np.array([recorded, probe[:_PROBE_NUMBERS]]))
    if before @ now < _SAME_MODEL:
        raise Changed("The server now has other weights, or other pooling, under that name.")


def _digest(probe: Floats) -> str:
    """The start of the probe's vector, a byte for each number."""
    start = probe[:_PROBE_NUMBERS]
    largest = np.abs(start).max() or 1
    return bytes(np.round(127 * start / largest).astype(np.int8).data).hex()


def _key(variable: str | None) -> str:
    key = os.environ.get(variable, "").strip() if variable else ""
    if variable and not key:
        # It is not named, in case the key itself was put there.
        raise EncoderError("The environment variable that its `key_variable` names is not set.")
    return key


def _is_too_long(failure: http.Failure) -> bool:
    if failure.answered == 413:
        return True
    return failure.answered in _ABOUT_THE_INPUT and bool(_TOO_LONG.search(failure.words))


def _explain(failure: http.Failure, words: str = "") -> EncoderError:
    """Any caller may be shown this, so it leaves out the server's address."""
    if isinstance(failure, http.Unreachable):
        said = f"The server does not answer ({failure.cause}). Is it running at its `url`?"
        return EncoderError(said, is_transient=True)
    status = failure.answered
    assert status  # only a body that JSON cannot hold fails otherwise
    if status < 300:
        return EncoderError("The server's reply is not JSON. Check its `url`.")
    if failure.is_out_of_quota:
        return EncoderError(f"The server answered {status}: the account's quota is used up.")
    said = f"The server answered {status}"
    if words and status not in (401, 403):  # those may show part of the key
        said += f", {words[:200]!r}"
    is_transient = isinstance(failure, http.Down) and status != 501
    return EncoderError(f"{said}. {_ADVICE.get(status, '')}".strip(), is_transient=is_transient)
