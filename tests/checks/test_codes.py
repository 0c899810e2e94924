import re
from pathlib import Path

from fourfold.checks.codes import CHECKS, allowed, listed
from fourfold.config.checks import ChecksConfig
from fourfold.records.checks import Check


def test_the_docs_have_one_entry_for_each_check_and_say_whether_it_stops():
    page = (Path(__file__).parents[2] / "docs" / "checks.md").read_text(encoding="utf-8")
    assert re.findall(r"(?m)^### (.+)\n\n(\w+)\.", page) == [
        (name, "Stops" if code.stops else "Warns") for name, code in CHECKS.items()
    ]
    sentence = re.search(r"(?s)The codes (.+?) cannot be allowed", page)[1]
    assert re.findall("`(.+?)`", sentence) == [n for n, code in CHECKS.items() if code.instead]


def test_allow_softens_only_its_own_code():
    stop = Check(code="feature-collapsed", outcome="fail", message="Gone.")
    assert allowed(stop, ChecksConfig(allow="feature-collapsed")).outcome == "warn"
    assert allowed(stop, ChecksConfig(allow="target-leak")) == stop


def test_long_lists_are_cut():
    assert [listed("a"), listed("abc")] == ["a", "a, b and c"]
    assert listed("abcdefghijk").endswith("h and 3 more")
