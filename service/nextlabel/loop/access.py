"""Who a caller is, and what they may do."""

import hashlib
import hmac
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from nextlabel.errors import (
    Conflict,
    CorpusForbidden,
    NameTaken,
    NotFound,
    TooMany,
    Unauthorized,
    UnknownKey,
    WrongRole,
    listed,
    quoted,
)
from nextlabel.loop.service import Service
from nextlabel.store.records import Key

# Each role can do all that those before it can.
ROLES = READER, ANNOTATOR, ADMIN = "read-only", "annotator", "admin"


@dataclass(frozen=True)
class Caller:
    name: str
    role: str
    corpora: Sequence[str] | None = None  # None is all

    def sees(self, corpus: str) -> bool:
        return self.corpora is None or corpus in self.corpora

    def require_role(self, role: str) -> None:
        if ROLES.index(self.role) < ROLES.index(role):
            raise WrongRole(f"This needs a key with the role {role}, and yours is {self.role}.")

    def require_corpus(self, corpus: str) -> None:
        """The answer is the same whether or not the corpus exists."""
        if not self.sees(corpus):
            raise CorpusForbidden(f"Your key is limited to {listed(self.corpora or ())}.")


LOCAL = Caller("(no key)", ADMIN)


def is_keyless(service: Service) -> bool:
    return not service.settings.admin_key and not service.keyring.has_had_keys()


def identify(service: Service, secret: str | None) -> Caller:
    """`LOCAL` while no key exists; it is for the caller to check that the request is local."""
    if secret:
        digest = _digest(secret)
        admin_key = service.settings.admin_key
        if admin_key and hmac.compare_digest(digest, _digest(admin_key)):
            return Caller("NEXTLABEL_ADMIN_KEY", ADMIN)
        if key := service.keyring.find(digest):
            return Caller(key.name, key.role, key.corpora)
    if is_keyless(service):
        return LOCAL
    if secret:
        raise UnknownKey("This API key is unknown, or has been revoked.")
    raise Unauthorized("Send an API key as `Authorization: Bearer KEY`, or as a Basic password.")


def throttle(service: Service, caller: Caller) -> None:
    if limit := service.settings.rate_limit:
        made, seconds_left = service.keyring.count_request(_digest(caller.name))
        if made > limit:
            problem = TooMany(f"This key has passed NEXTLABEL_RATE_LIMIT, {limit:,} a minute.")
            problem.retry_after = seconds_left
            raise problem


def create_key(service: Service, name: str, role: str, corpora: Sequence[str]) -> str:
    """The secret, which is not stored and so cannot be shown again."""
    if any(key.name == name for key in service.keyring.all().values()):
        raise NameTaken(f"There is a key named {quoted(name)}. Choose another name, or revoke it.")
    secret = f"nl_{secrets.token_urlsafe(32)}"
    key = Key(name=name, role=role, corpora=list(corpora) or None, created=time.time())
    service.keyring.add(_digest(secret), key)
    return secret


def revoke_key(service: Service, name: str, *, even_the_last: bool = False) -> None:
    keys = service.keyring.all()
    if not (digests := [digest for digest, key in keys.items() if key.name == name]):
        known = listed(key.name for key in keys.values())
        raise NotFound(f"There is no key named {quoted(name)}. The keys are: {known}.")
    if len(digests) == len(keys) and not (even_the_last or service.settings.admin_key):
        raise Conflict(
            "This is the last key, and with none, anything that reaches localhost is an admin. "
            "Create another first, or pass --last."
        )
    service.keyring.remove(digests)


def _digest(secret: str) -> str:
    """A secret is 256 random bits, so a slow hash would add nothing but time to each request."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
