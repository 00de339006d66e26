"""e5-small-v2's vectors for the tweets. The first run makes them, and keeps them on disk."""

import numpy as np
from platformdirs import user_cache_path

from nextlabel import encoders
from nextlabel.encoders import on_disk
from nextlabel.settings import Settings

MODEL = "intfloat/e5-small-v2"
# Apart from the vectors that other commands keep, which have full precision.
FOLDER = user_cache_path("nextlabel") / "bfloat16-vectors"


def vectors(texts: list[str]) -> np.ndarray:
    """They serve only for timing, so they are made in bfloat16, which recent CPUs run faster."""
    import torch  # slow to import, and no other table needs it

    encoder = encoders.load(MODEL, Settings(embedding_models=MODEL))
    with torch.autocast("cpu", torch.bfloat16):
        return on_disk.encode(encoder, texts, FOLDER)
