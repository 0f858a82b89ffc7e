"""One name that people typed in several ways, such as Cat, cat and "cat."."""

import re
import unicodedata
from collections import Counter

WHOLE_WITH_POINT = re.compile(r"^(-?\d+)\.0+$")  # pandas and spreadsheets write 1.0 in a column that has gaps.


def one_spelling(uses: Counter[str]) -> dict[str, str]:
    """For each text, the commonest of those that differ from it only in case, spacing, a full stop or Unicode form."""
    commonest: dict[str, str] = {}
    spelling = {}
    for text in sorted(uses, key=lambda text: (-uses[text], text)):
        plain = WHOLE_WITH_POINT.sub(r"\1", re.sub(r"^\N{MINUS SIGN}(?=\d)", "-", text))
        key = " ".join(unicodedata.normalize("NFKC", plain).casefold().split())
        spelling[text] = commonest.setdefault(re.sub(r"(?<=\w)\.$", "", key), plain)
    return spelling


def spelling_notices(spelling: dict[str, str]) -> list[str]:
    merged = [f"{text!r} as {common!r}" for text, common in spelling.items() if text != common]
    return [f"Read {', '.join(merged[:10])}: they differ only in spelling."] if merged else []
