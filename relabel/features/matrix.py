"""Task data as a matrix of numbers."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from relabel.votes import Floats

Matrix: TypeAlias = "Floats | sparse.csr_array"


def to_matrix(features: pd.DataFrame) -> "Matrix | None":
    """(T, D) with no gaps: sparse if there is free text, else dense. None if no column tells tasks apart."""
    blocks, has_text = [], False
    for _, column in features.items():
        if column.astype(str).nunique() < 2:
            continue
        if pd.api.types.is_numeric_dtype(column):
            values = column.astype(float)
            blocks.append(((values - values.mean()) / values.std()).fillna(0).to_numpy()[:, None])
        elif column.astype(str).nunique() <= 30:
            blocks.append(pd.get_dummies(column.astype(str)).to_numpy(float))
        else:
            has_text = True
            vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
            blocks.append(vectorizer.fit_transform(column.fillna("").astype(str)))
    if not blocks:
        return None
    return sparse.hstack([sparse.csr_array(b) for b in blocks], format="csr") if has_text else np.hstack(blocks)
