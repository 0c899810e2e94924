from fourfold.store import history as module
from fourfold.store.history import history
from tests.store.stored_runs import store_runs


def test_a_damaged_run_hides_no_other(tmp_path):
    runs = store_runs(tmp_path, "passed", "passed", "gate_failed")
    assert [run.status for run in history(tmp_path, "orders")] == [
        "passed",
        "passed",
        "gate_failed",
    ]
    (runs[1] / "result.json").write_text("[]")
    found = history(tmp_path, "orders")
    assert [run.status for run in found] == ["passed", "unreadable", "gate_failed"]
    assert "damaged" in found[1].reason


def test_only_new_runs_are_opened_and_the_index_can_be_lost(tmp_path, monkeypatch):
    store_runs(tmp_path, "passed", "passed")
    history(tmp_path, "orders")
    new, opened, read = store_runs(tmp_path, "passed", first=3), [], module.read_result
    monkeypatch.setattr(module, "read_result", lambda run: opened.append(run) or read(run))
    found = history(tmp_path, "orders")
    assert opened == new
    (tmp_path / ".history" / "orders").write_bytes(b"\xff")
    assert history(tmp_path, "orders") == found
