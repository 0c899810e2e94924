import unicodedata

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.models.layout import ADDITIVE
from fourfold.models.lesson import Truth
from fourfold.models.scoring import predict
from fourfold.models.text import Words
from tests.models.samples import KINDS, fit
from tests.tables import make_table


def messages(texts):
    return make_table({"text": texts, "label": np.arange(len(texts)) % 2}, text=["text"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_stem_is_known_under_a_new_ending(kind):
    endings = zip("이가도만", ["", "s", "ing", "able"], strict=True)
    stems = [("배송", "환불", "deliver", "refund")]
    known = [
        stem + ending
        for korean, english in endings
        for stem, ending in zip(*stems, [korean, korean, english, english], strict=True)
    ] * 20
    new = [
        "배송은",
        "환불은",
        "DELIVERIES",
        "Refunded",
        unicodedata.normalize("NFD", "환불은"),
        None,
    ]
    found = predict(fit(kind, messages(known)), messages(new)).score
    assert found[1] > found[0]
    assert found[3] > found[2]
    assert found[4] == found[1]


def test_pairs_of_words_carry_their_order():
    table = messages(["dog bites man", "man bites dog"] * 30)
    found = predict(fit("linear", table), table).score
    assert found[0] < 0.1
    assert found[1] > 0.9


@given(st.lists(st.none() | st.text("ab 가,\t\n*", max_size=12), min_size=1, max_size=8))
def test_a_text_is_encoded_alike_in_any_company(texts):
    texts = pl.Series(texts, dtype=pl.String)
    words = Words.fit(texts, Truth(np.zeros(len(texts)), 0, np.ones(len(texts))), ADDITIVE)
    alone = [words.encode(texts[k : k + 1]).toarray()[0] for k in range(len(texts))]
    assert np.array_equal(words.encode(texts).toarray(), alone)
