from itertools import accumulate
from operator import xor

from hypothesis import given
from hypothesis import strategies as st

from fourfold.data.sources.marks import after, count, flags, marks, spans

SIZES = st.sampled_from([0, 1, 63, 64, 65, 128, 200])
TEXTS = SIZES.flatmap(lambda size: st.text('"aaa', min_size=size, max_size=size))


@given(TEXTS, st.booleans())
def test_bits_agree_with_a_walk_through_the_text(text, first):
    found, quotes = marks(text.encode(), '"'), [character == '"' for character in text]
    assert count(found) == sum(quotes)
    assert flags(after(found, first))[: len(text) + 1].tolist() == [first, *quotes]
    assert flags(spans(found))[: len(text)].tolist() == list(accumulate(quotes, xor))
