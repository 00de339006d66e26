"""RIS and PubMed's format, as databases and screening tools write them. The papers are made up."""

import gzip
from pathlib import Path

import pytest

from nextlabel.cli.simulate.sample import read_sample
from nextlabel.errors import TooLarge
from nextlabel.formats.readers import choosing
from nextlabel.formats.sources import Hints, Target

CASES = Path(__file__).parent / "cases"
PATH, LABELS = "/corpora/c/documents", "/corpora/c/labels"
TEXTS = ["Kettles and limescale\n\nWe boiled water for a year.", "Toasters\n\nWe burnt bread."]
KETTLES = "TY  - JOUR\nTI  - Kettles and limescale\nAB  - We boiled water for a year.\nER  - \n"
TOASTERS = "TY  - JOUR\nTI  - Toasters\nAB  - We burnt bread.\nER  - \n"
BOTH = f"{KETTLES}\n{TOASTERS}"
OVID = f"1.\n{KETTLES}\nLink to the Ovid Full Text or citation: https://example.org\n2.\n{TOASTERS}"
PUBMED = """
PMID- 90000001
OWN - NLM
IS  - 0000-0001 (Electronic)
IS  - 0000-0002 (Print)
DP  - 2024 Dec
TI  - Kettles and \n      limescale
LID - 10.1000/kettles [doi]
AB  - We boiled water
      for a year.
FAU - Doe, Jane
AU  - Doe J
JT  - Kitchen science
MH  - Water

PMID- 90000002
DP  - 2019
BTI - Toasters
OAB - We burnt bread.
"""
WRITTEN = {
    "windows": "\ufeff" + BOTH.replace("\n", "\r\n"),
    "old mac": BOTH.replace("\n", "\r"),
    "double spaced": BOTH.replace("\n", "\r\r\n"),
    "trimmed": BOTH.replace("ER  - ", "ER  -"),
    "no space after the dash": BOTH.replace("  - ", "  -"),
    "one space before it": BOTH.replace("  - ", " - "),
    "through a word processor": BOTH.replace("  - ", "\xa0 – "),
    "old tags": BOTH.replace("TI  -", "T1  -").replace("AB  -", "N2  -"),
    "old tags too": BOTH.replace("TI  - Toasters\n", "T1  - Toasters\nTI  - Toasters\n"),
    "wrapped": BOTH.replace("water for", "water\nfor").replace("and lime", "and \n   lime"),
    "abstract in parts": BOTH.replace("water for", "water\nAB  - for"),
    "no ends": BOTH.replace("ER  - \n", ""),
    "no second type": KETTLES + TOASTERS.removeprefix("TY  - JOUR\n"),
    "type comes late": BOTH.replace("TY  - JOUR\nTI  - Toasters", "TI  - Toasters\nTY  - JOUR"),
    "joined files": f"\ufeff{KETTLES}\ufeff{TOASTERS}",
    "joined with no break": KETTLES.rstrip() + "\ufeff" + TOASTERS,
    "ovid": OVID,
    "ovid with no ends": OVID.replace("ER  - \n", ""),
    "cochrane": f'Record #1 of 2\nProvider: A, Ltd.\nContent: text/plain; charset="UTF-8"\n{BOTH}',
    "a title above": f"Search of 3 May, by Kim\n\n{BOTH}",
    "pubmed": PUBMED,
    "pubmed on windows": PUBMED.replace("\n", "\r\n"),
    "pubmed through a word processor": PUBMED.replace("  - ", "\xa0 – "),
    "eric": PUBMED.replace("OWN - NLM\n", "").replace("PMID-", "OWN - ERIC\nOID -"),
}


@pytest.fixture
def corpus(api):
    api.post("/corpora", {"name": "c"})


def read(text, most_rows=1000, **hints):
    return choosing.read(text.encode(), Hints(**hints), Target("documents", most_rows, 10**6))


@pytest.mark.parametrize("name", WRITTEN)
def test_however_records_are_written_they_give_the_same_texts(name):
    assert [row["text"] for row in read(WRITTEN[name]).rows] == TEXTS


@pytest.mark.parametrize(
    ("data", "form"),
    [((CASES / "records.ris").read_bytes(), "ris"), (PUBMED.encode(), "pubmed")],
    ids=["ris", "pubmed"],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_record_is_a_document(api, corpus, data, form, pack):
    assert api.post(PATH, pack(data))["file"]["format"] == form
    assert [document["text"] for document in api.every(PATH)] == TEXTS


def test_every_tag_of_ris_is_kept():
    tags = (
        "ID  - 1\nA1  - Doe, J.\nY1  - 2021/03/04/\nJF  - Kitchen science\nJO  - Kitch Sci\n"
        "KW  - water\nscale\nN1  - Read\n  twice\nN1  - Cited by 3\nSN  - 1\nSN  - 2\nZZ  - odd\n"
        "VL  -\nER  -"
    )
    assert read(KETTLES.replace("ER  -", tags)).rows == [
        {
            "text": TEXTS[0],
            "title": "Kettles and limescale",
            "type": "JOUR",
            "record_number": "1",
            "authors": ["Doe, J."],
            "year": 2021,
            "date": "2021/03/04/",
            "journal": "Kitchen science",
            "JO": "Kitch Sci",
            "keywords": ["water", "scale"],
            "notes": ["Read twice", "Cited by 3"],
            "issn": ["1", "2"],
            "ZZ": "odd",
        }
    ]


def test_every_tag_of_pubmed_is_kept():
    assert read(PUBMED).rows[0] == {
        "id": "90000001",
        "pmid": "90000001",
        "text": TEXTS[0],
        "title": "Kettles and limescale",
        "type": "JOUR",
        "authors": ["Doe, Jane"],
        "year": 2024,
        "date": "2024 Dec",
        "doi": "10.1000/kettles",
        "journal": "Kitchen science",
        "issn": ["0000-0001 (Electronic)", "0000-0002 (Print)"],
        "mesh_terms": ["Water"],
        "pubmed_au": "Doe J",
        "pubmed_lid": "10.1000/kettles [doi]",
        "pubmed_own": "NLM",
    }


def test_a_line_of_an_abstract_that_resembles_a_tag_stays_in_it():
    (row,) = read(KETTLES.replace("year.", "year.\nUK - based.\n2.")).rows
    assert row["text"] == f"{TEXTS[0]} UK - based. 2."


def test_exports_that_number_their_records_alike_do_not_clash(api, corpus):
    for record, year in [(KETTLES, "2019///"), (TOASTERS, "2021"), (KETTLES, "2019")]:
        api.post(PATH, record.replace("ER  -", f"ID  - 1\nPY  - {year}\nER  -").encode())
    assert [document["text"] for document in api.every(PATH)] == TEXTS
    assert [d["text"] for d in api.get(PATH, where="year>=2020")["items"]] == TEXTS[1:]


def test_a_pmid_with_two_texts_is_no_id():
    source = read(PUBMED.replace("90000002", "90000001"))
    assert not any("id" in row for row in source.rows)
    assert "One PMID has two texts" in source.report.note


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (f"1.\n{KETTLES}2.\n{TOASTERS}", None),
        (OVID, "Lines outside any record were left out: 1, from line 7."),
        (
            BOTH.removesuffix("bread.\nER  - \n"),
            "The last record has no ER. Is the file cut short?",
        ),
        (f"{BOTH}TY  - JOUR\nAU  - Doe\nER  -", "Records with neither a title nor an abstract: 1."),
    ],
)
def test_the_reply_says_what_may_be_missing(text, note):
    assert read(text).report.note == note


@pytest.mark.parametrize(
    ("text", "form"),
    [
        (f'text,label\n"How do I parse this?\n{BOTH}",question\n', "csv"),
        (f'text,label\n"How do I parse this?\n{PUBMED}",question\n', "csv"),
        ("A record starts with\nTY  - JOUR\nTI  - and a title\nand goes on\n", "text"),
        ("TY - that is short for thank you\nNice kettle\n", "text"),
        ("PMID- 90000001 is the one to read\nNice kettle\n", "text"),
        ("Nice kettle\n" * 40 + KETTLES, "text"),
    ],
    ids=range(6),
)
def test_a_file_that_only_quotes_a_record_is_not_taken_for_one(text, form):
    assert read(text).report.format == form


@pytest.mark.parametrize("form", ["ris", "pubmed"])
def test_the_way_out_for_a_file_with_no_records(api, corpus, form):
    data = b"the lid leaks\nboils fast\n"
    assert "`format=text`" in api.refusal(400, "POST", PATH, data, format=form)
    assert api.post(PATH, data, format="text")["added"] == 2


def test_the_limit_on_rows_counts_records():
    assert len(read(BOTH, most_rows=2).rows) == 2
    with pytest.raises(TooLarge):
        read(BOTH, most_rows=1)


@pytest.mark.parametrize(
    ("record", "column"),
    [
        ("TY  - JOUR\nTI  - Paper {0}\nLB  - {1}\nER  -\n", "LB"),
        ("PMID- {0}\nTI  - Paper {0}\nSB  - {1}\n\n", "pubmed_sb"),
    ],
    ids=["ris", "pubmed"],
)
def test_a_field_can_hold_labels(api, corpus, record, column):
    labels = ["in", "out"] * 30
    data = "".join(record.format(n, label) for n, label in enumerate(labels)).encode()
    api.post(PATH, data)
    assert api.post(LABELS, data, label_column=column)["accepted"] == 60
    assert [document["label"] for document in api.every(PATH)] == labels
    sample = read_sample(gzip.compress(data), Hints({"label": column}))
    assert (sample.classes, sample.texts[1]) == (["in", "out"], "Paper 1")


def test_decisions_in_notes_are_labels_for_documents_that_came_from_pubmed(api, corpus):
    api.post(PATH, PUBMED.encode())
    api.post(LABELS, (CASES / "records.ris").read_bytes())
    found = [(document["id"], document["label"]) for document in api.every(PATH)]
    assert found == [("90000001", "relevant"), ("90000002", "irrelevant")]
