from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fourfold.experiments.notebook import as_text, notebook
from fourfold.records.experiments import Experiments, Proposal

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@given(st.text("ab1 _*`[]()<>!&;#|~\\/=:한", max_size=30))
@example("<script>alert(1)</script> ![x](http://example.org) __init__ a|b &amp;")
def test_users_text_stays_text_even_in_a_table(text):
    tokens = MARKDOWN.parse(f"| h |\n| --- |\n| ({as_text(text)}) |")
    cell = [token for token in tokens if token.type == "inline"][-1]
    assert [(child.type, child.content) for child in cell.children] == [("text", f"({text})")]


def test_plain_text_is_left_readable_and_on_one_line():
    assert as_text("roc_auc where x >= 3\nand y < 2") == "roc_auc where x >= 3 and y < 2"


def test_no_proposal_can_close_its_fence():
    entry = "  odd:\n   ```\n"
    proposal = Proposal(
        name="odd", model="m", statement="", evidence="", change={}, metric="f1", yaml=entry
    )
    tokens = MARKDOWN.parse(notebook("run", "f1", Experiments(proposals=(proposal,))))
    assert [t.content for t in tokens if t.type == "fence"] == [f"hypotheses:\n{entry}"]
