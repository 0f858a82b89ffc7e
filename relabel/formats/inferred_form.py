"""The form that a file implies, for when its labeling config is not at hand."""

from collections import Counter
from dataclasses import replace

from relabel.errors import RelabelError
from relabel.formats.cells import WHOLE_NUMBER, listing
from relabel.formats.collected import Collected
from relabel.formats.config import DEFAULT_RATING, MAX_RATING, SIDES, scale
from relabel.formats.form import PATH_SEPARATOR, Form, Kind, Option, Pick, Question
from relabel.formats.spelling import one_spelling, spelling_notices
from relabel.formats.survey import MAX_OPTIONS

UNSEEN = "(other)"  # Beside a lone option, which would else be certain after any vote, however careless


def infer_form(found: Collected) -> Form:
    uses = Counter(choice for *_, choice in found.annotations)
    picks: dict[str, Counter[Pick]] = {name: Counter() for name in found.controls}
    several: set[str] = set()
    for choice, code in found.choices.items():
        for name, chosen in choice if uses[code] else ():
            picks[name].update(dict.fromkeys(chosen, uses[code]))
            several.update([name] if len(set(chosen)) > 1 else [])
    names = [name for name in found.controls if picks[name] and name in (found.wanted.questions or found.controls)]
    unsupported = tuple((name, kind) for name, kind in found.unsupported.items() if name not in found.controls)
    return Form(tuple(_question(found, name, picks[name], name in several) for name in names), unsupported)


def _question(found: Collected, name: str, picks: Counter[Pick], several: bool) -> Question:
    kind, to_name = found.controls[name]
    texts = [PATH_SEPARATOR.join(pick) for pick in picks]
    if kind == Kind.PAIRWISE:
        return Question(name, kind, SIDES, to_name=to_name)
    if kind == Kind.RATING and set(texts) <= {option.value for option in scale(MAX_RATING)}:
        return Question(name, kind, scale(max(DEFAULT_RATING, *map(int, texts))), to_name=to_name)
    if len(picks) > MAX_OPTIONS:
        raise RelabelError(
            f"{found.path} has {len(picks):,} different answers to {name!r}, such as {listing(texts[:3])}, and the "
            f"limit is {MAX_OPTIONS:,}. Name another column with --question, or list the options in a --config."
        )
    options = _one_spelling(found, picks) if found.is_typed_by_hand else [Option.plain(*pick) for pick in picks]
    is_whole = all(WHOLE_NUMBER.fullmatch(option.value) for option in options)
    options.sort(key=lambda option: (int(option.value) if is_whole else 0, option.value))
    if kind != Kind.TAXONOMY and not several and len({option.value for option in options}) == 1:
        options.append(Option.plain(UNSEEN))
    question = Question(name, Kind.CHOICES, tuple(options), several, to_name=to_name)
    if kind == Kind.TAXONOMY:
        return replace(question, kind=kind, multiple=True, nested=True)
    return replace(question, nested=any(len(pick) > 1 for pick in picks), numeric=is_whole and found.is_typed_by_hand)


def _one_spelling(found: Collected, picks: Counter[Pick]) -> list[Option]:
    """The other spellings of an option become its aliases."""
    spelling = one_spelling(Counter({PATH_SEPARATOR.join(pick): n for pick, n in picks.items()}))
    found.notices += spelling_notices(spelling)
    return [Option((spelling[PATH_SEPARATOR.join(pick)],), pick) for pick in picks]
