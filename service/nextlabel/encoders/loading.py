"""From a name to an encoder, which is loaded once in each process."""

import os
import threading
from dataclasses import dataclass, field

from nextlabel.encoder_identity import Identity
from nextlabel.encoders import local, server
from nextlabel.encoders.interface import Encoder, explained
from nextlabel.errors import quoted
from nextlabel.settings import ModelOptions, Settings


@dataclass
class _Loaded:
    encoders: dict[tuple[ModelOptions, Identity], Encoder] = field(default_factory=dict)
    runners: local.Runners = field(default_factory=dict)
    locks: dict[str, threading.Lock] = field(default_factory=dict)  # by name


# By process id, since a model's threads do not survive a fork. A child leaves its parent's models
# alone: even freeing one would wait for those threads.
_loaded: dict[int, _Loaded] = {}


def load(name: str, settings: Settings, pinned: Identity | None = None) -> Encoder:
    """The model that `name` stands for now, or exactly the `pinned` one.

    Without `pinned`, each call looks at the files or the server again. A name that the settings do
    not list is taken as a folder or a Hugging Face name: it is for the caller to refuse those.
    """
    unlisted = ModelOptions(model=pinned.source if pinned else name)
    options = settings.model_options.get(name, unlisted)
    loaded = _loaded.setdefault(os.getpid(), _Loaded())
    if pinned and (options, pinned) in loaded.encoders:
        return loaded.encoders[options, pinned]
    with explained(f"The model {quoted(name)} cannot be loaded"):
        is_served = pinned.runtime == server.NAME if pinned else options.url
        if is_served:
            encoder = server.open_encoder(name, options, pinned)
        else:
            with loaded.locks.setdefault(name, threading.Lock()):
                encoder = local.open_encoder(name, options, pinned, loaded.runners)
    return loaded.encoders.setdefault((options, encoder.identity), encoder)
