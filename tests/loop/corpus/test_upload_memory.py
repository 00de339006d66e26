"""An upload can have millions of rows, so it holds each in as few forms at once as it can."""

import weakref

from nextlabel.formats import files, uploads
from nextlabel.formats.sources import FileReport, Hints, Source, Target
from nextlabel.loop.corpus import documents
from nextlabel.loop.corpus.new_documents import NewDocument
from tests.support.memory import traced


def test_each_row_of_a_file_makes_way_for_its_document():
    def read(n):
        rows = [{"id": str(i), "text": "a", "shop": "north"} for i in range(n)]
        source = Source(rows, range(n), "row {}", FileReport("csv", header_row=1))
        return uploads.of_source(source, Hints(), Target("documents", n, 10**7))

    read(1)  # which loads what is loaded lazily
    upload, kept, peak = traced(lambda: read(5000))
    assert upload.documents[-1] == {"id": "4999", "text": "a", "meta": {"shop": "north"}}
    assert peak < 1.1 * kept


def test_the_rows_of_a_file_are_freed_before_its_documents_are_stored(api, monkeypatch):
    read, add, references, were_freed = files.read, documents.add, [], []

    def watched_read(*arguments):
        upload = read(*arguments)
        references.append(weakref.ref(upload))
        return upload

    def watched_add(*arguments, **options):
        were_freed.extend(reference() is None for reference in references)
        return add(*arguments, **options)

    monkeypatch.setattr(files, "read", watched_read)
    monkeypatch.setattr(documents, "add", watched_add)
    api.post("/corpora", {"name": "c"})
    assert api.post("/corpora/c/documents", b"id,text\n1,good\n2,bad\n")["added"] == 2
    assert were_freed == [True]


def test_a_repeated_upload_does_not_hold_the_stored_texts_too(api, service, monkeypatch):
    monkeypatch.setattr(documents, "CHUNK", 20)
    api.post("/corpora", {"name": "c"})
    given = [NewDocument("word " * 1000, str(i), meta={"n": i}) for i in range(1000)]
    documents.add(service, "c", given, str)
    given[-1] = NewDocument(given[-1].text, "999", meta={"n": "changed"})

    (_, receipt), _, peak = traced(lambda: documents.add(service, "c", given, str))

    assert (receipt.added, receipt.known) == (0, 1000)
    assert api.get("/corpora/c/documents", id="999")["items"][0]["meta"] == {"n": "changed"}
    assert peak < sum(len(new.text) for new in given) / 4
