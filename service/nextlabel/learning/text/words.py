"""Text into tokens, in any script and with no language setting.

A token is a word, one character of a script written without spaces, or one sign. Stop words
and negations are English, as in the paper, and leave other languages all but untouched.
"""

import hashlib

import regex

from nextlabel.unicode import nfkc

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_SPACED = rf"[\w--{_UNSPACED}]"
_TOKEN = regex.compile(
    rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]{_SPACED}*(?:'{_SPACED}+)*|[\p{{L}}\p{{N}}]\p{{M}}*"
    r"|[\p{P}\p{S}\n]",
    regex.V1,
)
_UNSPACED_START = regex.compile(_UNSPACED)
_WORD = regex.compile(r"[\p{L}\p{N}\p{Extended_Pictographic}]")
_BREAK = regex.compile(r"[\p{Terminal_Punctuation}()\[\]–—\n]")  # ends a clause, and a negation


class TokenKind:
    """Bits, of which a token can have several. They are plain integers, as arrays hold them."""

    WORD = 1
    BREAK = 2
    NEGATION = 4
    STOP = 8


_NEGATIONS = frozenset(
    """
    no not never neither nor none nobody nothing nowhere cannot without hardly barely scarcely
    aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt shouldnt wasnt werent wont
    wouldnt
    """.split()
)
STOP_WORDS = frozenset(
    """
    a an the this that these those and or as of at by for from in into on onto to with about
    i me my we us our you your he him his she her it its they them their who whom which
    am is are was were be been being has have had having do does did
    i'm i've it's that's there there's he's she's we're you're they're
    """.split()
)


def normalise(text: str) -> str:
    """One spelling for text that reads the same: case, Unicode forms and apostrophes."""
    return nfkc(text).casefold().replace("’", "'")


def canonical(text: str) -> str:
    """Normalised, and with single spaces. Names of classes are compared in this form."""
    return " ".join(normalise(text).split())


def tokenise(text: str) -> list[str]:
    return split_tokens(normalise(text))


def split_tokens(normalised: str) -> list[str]:
    return [normalised] if _is_simple(normalised) else _TOKEN.findall(normalised)


def token_kind(token: str) -> int:
    """The bits of `TokenKind` that apply."""
    is_simple = _is_simple(token)
    kind = TokenKind.WORD if is_simple or is_word(token) else 0
    if not is_simple and _BREAK.match(token):
        kind |= TokenKind.BREAK
    if is_negation(token):
        kind |= TokenKind.NEGATION
    if token in STOP_WORDS:
        kind |= TokenKind.STOP
    return kind


def _is_simple(text: str) -> bool:
    """Most tokens are, and this test is ten times as quick as any pattern."""
    return text.isascii() and text.isalnum()


def is_word(token: str) -> bool:
    """Emoji count as words; other signs do not."""
    return _WORD.match(token) is not None


def is_unspaced(token: str) -> bool:
    """Whether it is one character of a script that is written without spaces."""
    return not token.isascii() and is_word(token) and _UNSPACED_START.match(token) is not None


def is_negation(token: str) -> bool:
    return token in _NEGATIONS or token.endswith("n't")


def is_blank(text: str) -> bool:
    """Whether it has no word at all: only spaces, signs and invisible characters."""
    return _WORD.search(text) is None


def text_digest(text: str) -> int:
    """64 bits that copies of a text share, as do all blank texts."""
    return digest_normalised(normalise(text))


def digest_normalised(text: str) -> int:
    """`text_digest`, for a text that has been normalised already."""
    spelling = "" if is_blank(text) else " ".join(text.split())
    return digest_bytes(spelling.encode())


def digest_bytes(data: bytes | memoryview) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


BLANK_DIGEST = text_digest("")
