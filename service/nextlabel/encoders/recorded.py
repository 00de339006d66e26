"""From an identity that a build or a model file holds, back to its encoder."""

from dataclasses import replace
from functools import cache

from nextlabel.encoder_identity import Identity
from nextlabel.encoders.interface import Changed, Encoder
from nextlabel.encoders.loading import load
from nextlabel.encoders.unrecorded import load_unrecorded
from nextlabel.errors import quoted
from nextlabel.settings import Settings

# Half precision halves the cache. Every vector is rounded alike, whether it is kept or not.
KEPT_PRECISION = "<f2"

UNRECORDED = "onnx, as in format 1"  # the `runtime` of an encoder that had only a name
_load_unrecorded = cache(load_unrecorded)


def identity_of_unrecorded(name: str) -> Identity:
    """What the name stands for now, in data that has only a name. `reload` takes it."""
    return replace(_load_unrecorded(name).identity, runtime=UNRECORDED)


def reload(identity: Identity, settings: Settings) -> Encoder:
    if identity.runtime != UNRECORDED:
        return load(identity.name, settings, identity)
    if identity_of_unrecorded(identity.name) != identity:
        raise Changed(f"The files of {quoted(identity.name)} are not those that made its vectors.")
    return _load_unrecorded(identity.name)
