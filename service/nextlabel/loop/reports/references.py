"""A review's result in RIS: every reference, with what people decided. The model has no part."""

from collections.abc import Iterator, Sequence

from nextlabel.errors import Invalid, listed
from nextlabel.formats import citations
from nextlabel.formats.writers import ris_export
from nextlabel.loop.classes import names
from nextlabel.loop.corpus.consensus import Consensus
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.query import Filter
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, State

_PAGE = 2000


def export(
    service: Service, corpus: Corpus, where: Filter, asked: Sequence[str]
) -> Iterator[bytes]:
    """Decisions of one instant. `asked` are the classes that mean relevant, if the caller says."""
    labelling, _, _ = service.truth.everything(corpus)
    corpus = labelling.corpus
    relevant = _relevant_classes(corpus, asked)
    consensus = Consensus.of(corpus, labelling.votes.values())
    serials = labelling.states.serials(State.PRESENT)
    serials = serials[catalogue.passing(service, corpus, where, serials)]

    def decision(serial: int) -> ris_export.Decision | None:
        if (given := consensus.decide(labelling.votes.get(serial, []))) is None:
            return None
        classes = [corpus.classes[number] for number in names.ordered(corpus, given)]
        return ris_export.Decision(not relevant.isdisjoint(given), classes)

    def pages() -> Iterator[bytes]:
        for start in range(0, len(serials), _PAGE):
            found = service.truth.documents(corpus, serials[start : start + _PAGE].tolist())
            yield b"".join(
                ris_export.record(document.id, document.text, document.meta or {}, decision(serial))
                for serial, document in found.items()
            )
        service.truth.refresh(corpus)  # had it been deleted meanwhile, records would be missing

    return pages()


def _relevant_classes(corpus: Corpus, asked: Sequence[str]) -> set[int]:
    numbers = list(corpus.classes)
    if asked:
        return {numbers[names.class_column(corpus, name, "relevant")] for name in asked}
    meanings = {number: citations.meaning(name) for number, name in corpus.classes.items()}
    target = corpus.goal.target
    if target is not None and meanings.get(target) != "irrelevant":
        return {target}
    # A class such as `maybe` is neither, and only the caller can say where it goes.
    if all(meanings.values()):
        return {number for number, meaning in meanings.items() if meaning == "relevant"}
    raise Invalid(
        f"RIS says only whether a record is relevant, and the classes are "
        f"{listed(corpus.classes.values())}. Name each that means relevant with `relevant`."
    )
