"""How many new texts are flagged as unfamiliar: of the corpus's own source, and of others."""

import random
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from benchmarks import common
from benchmarks.accuracy import encoders
from nextlabel.learning.index.familiarity import Familiarity
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.text.tokens import TokenisedTexts, Tokens

NEW_TEXTS = 1000
DOCUMENTS, FEW_DOCUMENTS = 2000, 200
# For each corpus: a near one, a far one in the same language, and one in another language.
OTHERS = {
    "trec6": ("banking77", "amazon_kitchen", "id_hate"),
    "cr": ("amazon_electronics", "agnews", "id_hate"),
    "mr": ("amazon_dvd", "banking77", "id_hate"),
    "subj": ("amazon_dvd", "banking77", "id_hate"),
    "agnews": ("subj", "banking77", "id_hate"),
    "amazon_kitchen": ("amazon_electronics", "agnews", "id_hate"),
    "banking77": ("trec6", "agnews", "id_hate"),
    "sms_spam": ("offensive", "agnews", "id_hate"),
    "offensive": ("sms_spam", "agnews", "id_hate"),
    "id_hate": (None, None, "offensive"),
    "zh_waimai": ("zh_shopping", None, "cr"),
    "zh_shopping": ("zh_waimai", None, "cr"),
}
# The encoder is tried on the documents that other benchmarks embed too.
EMBEDDED = ["trec6", "cr", "mr", "agnews", "offensive"]
ENCODER = "e5-small"


def gibberish() -> list[str]:
    """From one to seven words of random letters."""
    rng = random.Random(0)

    def word() -> str:
        return "".join(rng.choices(ascii_lowercase, k=rng.randint(3, 9)))

    return [" ".join(word() for _ in range(rng.randint(1, 7))) for _ in range(NEW_TEXTS)]


def flagged(familiarity: Familiarity, texts: list[str], vectors: dict[str, np.ndarray]) -> float:
    return 100 * float(np.mean(familiarity.unfamiliar(Tokens.read(texts), vectors)))


def learn(texts: list[str], vectors: dict[str, np.ndarray]) -> Familiarity:
    return Familiarity.learn(Shards([TokenisedTexts.of(texts, vectors)]))


def by_wording(read: Callable[[str], list[str]], name: str) -> list[str]:
    new, documents = read(name)[:NEW_TEXTS], read(name)[NEW_TEXTS:][:DOCUMENTS]
    familiarity = learn(documents, {})
    starts = range(0, DOCUMENTS, FEW_DOCUMENTS)
    small = [flagged(learn(documents[start:][:FEW_DOCUMENTS], {}), new, {}) for start in starts]

    def of_other(other: str | None) -> str:
        if other is None:
            return "–"
        return f"{flagged(familiarity, read(other)[:NEW_TEXTS], {}):.0f} `{other}`"

    return [
        f"`{name}`",
        f"{flagged(familiarity, new, {}):.1f}",
        f"{np.mean(small):.1f} ({max(small):.1f})",
        *map(of_other, OTHERS[name]),
        f"{flagged(familiarity, gibberish(), {}):.0f}",
    ]


def with_vectors(data: Path) -> list[list[str]]:
    texts = {name: [row["text"] for row in encoders.subset(data, name)] for name in EMBEDDED}
    vectors = {name: encoders.embedded(encoders.MODELS[ENCODER], texts[name]) for name in EMBEDDED}

    def shares(familiarity: Familiarity, name: str) -> str:
        found = {
            each: flagged(
                familiarity, texts[each][:NEW_TEXTS], {ENCODER: vectors[each][:NEW_TEXTS]}
            )
            for each in EMBEDDED
        }
        own = found.pop(name)
        return f"{np.mean(list(found.values())):.0f} ({own:.1f})"

    lines = []
    for name in EMBEDDED:
        both = learn(texts[name][NEW_TEXTS:], {ENCODER: vectors[name][NEW_TEXTS:]})
        tests = Familiarity(both.wording, None), Familiarity(None, both.vectors), both
        lines.append([f"`{name}`", *(shares(each, name) for each in tests)])
    return lines


def texts_of(data: Path, name: str) -> list[str]:
    return [row["text"] for row in common.read(data, name)]


def main() -> None:
    data = common.arguments(__doc__).parse_args().data
    read = cache(partial(texts_of, data))
    header = ["Corpus", "Same source", f"With {FEW_DOCUMENTS} documents (worst)", "Near", "Far"]
    header += ["Another language", "Gibberish"]
    common.publish("unfamiliar", common.table(header, [by_wording(read, name) for name in OTHERS]))
    header = ["Corpus", "Wording", "Vectors", "Both"]
    common.publish("unfamiliar-vectors", common.table(header, with_vectors(data)))


if __name__ == "__main__":
    main()
