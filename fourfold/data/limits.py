"""Sizes past which a table is refused. Each is well above real use."""

MAX_COLUMNS = 10_000
MAX_CLASSES = 2_000
MAX_CELL_BYTES = 1_000_000
MAX_HEAD_LINES = 200
"""How far down a file its header is looked for."""
MAX_UNPACKED_BYTES = 8 * 2**30
"""An unpacked file is held in memory; Parquet is not, and has no such limit."""
