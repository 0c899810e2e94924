from fourfold.cli import loop
from fourfold.cli.main import exit_status


def test_an_address_reaches_the_run_as_it_was_typed(monkeypatch):
    sources = []
    monkeypatch.setattr(loop, "start", lambda source, **options: sources.append(str(source)))
    assert exit_status(["loop", "s3://bucket/table.parquet", "--target", "y"]) == 0
    assert sources == ["s3://bucket/table.parquet"]
