"""The options and the output that the engine's benchmarks share."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def options(description: str | None, seeds: int | None = None, data: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", type=Path, help="the data directory")
        parser.add_argument("--only", nargs="+", default=(), metavar="SET", help="run these sets alone")
    if seeds is not None:
        parser.add_argument("--seeds", type=int, default=seeds, help="how many seeds (default: %(default)s)")
    return parser


def show(title: str, table: pd.DataFrame, digits: int = 1) -> None:
    """As a Markdown table, ready for the docs."""
    table = table.reset_index()
    rows = [list(table.columns), ["---"] * table.shape[1], *table.itertuples(index=False)]
    print(f"\n{title}\n", flush=True)
    for row in rows:
        cells = ("" if pd.isna(cell) else f"{cell:.{digits}f}" if isinstance(cell, float) else cell for cell in row)
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def geometric_mean(values: Any) -> float:
    return float(np.exp(np.mean(np.log(np.asarray(values, dtype=float)))))
