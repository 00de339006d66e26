"""Which encoder made some vectors.

It is apart from `encoders` so that a model file can be read without the packages that they need.
"""

import hashlib
import json
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Identity:
    """All that decides a text's vector. It is stored, so its field names are a format."""

    name: str  # the operator's name for it
    revision: str | None  # the hub's commit
    weights: str  # the main file of weights, or the name under which a server serves them
    digest: str  # of the weights and the files beside them, or a server's vector for a fixed text
    dimensions: int
    source: str = ""  # the hub's name or the folder; empty for a server
    runtime: str = "onnx"  # or "sentence-transformers", or "server"
    pooling: str = "mean"
    prefix: str = ""
    window: int = 512  # tokens that the model reads at once
    max_windows: int = 1  # that are read of one text

    @property
    def key(self) -> str:
        """A short digest of all of it, for cache keys."""
        as_json = json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))
        return hashlib.sha256(as_json.encode()).hexdigest()[:16]
