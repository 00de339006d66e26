"""Models that turn a text into a sentence vector. See docs/how-to/encoders.md."""

from nextlabel.encoder_identity import Identity
from nextlabel.encoders.interface import Changed, Encoder, EncoderError
from nextlabel.encoders.loading import load
from nextlabel.encoders.unrecorded import load_unrecorded
from nextlabel.settings import RECOMMENDED

__all__ = [
    "RECOMMENDED",
    "Changed",
    "Encoder",
    "EncoderError",
    "Identity",
    "load",
    "load_unrecorded",
]
