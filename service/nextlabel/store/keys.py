"""Every key's name. The braces are a hash tag that keeps the keys of a corpus together."""

from nextlabel import __version__
from nextlabel.store.records import MAX_TEACHERS, Corpus

NAMES = "nextlabel:corpora"
API_KEYS = "nextlabel:keys"
PROBE = "nextlabel:probe"
ALL_DERIVED = "nextlabel:*:derived:*"
ALL_ENCODED = "nextlabel:*:derived:encoded*"
QUEUE = f"nextlabel-{__version__}"  # a job's result is of use only to its own release


def record(name: str) -> str:
    return f"nextlabel:{{{name}}}:corpus"


def version(name: str) -> str:
    return f"nextlabel:{{{name}}}:version"


def head(name: str) -> str:
    return f"nextlabel:{{{name}}}:head"


def answer_tokens(name: str) -> str:
    return f"nextlabel:{{{name}}}:answer-tokens"


def present(name: str) -> tuple[str, str, str, str]:
    """The keys that `Corpus.decode` takes."""
    return record(name), version(name), head(name), answer_tokens(name)


def requests(who: str, minute: int) -> str:
    return f"nextlabel:requests:{who}:{minute}"


def job(corpus: Corpus) -> str:
    return f"{QUEUE}-{corpus.uid}-{corpus.revision}".replace(".", "_")


class Contents:
    """The keys of one corpus identity, which a later corpus of the same name cannot share."""

    def __init__(self, corpus: Corpus) -> None:
        self._prefix = prefix = f"nextlabel:{{{corpus.name}}}:{corpus.uid}"
        self.serials = f"{prefix}:serials"
        self.documents = f"{prefix}:documents"
        self.vectors = f"{prefix}:vectors"
        self.states = f"{prefix}:states"
        self.votes = f"{prefix}:votes"
        self.retractions = f"{prefix}:retractions"
        self.words = f"{prefix}:words"
        self.carried = f"{prefix}:carried"
        self.leases = f"{prefix}:leases"
        self.offers = f"{prefix}:offers"
        self.reaches = f"{prefix}:reaches"
        self.history = f"{prefix}:history"
        self.journal = f"{prefix}:journal"

    @property
    def truth(self) -> list[str]:
        """With every teacher's slot, so that none is missed that has only just been taken."""
        named = [key for name, key in vars(self).items() if name != "_prefix"]
        return [*named, *map(self.answers, range(MAX_TEACHERS))]

    def answers(self, slot: int) -> str:
        return f"{self._prefix}:answers:{slot}"

    def derived(self, kind: str) -> str:
        # Releases share no derived value, so its layout can change without a migration.
        return f"{self._prefix}:derived:{__version__}:{kind}"

    def encoded(self) -> str:
        """Where the keys of encoders' vectors start. Releases share them: they are slow to make."""
        return f"{self._prefix}:derived:encoded"

    def derived_keys(self) -> str:
        """The set of the keys that are cached for the corpus. Releases from 0.2.0 on share it."""
        return f"{self._prefix}:derived:keys"
