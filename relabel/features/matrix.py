"""Task data as numbers: a dense table of the numeric and categorical columns, and a sparse matrix of the text."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from relabel.votes import Floats

Matrix: TypeAlias = "Floats | sparse.csr_array"

MAX_CATEGORIES = 50  # A column with more distinct values is read as text.
MAX_DEVIATIONS = 4.0  # One outlier must not decide every distance.
MAX_TEXT_LENGTH = 5_000  # Characters read of each text
MAX_CHARACTERS = 2_000_000  # Of a column, for character n-grams. Past this there is enough text for words alone.
# A word, or one character of a script that is written without spaces (Thai, kana, Chinese), or a symbol or emoji.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
TOKEN = rf"[^\W{UNSPACED}]+|[^\s.,]"


@dataclass(frozen=True, eq=False)
class Encoded:
    """Each is None if no such column tells tasks apart."""

    table: Floats | None  # (T, D)
    text: "sparse.csr_array | None"  # (T, terms), rows of length about 1

    def joined(self) -> "Matrix | None":
        if self.text is None or self.table is None:
            return self.table if self.text is None else self.text
        return sparse.hstack([sparse.csr_array(self.table), self.text], format="csr")


def to_matrix(features: pd.DataFrame) -> "Matrix | None":
    """(T, D) with no gaps: sparse if there is free text, else dense. None if no column tells tasks apart."""
    return encode_features(features).joined()


def encode_features(features: pd.DataFrame) -> Encoded:
    table, text = [], []
    for _, column in features.items():
        kind = column_kind(column)
        if kind == "number":
            table += _numbers(column)
        elif kind == "category":
            table.append(_categories(column))
        elif kind == "text":
            text += _terms(column)
    return Encoded(
        np.column_stack(table) if table else None,
        sparse.csr_array(sparse.hstack(text, format="csr") / np.sqrt(len(text))) if text else None,
    )


def column_kind(column: "pd.Series[Any]") -> Literal["number", "category", "text"] | None:
    """How to read a column. None if it is the same for every task."""
    if (numbers := _as_numbers(column)) is not None:
        return "number" if len(np.unique(numbers)) > 1 else None
    distinct = _as_strings(column).nunique()
    if distinct < 2:
        return None
    return "category" if distinct <= min(MAX_CATEGORIES, column.count() / 2 + 1) else "text"


def _as_numbers(column: "pd.Series[Any]") -> Floats | None:
    """With NaN for gaps. Numbers that came as strings, as they do from a JSON export, count too."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return None
    try:
        numbers = pd.to_numeric(column).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError, OverflowError):
        return None
    return np.where(np.isfinite(numbers) & column.notna().to_numpy(), numbers, np.nan)


def _as_strings(column: "pd.Series[Any]") -> "pd.Series[str]":
    return column.astype(object).where(column.notna(), "").map(str)


def _numbers(column: "pd.Series[Any]") -> list[Floats]:
    """Standard scores, and where there are gaps a second column that marks them."""
    values = _as_numbers(column)
    assert values is not None
    gap = np.isnan(values)
    values = np.where(gap, np.median(values[~gap]), values)
    values /= np.abs(values).max() or 1.0  # Squares of huge values would overflow.
    scores = np.clip((values - values.mean()) / (values.std() or 1.0), -MAX_DEVIATIONS, MAX_DEVIATIONS)
    return [scores, gap.astype(float)] if gap.any() else [scores]


def _categories(column: "pd.Series[Any]") -> Floats:
    codes, values = pd.factorize(_as_strings(column), sort=True)
    return np.eye(len(values))[codes] if len(values) > 2 else np.sqrt(2) * codes


def _terms(column: "pd.Series[Any]") -> list[Any]:
    """TF-IDF of words and word pairs, and of character n-grams, which see through typos and inflection."""
    texts = [text[:MAX_TEXT_LENGTH] for text in _as_strings(column)]
    options: list[dict[str, Any]] = [{"token_pattern": TOKEN, "ngram_range": (1, 2)}]
    if sum(map(len, texts)) <= MAX_CHARACTERS:
        options.append({"analyzer": "char_wb", "ngram_range": (2, 5)})
    blocks = []
    for option in options:
        try:
            # A term that occurs once links no two tasks.
            blocks.append(TfidfVectorizer(min_df=2, sublinear_tf=True, dtype=np.float32, **option).fit_transform(texts))
        except ValueError:  # No term occurs twice.
            continue
    return blocks
