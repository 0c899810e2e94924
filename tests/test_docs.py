"""The manual's commands, configs and programs, taken from its pages."""

import re
import shlex
import shutil
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from fourfold.cli.main import fourfold
from fourfold.config.reading import read_config
from fourfold.config.root import Config
from fourfold.config.yaml_text import parse
from fourfold.records.result import ModelResult, Result
from tests.runs import ROOT, command

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks(name):
    return re.findall(r"^```(\w*)\n(.*?)^```", text(name), re.DOTALL | re.MULTILINE)


def calls(block):
    lines = (line.removeprefix("$ ") for line in block.replace("\\\n", " ").splitlines())
    ours = (re.split(r" (?:>|\||&&?|\|\|)(?: |$)", line)[0] for line in lines)
    return [shlex.split(line, comments=True)[1:] for line in ours if line.startswith("fourfold ")]


@pytest.fixture
def after_the_demo(tmp_path, monkeypatch):
    for folder in ("configs", "data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", PAGES)
def test_configs_are_valid_and_commands_exist(name, tmp_path):
    for language, block in blocks(name):
        if language == "yaml":
            (path := tmp_path / "example.yaml").write_text(block, encoding="utf-8")
            has_data = "data" in parse(block, name).value
            assert read_config(path, None if has_data else {"data": {"path": "t", "target": "y"}})
        for word, *arguments in calls(block) if language in ("sh", "console") else ():
            parser = fourfold.commands[word].make_parser(fourfold.make_context("fourfold", [word]))
            assert parser.parse_args(arguments)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(name)):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", ["tutorial.md", "existing-model.md"])
def test_a_walk_through_works_and_prints_what_it_shows(name, after_the_demo, capsys):
    printed = ""
    for language, block in blocks(name):
        if named := re.match(r"# (\S+\.yaml)", block):
            with Path(named[1]).open("a", encoding="utf-8") as config:
                config.write(block)
        for call in calls(block) if language == "sh" else ():
            status, printed, err = command(
                capsys, *call, *["--direct"] * (call[0] in ("run", "loop"))
            )
            assert status == 0, err
        if language == "text":
            # Figures may differ in their last digit between versions of the libraries.
            words = set(re.findall(r"[a-z_]{4,}", block))
            assert words <= set(re.findall(r"[a-z_]{4,}", printed))


@pytest.mark.parametrize("name", ["README.md", "python.md", "metrics.md"])
def test_programs_run(name, after_the_demo):
    programs = [block for language, block in blocks(name) if language == "python"]
    programs = [program for program in programs if "import fourfold" in program]
    assert programs
    for program in programs:
        exec(program, {})


def keys_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield field.alias or name
            yield from keys_of(field.annotation)
    for part in get_args(annotation):
        yield from keys_of(part)


def test_the_references_are_complete():
    config, results = text("config.md"), text("results.md")
    assert [
        key for key in keys_of(Config) if not re.search(rf"[`.]{key}`|## {key}\n", config)
    ] == []
    fields = [*Result.__dataclass_fields__, *ModelResult.__dataclass_fields__]
    assert [field for field in fields if f"`{field}`" not in results] == []
    assert [word for word in fourfold.commands if f"`{word}" not in text("commands.md")] == []
