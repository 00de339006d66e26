"""Data as format 1 stores it, byte for byte. This must keep opening in every later release."""

import hashlib
import json
import struct

PREFIX = "nextlabel:{c}:0f"
RECORD = """{"format":1,"name":"c","uid":"0f","created":1798000000.5,"origin":"0","example":false,
"preset":"paper","settings":{"min_frequency":null,"bigrams":true,"stop_words":true,"negation":true,
"edge_weight":"binary","c":0.15,"alpha":0.85,"mu":1.0},"lexicon":null,"polarity":null,
"teamwork":{"audit_share":0.2,"overlap_share":0.0,"overlap_annotators":2,"lease_seconds":1800},
"merged":{"1":0},"aliases":{"poor":0},
"classes":{"2":"good","0":"bad"},"next_class":3,"open_classes":true,"documents":3,"characters":24,
"next_serial":4,"revision":2,"base":{"revision":2,"next_serial":4,"characters":24},
"round":1,"round_labels":"0","round_classes":[0,2]}"""
DOCUMENTS = {
    0: '{"id":"a","text":"lovely mug","meta":{"stars":5},'
    '"uploaded":[{"annotator":"","classes":[2]}]}',
    2: '{"id":"b","text":"it broke"}',
    3: '{"id":"c","text":"kettle","selectable":false}',
}
VOTES = {
    0: '{"annotator":"","classes":[2],"seconds":null,"time":1798000000.5}',
    2: '{"annotator":"x","classes":null,"seconds":null,"time":1798000001.0}\n'
    '{"annotator":"y","classes":[1],"seconds":2.5,"time":1798000002.0,"final":true}',
}
LEASE = """{"annotator":"z","purpose":"overlap","strategy":"auto","score":0,"position":0,
"expires":9e9}"""
KEY = '{"format":1,"name":"tool","role":"annotator","corpora":["c"],"created":1798000000.5}'
SHA256_OF_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def test_format_1_opens(api, database):
    database.sadd("nextlabel:corpora", "c")
    database.mset({"nextlabel:{c}:corpus": RECORD, "nextlabel:{c}:version": 7})
    database.hset(f"{PREFIX}:documents", mapping=DOCUMENTS)
    database.hset(f"{PREFIX}:serials", mapping={"a": 0, "b": 2, "c": 3})
    database.hset(f"{PREFIX}:votes", mapping=VOTES)
    database.set(f"{PREFIX}:states", bytes([15, 0, 15, 17]))
    database.hset(f"{PREFIX}:words", "broke", "[0]")
    database.hset(f"{PREFIX}:carried", "kettle", struct.pack("<2f", 0.1, 0.9))
    database.hset(f"{PREFIX}:leases", 2, LEASE)
    database.hset("nextlabel:keys", SHA256_OF_ABC, KEY)
    tool = api.using("abc")

    corpus, documents, labels, words = tool.everything()

    assert (corpus["version"], corpus["classes"]) == (7, ["good", "bad"])
    assert [(d["id"], d["label"], d["selectable"], d["meta"]) for d in documents] == [
        ("a", "good", True, {"stars": 5}),
        ("b", "bad", True, {}),
        ("c", None, False, {}),
    ]
    assert [(v["annotator"], v["skip"], v["seconds"]) for v in labels[1:]] == [
        ("x", True, None),
        ("y", False, 2.5),
    ]
    assert words == [{"word": "broke", "label": "bad", "skip": False}]
    assert tool.probabilities("kettle", propagate=True)["good"] > 0.6
    assert (corpus["settings"]["audit_share"], documents[2]["audit"]) == (0.2, True)
    assert [(x["id"], x["annotator"]) for x in tool.every("/corpora/c/leases")] == [("b", "z")]
    assert tool.label("b", "poor", annotator="z")["version"] == 8


def test_a_registration_keeps_its_digest(api, service):
    """Or else, after an upgrade, a repeat would be a conflict."""
    api.register([{"id": "a", "text": "mug", "label": "good"}], labelled=1, classes=["good"])
    spelt = (
        b'{"documents":[{"id":"a","text":"mug","votes":[{"label":"good"}]}],'
        b'"name":"c","options":{"classes":["good"]}}'
    )
    assert service.truth.corpus("c").origin == hashlib.sha256(spelt).hexdigest()


def test_a_setting_that_a_record_lacks_can_be_set(api, database):
    api.register([], name="c")
    record = json.loads(database.get("nextlabel:{c}:corpus"))
    del record["settings"]["mu"]
    database.set("nextlabel:{c}:corpus", json.dumps(record))
    assert api.patch(settings={"mu": 3})["settings"]["mu"] == 3
