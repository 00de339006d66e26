"""Random histories of writes and lost caches, against a plain model of what they should mean."""

import math
from collections import Counter

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from nextlabel.learning.selection.strategies import STRATEGIES
from tests.support import texts

CLASSES = ["sport", "food", "space"]
TEXTS = {row["id"]: row["text"] for row in texts.documents(8, topics=3)}
IDS = st.sampled_from(sorted(TEXTS))
SOME_IDS = st.lists(IDS, min_size=1, max_size=5, unique=True)
ANNOTATORS = st.sampled_from(["a", "b", "c"])
REPLICAS = st.sampled_from([0, 1])


def vote_weights(documents):
    """Each annotator's, from each document's labels by annotator, as the manual describes it.

    This is Dawid and Skene's EM with one coin each, starting from 4 right answers in 5.
    """
    shared = [labels for labels in documents if len(labels) > 1]
    n_classes = max(2, len({label for labels in shared for label in labels.values()}))
    answered = Counter(who for labels in shared for who in labels)

    def log_odds(reliability):
        return max(0.01, math.log((n_classes - 1) * reliability / (1 - reliability)))

    weights = dict.fromkeys(answered, log_odds(0.8))
    for _ in range(30):
        right = Counter()
        for labels in shared:
            evidence = Counter()
            for who, label in labels.items():
                evidence[label] += weights[who]
            total = sum(map(math.exp, evidence.values())) + n_classes - len(evidence)
            for who, label in labels.items():
                right[who] += math.exp(evidence[label]) / total
        weights = {who: log_odds((right[who] + 4) / (answered[who] + 5)) for who in answered}
    return {who: round(100 * weight) for who, weight in weights.items()}


def test_the_service_agrees_with_a_plain_model(replica, database):
    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            database.flushall()
            self.apis = [replica(), replica()]
            self.apis[0].post(
                "/corpora", {"name": "c", "classes": CLASSES, "settings": {"audit_share": 0}}
            )
            self.holders = {}  # id → the annotator who has leased it
            self.selectable = {}  # id → bool, in order of arrival
            self.votes = {}  # id → annotator → class, or None for a skip; the latest last

        def decided(self, id_):
            """The class with most weight. Among equals, the latest wins."""
            weights = vote_weights(
                {who: label for who, label in votes.items() if label}
                for votes in self.votes.values()
            )
            tally = Counter()
            for who, label in reversed(self.votes[id_].items()):
                tally.update({label: weights.get(who, 1)} if label else {})
            return max(tally, key=tally.get, default=None)

        def offered(self, who):
            return {
                id_
                for id_, votes in self.votes.items()
                if self.selectable[id_] and not any(votes.values()) and who not in votes
                if self.holders.get(id_, who) == who
            }

        @rule(via=REPLICAS, ids=SOME_IDS, selectable=st.sampled_from([True, True, False]))
        def add(self, via, ids, selectable):
            rows = [{"id": id_, "text": TEXTS[id_], "selectable": selectable} for id_ in ids]
            reply = self.apis[via].post("/corpora/c/documents", {"documents": rows})
            assert reply["added"] == len(set(ids) - set(self.votes))
            for id_ in ids:
                self.selectable[id_] = selectable
                if not selectable:
                    self.holders.pop(id_, None)
                self.votes.setdefault(id_, {})

        @rule(via=REPLICAS, id_=IDS)
        def delete(self, via, id_):
            reply = self.apis[via].post("/corpora/c/documents/delete", {"ids": [id_]})
            assert reply["deleted"] == (id_ in self.votes)
            self.selectable.pop(id_, None)
            self.votes.pop(id_, None)
            self.holders.pop(id_, None)

        @rule(via=REPLICAS, data=st.data(), who=ANNOTATORS, label=st.sampled_from([*CLASSES, None]))
        def label(self, via, data, who, label):
            known = st.sampled_from(list(self.votes)) if self.votes else IDS
            ids = data.draw(st.lists(known | known | IDS, min_size=1, max_size=2, unique=True))
            labels = [{"id": i, "annotator": who, "label": label, "skip": not label} for i in ids]
            is_valid = set(ids) <= set(self.votes)
            self.apis[via].post(
                "/corpora/c/labels", {"labels": labels}, status=[200 if is_valid else 422]
            )
            if not is_valid:
                return
            for id_ in ids:
                if (votes := self.votes[id_]).get(who, "none yet") != label:
                    self.holders.pop(id_, None)
                    votes.pop(who, None)
                    votes[who] = label

        @rule(via=REPLICAS, id_=IDS, who=st.none() | ANNOTATORS)
        def retract(self, via, id_, who):
            body = {"ids": [id_]} | ({"annotator": who} if who else {})
            votes = self.votes.get(id_, {})
            going = [each for each in votes if who in (None, each)]
            assert self.apis[via].post("/corpora/c/labels/delete", body)["deleted"] == len(going)
            for each in going:
                del votes[each]

        @rule(
            via=REPLICAS,
            who=ANNOTATORS,
            strategy=st.sampled_from(sorted(STRATEGIES)),
            n=st.integers(1, 9),
        )
        def select(self, via, who, strategy, n):
            offered = self.offered(who)
            items = self.apis[via].get("/select", strategy=strategy, n=n, annotator=who)["items"]
            assert (
                len({item["id"] for item in items} & offered) == len(items) == min(n, len(offered))
            )
            assert all(item["text"] == TEXTS[item["id"]] for item in items)

        @rule(via=REPLICAS, who=ANNOTATORS, n=st.integers(1, 3))
        def lease(self, via, who, n):
            offered = self.offered(who)
            held = {id_ for id_ in offered if id_ in self.holders}
            ids = {
                item["id"] for item in self.apis[via].post("/select", n=n, annotator=who)["items"]
            }
            assert len(ids & (held or offered)) == len(ids) == min(n, len(held or offered))
            self.holders |= dict.fromkeys(ids, who)

        @rule(via=REPLICAS, propagate=st.booleans())
        def predict(self, via, propagate):
            """As a model fitted from nothing would."""
            taught = {
                row: CLASSES.index(self.decided(id_))
                for row, id_ in enumerate(self.votes)
                if self.selectable[id_] and self.decided(id_)
            }
            fresh = texts.model(
                [TEXTS[id_] for id_ in self.votes], taught, len(CLASSES), preset="default"
            )
            items = self.apis[via].every("/predict", propagate=propagate)
            assert [item["id"] for item in items] == list(self.votes)
            for row, item in enumerate(items):
                expected = fresh.predict(np.array([row]), propagate=propagate)[0]
                assert list(item["probabilities"].values()) == pytest.approx(expected, abs=1e-3)

        @rule(restart=st.none() | REPLICAS)
        def drop_the_caches(self, restart):
            for key in database.keys("*:derived:*"):
                database.delete(key)
            if restart is not None:
                self.apis[restart] = replica()

        @invariant()
        def the_lists_agree(self):
            corpus, documents, labels, _ = self.apis[0].everything()
            assert [(d["id"], d["selectable"], d["label"]) for d in documents] == [
                (id_, self.selectable[id_], self.decided(id_)) for id_ in self.votes
            ]
            assert [(each["id"], each["annotator"], each["label"]) for each in labels] == [
                (id_, *vote) for id_, votes in self.votes.items() for vote in votes.items()
            ]
            assert corpus["counts"]["labelled"] == sum(any(v.values()) for v in self.votes.values())
            leases = self.apis[0].every("/corpora/c/leases")
            assert {lease["id"]: lease["annotator"] for lease in leases} == self.holders

    run_state_machine_as_test(
        Machine, settings=hypothesis.settings(max_examples=15, stateful_step_count=40)
    )
