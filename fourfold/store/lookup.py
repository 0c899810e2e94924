"""Finds the stored run, or the config, that a word on the command line means."""

from pathlib import Path

from fourfold.faults import ConfigError, suggestion
from fourfold.store.reference import find_reference
from fourfold.store.runs import RESULT, list_runs

_MOST_LISTED = 5


def find_run(word: str, out: Path, beside: Path | None = None) -> Path:
    """A run's folder. A config or its name means its latest run.

    `latest` and `reference` are those of the config whose run `beside` is, if it is given.
    """
    path = Path(word)
    for folder in (path, path.parent) if path.is_file() else (path,):
        if word and (folder / RESULT).is_file():
            return folder.resolve()
    if runs := _config_folder(word, out):
        return _among("latest", [runs], out)
    name, _, last = word.rstrip("/").rpartition("/")
    if name:
        if not (runs := _config_folder(name, out)):
            raise ConfigError(f"{word} is no run, and no config with runs in {out}.")
        return _among(last, [runs], out)
    if beside and word in ("latest", "reference"):
        return _among(word, [beside.parent], out)
    return _among(word, config_folders(out), out)


def config_folders(out: Path) -> list[Path]:
    """The folders of a store that hold runs."""
    names = sorted(path.name for path in out.glob("[!.]*/"))
    if not (found := [out / name for name in names if list_runs(out, name)]):
        raise ConfigError(
            f"There are no runs in {out}. Make one with `fourfold run`, or change --out."
        )
    return found


def _config_folder(word: str, out: Path) -> Path | None:
    path = Path(word)
    if path.is_file():
        name = _name_of_runs(path)
        if not list_runs(out, name):
            raise ConfigError(f"There are no runs of {name} in {out}. Run it, or change --out.")
        return out / name
    places = (place.resolve() for place in (out / word, path) if word and place.is_dir())
    return next((place for place in places if list_runs(place.parent, place.name)), None)


def _name_of_runs(path: Path) -> str:
    """A data file that was run without a config gave the runs its stem."""
    # Few calls name a file, and the others need not wait for the config's classes.
    from fourfold.config.reading import read_config

    is_config = path.suffix.lower() in (".yaml", ".yml")
    return read_config(path).name if is_config else path.stem


def _among(word: str, configs: list[Path], out: Path) -> Path:
    runs = [run.absolute() for folder in configs for run in list_runs(folder.parent, folder.name)]
    if word == "latest":
        return max(runs, key=lambda run: run.name)
    if word == "reference":
        return _reference(configs)
    found = [run for run in runs if word and run.name.startswith(word)]
    if not found:
        hint = suggestion(word, [*(folder.name for folder in configs), "latest", "reference"])
        raise ConfigError(
            f'There is no run "{word}" in {out}. {hint} `fourfold history` lists them.'
        )
    if len(found) > 1:
        listed = ", ".join(f"{run.parent.name}/{run.name}" for run in found[-_MOST_LISTED:])
        raise ConfigError(
            f'{len(found)} runs begin with "{word}", such as {listed}. Write more of it.'
        )
    return found[0]


def _reference(configs: list[Path]) -> Path:
    first, *others = configs
    if others:
        names = ", ".join(f"{folder.name}/reference" for folder in configs[:_MOST_LISTED])
        raise ConfigError(f"Several configs have runs here. Say whose reference: {names}.")
    if (reference := find_reference(first.parent, first.name)) is None:
        raise ConfigError(
            f"{first.name} has no reference, since no run has passed. "
            "Choose one with `fourfold accept RUN`."
        )
    return Path(reference.run_dir)
