"""Gives every row its side. docs/splits.md has the rules."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.config.split import SplitConfig
from fourfold.data.hashing import Hashes, mix
from fourfold.data.sides import SIDES, TEST, TRAIN, VALIDATION, Split
from fourfold.data.split_folds import deal_folds
from fourfold.data.split_time import Times, latest, time_blocks, time_ticks
from fourfold.data.split_units import Units, find_units
from fourfold.data.table import Positions, Table
from fourfold.data.times import parse_time
from fourfold.faults import ConfigError, DataError
from fourfold.records.table import SplitMode

SMALL_TABLE = 2_000
MEDIUM_TABLE, FEW_OF_A_CLASS = 20_000, 100
FEW_GROUPS = 30
SHARE_OF_COPIES = 0.05
"""With fewer rows repeating another, copies hardly widen an interval."""


def split(table: Table, config: SplitConfig, trains: bool, keep: SplitMode | None = None) -> Split:
    """`keep` is the reference run's mode, which holds unless the config asks for another."""
    times, groups = time_ticks(table), _group_codes(table)
    if config.test_from is not None and times is None:
        raise ConfigError("split.test_from needs a time column. Name it in data.time.")
    if trains or config.asks:
        units = find_units(table, config.seed)
        if config.column is not None:
            made = _by_column(table, config, units, times)
        elif times is not None and not config.folds:
            made = _by_time(table, config, times)
        else:
            made = _by_hash(table, config, units, times, groups, keep)
            groups = _copy_codes(units) if groups is None else groups
        made = replace(made, order=units.order if trains else None)
        _refuse_unusable(table, config, made, trains)
    else:
        made = Split("none", np.full(table.rows, TEST, dtype=np.int8))
    return _clustered(made, times, groups)


def _by_hash(
    table: Table,
    config: SplitConfig,
    units: Units,
    times: Times | None,
    groups: Positions | None,
    keep: SplitMode | None,
) -> Split:
    side = np.full(table.rows, TEST, dtype=np.int8)
    reason = None if config.asks else _reason_for_folds(table, groups, keep)
    if not (config.folds or reason):
        place = _place(units.key)
        side[place >= config.test_share] = VALIDATION
        side[place >= config.test_share + config.validation_share] = TRAIN
        return Split("holdout", side, hashed=units.hashed, note=units.note)
    if times is not None and groups is None and (blocks := time_blocks(times, side)) is not None:
        fold = deal_folds(table, mix(blocks.astype(np.uint64) + config.seed), config.folds)
        return Split("cv", side, fold, note="Each fold holds whole blocks of time.")
    fold = deal_folds(table, units.key, config.folds)
    return Split("cv", side, fold, hashed=units.hashed, note=_joined(reason, units.note))


def _reason_for_folds(table: Table, groups: Positions | None, keep: SplitMode | None) -> str | None:
    if keep == "holdout":
        return None
    if table.rows < SMALL_TABLE:
        return f"Cross-validated, since the table has under {SMALL_TABLE:,} rows."
    if table.classes and table.rows < MEDIUM_TABLE:
        counts = np.bincount(table.label)
        if counts[counts > 0].min() < FEW_OF_A_CLASS:
            return f"Cross-validated, since the rarest class has under {FEW_OF_A_CLASS} rows."
    if groups is not None and groups.max() + 1 < FEW_GROUPS:
        return f"Cross-validated, since there are under {FEW_GROUPS} groups."
    return "Cross-validated, as the reference run was." if keep == "cv" else None


def _by_time(table: Table, config: SplitConfig, times: Times) -> Split:
    if config.test_from is None:
        test = latest(times, np.ones(table.rows, dtype=bool), config.test_share * table.rows, 2)
        shared_out = table.rows
    else:
        test = _from(table, config.test_from)
        shared_out = int(np.count_nonzero(~test))
    side = np.where(test, TEST, TRAIN).astype(np.int8)
    side[latest(times, ~test, config.validation_share * shared_out, 1)] = VALIDATION
    note = "The table is small, but folds would train on the future, so it is split by time."
    return Split("time", side, note=note if table.rows < SMALL_TABLE and not config.asks else None)


def _from(table: Table, start: str) -> NDArray[np.bool_]:
    column = table.having("time")[0]
    values = table.series(column.key)
    try:
        moment = parse_time(start) if column.type == "time" else float(start)
    except ValueError as error:
        example = "2024-03-31" if column.type == "time" else "a number"
        raise ConfigError(
            f'split.test_from: "{start}" is not a time that column "{column.name}" could hold. '
            f"Write it as {example}."
        ) from error
    test = (values >= moment).fill_null(False).to_numpy()
    if test.all() or not test.any():
        raise DataError(
            f"split.test_from: {'every' if test.any() else 'no'} row is at or after {start}; "
            f'column "{column.name}" runs from {values.min()!s} to {values.max()!s}.\n'
            "Choose a time between them."
        )
    return test


def _by_column(table: Table, config: SplitConfig, units: Units, times: Times | None) -> Split:
    side = _stated_sides(table, str(config.column))
    train = side == TRAIN
    if (side == VALIDATION).any():
        if config.validation is not None:
            raise ConfigError(
                f'Column "{config.column}" already names the validation rows. '
                "Remove split.validation."
            )
        return Split("holdout", side)
    if times is not None:
        side[latest(times, train, config.validation_share * train.sum(), 1)] = VALIDATION
        if (side == VALIDATION).any():
            return Split("holdout", side, note="The latest train rows are the validation rows.")
    side[train & (_place(units.key) < config.validation_share)] = VALIDATION
    note = _joined("The validation rows are taken from the train rows.", units.note)
    return Split("holdout", side, hashed=units.hashed, note=note)


def _stated_sides(table: Table, name: str) -> NDArray[np.int8]:
    column = table.column(name)
    written = table.series(column.written_key).cast(pl.String).fill_null("").str.strip_chars()
    side = written.str.to_lowercase().replace_strict(
        SIDES, (TRAIN, VALIDATION, TEST), default=None, return_dtype=pl.Int8
    )
    if len(strays := side.is_null().arg_true()):
        found = f'holds "{written[strays[0]]}"' if written[strays[0]] else "is empty"
        more = f" (and is wrong on {len(strays) - 1:,} more lines)" if len(strays) > 1 else ""
        raise DataError(
            f'{table.where(strays[0])}: column "{column.name}" {found}{more}.\n'
            "Each value of split.column must be train, validation or test."
        )
    return side.to_numpy(writable=True)


def _place(key: Hashes) -> NDArray[np.float64]:
    """Spreads hashes evenly from 0 to 1."""
    return key / 2.0**64


def _group_codes(table: Table) -> Positions | None:
    if not (columns := table.having("group")):
        return None
    # By their hashes, so that the names are never all in memory.
    name = pl.col(columns[0].key)
    ranks = table.series(pl.when(name.is_not_null()).then(name.hash())).rank("dense")
    codes = ranks.cast(pl.Int32).fill_null(0).to_numpy() - 1
    alone = codes < 0
    codes[alone] = codes.max() + 1 + np.arange(np.count_nonzero(alone))
    return codes


def _copy_codes(units: Units) -> Positions | None:
    """Copies reach the test rows together or not at all, so the intervals take them as a group."""
    distinct, codes = np.unique(units.key, return_inverse=True)
    return codes if len(distinct) < (1 - SHARE_OF_COPIES) * len(codes) else None


def _clustered(made: Split, times: Times | None, groups: Positions | None) -> Split:
    """A time split asks about later days, so its blocks come before any groups."""
    if times is None or (groups is not None and made.mode != "time"):
        return replace(made, cluster=groups)
    if (blocks := time_blocks(times, made.side)) is not None:
        return replace(made, cluster=blocks)
    note = "There are too few distinct times for the intervals to allow for change over time."
    return replace(made, cluster=groups, note=_joined(made.note, note))


def _refuse_unusable(table: Table, config: SplitConfig, made: Split, trains: bool) -> None:
    if made.held_out:
        counts = np.bincount(made.side, minlength=len(SIDES))
        for side in (TEST, TRAIN, VALIDATION) if trains else (TEST, VALIDATION):
            if not counts[side]:
                raise DataError(
                    f"{table.parts[0]}: the split leaves no {SIDES[side]} rows.\n"
                    + _advice(config, made)
                )
    if not (trains and table.classes):
        return
    for fold in (None, *range(made.folds)):
        present = np.flatnonzero(np.bincount(table.label[made.training(fold)]))
        if len(present) == 1:
            where = "" if fold is None else f" of fold {fold + 1}"
            raise DataError(
                f"{table.parts[0]}: every training row{where} has the label "
                f'"{table.classes[present[0]]}", so there is nothing to learn.\n'
                + _advice(config, made)
            )


def _advice(config: SplitConfig, made: Split) -> str:
    if config.column is not None:
        return f'Mark more rows in column "{config.column}", or remove split.column.'
    if made.mode == "time":
        return "Add rows from other times, move split.test_from, or remove data.time."
    if made.mode == "cv":
        return "Each class needs at least two different rows, and with data.group two groups."
    return "Add rows, change the shares in split, or cross-validate with split.folds."


def _joined(*sentences: str | None) -> str | None:
    return " ".join(filter(None, sentences)) or None
