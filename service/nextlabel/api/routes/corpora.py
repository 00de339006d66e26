from typing import Any

from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import caller, service
from nextlabel.api.schemas.corpora import (
    CorpusChangeSchema,
    CorpusPageSchema,
    CorpusSchema,
    NewCorpusSchema,
    RegisteredSchema,
    RoundSchema,
)
from nextlabel.api.schemas.fields import (
    PageQuerySchema,
)
from nextlabel.loop.corpus import corpora, registering
from nextlabel.loop.corpus.corpora import Description
from nextlabel.loop.corpus.registering import Registration
from nextlabel.loop.models import rounds
from nextlabel.loop.paging import Page

blueprint = Blueprint("corpora", "A corpus is a set of documents, with its classes and settings.")


_REPEAT = {
    "description": "The same registration had been made before.",
    "content": {"application/json": {"schema": RegisteredSchema}},
}


@blueprint.operation(
    "POST",
    "/corpora",
    body=NewCorpusSchema,
    reply=RegisteredSchema,
    status=201,
    errors=(409,),
    responses={200: _REPEAT},
)
def create_corpus(body: dict[str, Any]) -> tuple[dict[str, Any], int, dict[str, str]]:
    """Register a corpus

    It may start empty, and have files added to it with `POST /corpora/{name}/documents`.
    """
    caller().require_corpus(body["name"])
    own_fields = "name", "preset", "embeddings", "encoders", "multi_label", "documents"
    given = {field: body.pop(field) for field in own_fields if field in body}
    wanted = Registration(**given, options=body)
    corpus, receipt = registering.register(service(), wanted)
    reply = vars(corpus) | {"upload": receipt}
    return reply, 201 if receipt else 200, {"Location": f"/corpora/{corpus.name}"}


@blueprint.operation(
    "GET", "/corpora", query=PageQuerySchema, reply=CorpusPageSchema, errors=(409,)
)
def list_corpora(query: dict[str, Any]) -> Page[Description]:
    """List the corpora"""
    return corpora.page(service(), caller(), **query)


@blueprint.operation("GET", "/corpora/<name>", reply=CorpusSchema)
def get_corpus(name: str) -> Description:
    """Describe a corpus"""
    return corpora.describe(service(), service().truth.corpus(name))


@blueprint.operation("PATCH", "/corpora/<name>", body=CorpusChangeSchema, reply=CorpusSchema)
def update_corpus(body: dict[str, Any], name: str) -> Description:
    """Change the goal, the classes, their descriptions and rules, the lexicon, settings or encoders

    What is left out stays as it is. A class can be renamed or merged at any time, and labels
    may go on using its old name. It can be dropped only while nothing uses it.

    Naming an encoder pins it as it is now. The last build answers until the next is ready.
    """
    return corpora.update(service(), name, body)


@blueprint.operation("DELETE", "/corpora/<name>", reply=None, status=204)
def delete_corpus(name: str) -> None:
    """Delete a corpus, with its documents and labels"""
    corpora.delete(service(), name)


@blueprint.operation("POST", "/corpora/<name>/build", reply=CorpusSchema)
def build_corpus(name: str) -> Description:
    """Build the index in full

    This tries a failed build again, and learns the words of documents that were added to a large
    corpus since its last full build. On a Dask cluster it also shares the shards among the current
    workers. Otherwise it does nothing.
    """
    return corpora.rebuild(service(), name)


@blueprint.operation("POST", "/corpora/<name>/rounds", reply=RoundSchema)
def end_round(name: str) -> dict[str, Any]:
    """End a round

    The words' posteriors become their priors for the next round, as in the paper. This is
    optional, and has no effect under the `default` preset: new labels count at once without it.
    """
    corpus, ended = rounds.end(service(), name)
    return {"ended": ended, "round": corpus.round, "version": corpus.version}
