import json

import numpy as np
import pandas as pd
import pytest

import relabel
from relabel.aggregation import METHODS
from relabel.questions import NOT_ASKED, Fitted, aggregate_form, refit
from relabel.questions.features import MAX_CLASSIFIERS, features_of
from relabel.questions.parts import Plan, cut
from relabel.questions.poll import code
from relabel.questions.replay import same_share
from relabel.simulation.annotators import Team
from tests.engine.formats.samples import BEST, BREED, COLOURS, PET, STARS, form_of

ONE, PETS = form_of(PET), ("cat", "dog")
ALL = form_of(PET, COLOURS, STARS, BREED, BEST)
ANSWER = {"pet": "dog", "colours": ["black", "red"], "stars": "4", "breed": ["Terrier"], "best": "b"}


def blank(n_tasks):
    return {n: {"replies": [{"value": "b"}, {"value": f"reply {n}"}]} for n in range(n_tasks)}


def weigh(form, tasks, ballots, gold=None, evidence=()):
    return refit(form, tasks, ballots, gold, evidence).score(tasks, ballots, gold, evidence)


def on_one_task(form, *answers):
    return weigh(form, blank(1), [(0, who, answer) for who, answer in enumerate(answers)])


@pytest.fixture(scope="module")
def crowd():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=120)
    votes = Team.draw(6, 2, rng).vote(truth, 3, rng)
    tasks = {n: {"text": float(truth[n] + rng.normal())} for n in range(120)}
    rows = zip(votes.task.tolist(), votes.annotator.tolist(), votes.label.tolist(), strict=True)
    return tasks, [(task, who, {"pet": PETS[label]}) for task, who, label in rows if task > 3], truth


def by_the_api(tasks, ballots, method="auto"):
    table = pd.DataFrame(
        [(task, who, answer["pet"]) for task, who, answer in ballots], columns=["task", "worker", "label"]
    )
    return relabel.aggregate(table, pd.DataFrame(tasks).T, pd.Series({5: "cat"}), PETS, method)


@pytest.mark.parametrize("method", METHODS)
def test_one_single_choice_question_gets_exactly_what_aggregate_gives(crowd, method):
    tasks, ballots, _ = crowd
    labels = aggregate_form(ONE, tasks, ballots[::-1], {5: {"pet": "cat"}}, method=method)
    result = by_the_api(tasks, ballots, method)
    assert np.array_equal(labels.questions["pet"].proba.toarray(), result.proba)
    assert labels.state.tolist() == result.states.tolist()
    assert [label["pet"] for label in labels.label if label] == result.labels.dropna().tolist()


def test_a_refit_agrees_with_aggregate_on_tasks_annotators_and_agreement(crowd):
    tasks, ballots, _ = crowd
    fitted, result = refit(ONE, tasks, ballots, {5: {"pet": "cat"}}), by_the_api(tasks, ballots)
    labels = fitted.score(tasks, ballots, {5: {"pet": "cat"}})
    assert labels.confidence == pytest.approx(result.confidence.to_numpy())
    assert labels.priority == pytest.approx(relabel.prioritize(result).to_numpy())
    records = pd.DataFrame(fitted.report["annotators"])[result.annotators.columns]
    assert records.to_numpy() == pytest.approx(result.annotators.to_numpy())
    assert fitted.report["questions"]["pet"]["agreement"] == vars(result.agreement)
    assert sum(cell["count"] for cell in fitted.report["questions"]["pet"]["confusions"]) == len(ballots)


def test_a_stored_fit_scores_a_few_tasks_as_it_scores_all():
    other = ANSWER | {"colours": ["white"], "stars": "2", "best": "b"}
    tasks = {n: data | {"text": n % 7} for n, data in blank(30).items()}
    ballots = [(n, who, other if (n + who) % 4 == 0 else ANSWER) for n in tasks for who in range(n % 4)]
    fitted = refit(ALL, tasks, ballots)
    whole = fitted.score(tasks, ballots)
    few = Fitted.from_bytes(fitted.to_bytes(), ALL).score({n: tasks[n] for n in (19, 2, 8)}, ballots)
    assert few.label == [whole.label[n] for n in (19, 2, 8)]
    assert few.confidence == pytest.approx(whole.confidence[[19, 2, 8]])
    assert few.priority == pytest.approx(whole.priority[[19, 2, 8]])
    json.dumps(fitted.report, allow_nan=False)


@pytest.mark.parametrize("goal", ["labels", "model"])
def test_new_tasks_new_annotators_and_a_changed_form_are_scored(crowd, goal):
    for fitted in (Fitted.untrained(ALL), Fitted.from_bytes(refit(ONE, *crowd[:2]).to_bytes(), ALL)):
        labels = fitted.score(
            {900: blank(1)[0], 901: {}}, [(900, "new", ANSWER), (901, "new", {"pet": "fox"})], goal=goal
        )
        assert (labels.label, labels.n_votes.tolist()) == ([ANSWER, None], [1, 0])
        assert labels.state.tolist() == ["unsettled", "unlabeled"]
        assert (labels.priority > 0).all()


def test_a_task_is_settled_only_if_every_question_is():
    tasks = blank(40)
    ballots = [(n, who, {"pet": PETS[n % 2], "stars": str(1 + n % 5)}) for n in tasks for who in range(6)]
    ballots += [(0, who, {"pet": "cat", "stars": "2"}) for who in range(3)]
    labels = weigh(form_of(PET, STARS), tasks, ballots)
    assert labels.questions["pet"].state[0] == labels.state[1] == "settled"
    assert labels.state[0] != "settled"
    assert labels.priority.argmax() == 0
    assert labels.confidence[0] == pytest.approx(np.prod([each.confidence[0] for each in labels.questions.values()]))


def test_a_question_that_the_label_hides_is_not_part_of_it():
    labels = on_one_task(form_of(PET, BREED), *[{"pet": "cat"}] * 4, {"pet": "dog", "breed": ["Terrier"]})
    assert labels.label == [{"pet": "cat"}]
    assert labels.questions["breed"].state[0] == NOT_ASKED
    assert labels.priority[0] == labels.questions["pet"].priority[0]


def test_a_blank_question_keeps_a_task_open_unless_it_is_optional_and_two_passed_it_by():
    optional, required = form_of(PET, STARS), form_of(PET, STARS.replace("/>", ' required="true"/>'))
    assert on_one_task(optional, {"pet": "cat"}).questions["stars"].state[0] == "unlabeled"
    assert on_one_task(optional, *[{"pet": "cat"}] * 2).questions["stars"].state[0] == NOT_ASKED
    assert on_one_task(required, *[{"pet": "cat"}] * 20).state[0] == "unsettled"


def test_near_misses_on_a_scale_break_a_tie():
    assert on_one_task(form_of(STARS), *({"stars": stars} for stars in "11445")).label == [{"stars": "4"}]


def test_a_lone_rating_makes_its_neighbours_likelier_than_the_far_end():
    chances = on_one_task(form_of(STARS), {"stars": "4"}).questions["stars"].probabilities(0)
    assert chances["4"] > chances["3"] > chances["2"] > chances["1"]


def test_a_team_that_overlooks_boxes_is_believed_when_it_ticks_one():
    rng, options = np.random.default_rng(0), np.array(["black", "red", "white"])
    truth = rng.random((300, 3)) < 0.3
    seen = truth & (rng.random((5, 300, 3)) < 0.6)
    ballots = [(n, who, {"colours": options[seen[who, n]].tolist()}) for who in range(5) for n in range(300)]
    wanted = [{"colours": options[row].tolist()} for row in truth]
    auto, majority = (
        same_share(aggregate_form(form_of(COLOURS), blank(300), ballots, method=method).label, wanted)
        for method in ("auto", "majority")
    )
    assert auto > majority + 0.1


def test_each_of_several_choices_is_decided_by_itself():
    answers = ["black", "red"], ["black", "white"], ["red", "black"], ["black"], ["red"]
    assert on_one_task(form_of(COLOURS), *({"colours": each} for each in answers)).label == [
        {"colours": ["black", "red"]}
    ]


def test_annotators_who_all_tick_something_do_not_add_up_to_nothing():
    labels = on_one_task(form_of(COLOURS), *({"colours": [colour]} for colour in ("black", "white", "red")))
    assert len(labels.label[0]["colours"]) == 1
    assert labels.state[0] != "settled"


@pytest.mark.parametrize("n_options", [12, 200])
@pytest.mark.parametrize("n_ticks", [1, 2])
def test_a_lone_vote_on_rare_options_is_the_label(n_options, n_ticks):
    options = "".join(f'<Choice value="o{n}"/>' for n in range(n_options))
    rng, tasks = np.random.default_rng(0), blank(150)
    ticks = [sorted(f"o{n}" for n in rng.choice(n_options, n_ticks, replace=False)) for _ in tasks]
    ballots = [(n, n % 3, {"q": ticks[n]}) for n in tasks]
    labels = weigh(form_of(f'<Taxonomy name="q" toName="t">{options}</Taxonomy>'), tasks, ballots)
    assert labels.label == [answer for *_, answer in ballots]
    assert "settled" not in labels.state


def test_a_task_gets_chances_only_for_its_own_options():
    tasks = blank(2) | {2: {"replies": [{"value": name} for name in "xyz"]}}
    labels = weigh(form_of(BEST), tasks, [(1, "a", {"best": "reply 1"}), (2, "a", {"best": "z"})])
    assert labels.label == [None, {"best": "reply 1"}, {"best": "z"}]
    chances = labels.questions["best"].probabilities(2)
    assert (sorted(chances), sum(chances.values())) == (["x", "y", "z"], pytest.approx(1))


def test_a_form_with_many_boxes_trains_classifiers_for_its_questions_and_its_commonest_boxes():
    options = "".join(f'<Choice value="o{n:02}"/>' for n in range(30))
    form = form_of(f'<Choices name="q" toName="t" choice="multiple">{options}</Choices>', PET)
    ballots = [(n, "a", {"pet": "cat", "q": [f"o{k:02}" for k in range(n % 31)] * (n < 31)}) for n in range(62)]
    poll = code(form, {n: {"text": n} for n in range(62)}, ballots)
    parts = [part for replies in poll.replies for part in cut(replies, Plan.of(replies))]
    has_features = [table is not None for table in features_of(poll, parts, None)]
    assert has_features == [True] * (MAX_CLASSIFIERS - 1) + [False] * (31 - MAX_CLASSIFIERS) + [True]


def test_gold_is_the_whole_label_and_rates_the_annotators():
    wrong = {"pet": "cat", "colours": ["white"], "stars": "1"}
    tasks = blank(11)
    ballots = [(n, who, answer) for n in tasks for who, answer in (("a", ANSWER), ("b", wrong))]
    gold = dict.fromkeys(range(10), ANSWER)
    fitted = refit(ALL, tasks, ballots, gold)
    labels = fitted.score(tasks, ballots, gold)
    assert labels.label == [ANSWER] * 11
    assert (labels.state[0], labels.confidence[0]) == ("gold", 1)
    a, b = fitted.report["annotators"]
    assert a["lower"] > b["upper"]


def test_a_models_reliability_is_learned_and_it_is_never_a_vote(crowd):
    _, ballots, truth = crowd
    tasks, noise = blank(120), np.random.default_rng(1).integers(2, size=120)
    evidence = [(n, name, {"pet": PETS[says[n]]}) for name, says in (("good", truth), ("random", noise)) for n in tasks]
    fitted = refit(ONE, tasks, ballots, evidence=evidence)
    good, random = fitted.report["models"]
    assert good["accuracy"] > 0.8 > 0.65 > random["accuracy"]
    helped, alone = fitted.score(tasks, ballots, evidence=evidence), weigh(ONE, tasks, ballots)
    assert helped.n_votes.tolist() == alone.n_votes.tolist()
    assert (helped.label[0], helped.state[0]) == (None, "unlabeled")
    right = [sum(label == {"pet": PETS[k]} for label, k in zip(x.label, truth, strict=True)) for x in (helped, alone)]
    assert right[0] > right[1]


def test_a_label_that_only_models_chose_is_never_settled():
    evidence = [(0, f"model {n}", {"pet": "dog"}) for n in range(30)]
    labels = Fitted.untrained(ONE).score(blank(1), [(0, "a", {"pet": "cat"})], evidence=evidence)
    assert (labels.label, labels.state[0]) == ([{"pet": "dog"}], "unsettled")
