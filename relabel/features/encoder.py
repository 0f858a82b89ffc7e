"""Raw task data to numbers, for a model that leaves Relabel.

Every step comes from scikit-learn, pandas or NumPy, so a saved pipeline loads where Relabel isn't installed.
"""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from relabel.errors import RelabelError
from relabel.features.matrix import column_kind

MAX_TERMS = 50_000  # Of each column; bounds the size of the saved model
TEXT_WEIGHT = 3.0  # A whole text is one unit vector. This lets it count like several numeric columns under one penalty.


def make_encoder(features: pd.DataFrame) -> Pipeline | None:
    """An unfitted encoder that picks its columns by name. None if no column tells tasks apart."""
    if len({isinstance(name, str) for name in features.columns}) > 1:
        raise RelabelError("scikit-learn refuses column names of mixed types. Use features.rename(columns=str).")
    kinds = {str(name): column_kind(column) for name, column in features.items()}
    numbers, categories, texts = ([name for name in kinds if kinds[name] == k] for k in ("number", "category", "text"))
    if not (numbers or categories or texts):
        return None
    steps = [("numbers", _numbers(), numbers), ("categories", _categories(), categories)]
    steps += [(f"text{position}", _text(), [name]) for position, name in enumerate(texts)]
    weights = {name: TEXT_WEIGHT for name, _, _ in steps[2:]}
    return make_pipeline(
        FunctionTransformer(pd.DataFrame.rename, kw_args={"columns": str}),  # scikit-learn takes 0 for a position.
        ColumnTransformer(steps, transformer_weights=weights, sparse_threshold=float(bool(texts))),
    )


def _numbers() -> Pipeline:
    return make_pipeline(
        FunctionTransformer(pd.DataFrame.apply, kw_args={"func": pd.to_numeric, "errors": "coerce"}),
        FunctionTransformer(pd.DataFrame.astype, kw_args={"dtype": "float64"}),
        FunctionTransformer(np.nan_to_num, kw_args={"nan": np.nan, "posinf": np.nan, "neginf": np.nan}),
        StandardScaler(),
        SimpleImputer(strategy="constant", fill_value=0, keep_empty_features=True),
    )


def _strings() -> list[FunctionTransformer]:
    return [
        FunctionTransformer(pd.DataFrame.astype, kw_args={"dtype": "string"}),
        FunctionTransformer(pd.DataFrame.to_numpy, kw_args={"dtype": object, "na_value": ""}),
    ]


def _categories() -> Pipeline:
    return make_pipeline(*_strings(), OneHotEncoder(handle_unknown="ignore"))


def _text() -> Pipeline:
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, max_features=MAX_TERMS)
    return make_pipeline(*_strings(), FunctionTransformer(np.ravel), characters)
