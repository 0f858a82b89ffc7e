from hypothesis import given, settings
from hypothesis import strategies as st

from relabel.window import MAX_GROWTH, Candidate, Lane, Team, choose, misplaced, score, shuffled_rank

seeded = settings(derandomize=True, deadline=None)
people = st.frozensets(st.integers(1, 5))
candidates = st.lists(st.tuples(st.floats(0, 0.99), people, st.sampled_from([None, Lane.REPEAT])), max_size=80).map(
    lambda rows: [Candidate(task, *row) for task, row in enumerate(rows)]
)
TRIO = Team(frozenset({1, 2, 3}), frozenset({1, 2, 3}))


@seeded
@given(candidates, people, st.integers(0, 100), st.integers(0, 5))
def test_the_window_never_holds_more_than_the_room(pool, members, room, early):
    chosen = choose(pool, [Candidate(-1, 0.5)], Team(members, members), room, early)

    assert len(chosen) <= room
    assert list(chosen.values()).count(Lane.EARLY) <= early


@seeded
@given(candidates, people)
def test_each_member_has_tasks_that_they_have_not_seen(pool, members):
    team = Team(members, members)
    chosen = choose(pool, [], team, room=1000)

    for member in members:
        new_to_them = [c.task for c in pool if member not in c.seen_by]
        assert len(chosen.keys() & new_to_them) >= min(team.cover, len(new_to_them))


@seeded
@given(candidates, people, st.integers(0, 40))
def test_a_window_that_was_just_chosen_is_kept(pool, members, room):
    team = Team(members, members)
    chosen = choose(pool, [], team, room)
    reopened = [Candidate(c.task, c.rank, c.seen_by, chosen.get(c.task)) for c in pool]

    assert choose(reopened[::-1], [], team, room) == chosen


@seeded
@given(st.floats(0, 100), st.floats(0, 100))
def test_scores_follow_lanes_and_then_ranks_within_what_label_studio_keeps(low, high):
    low, high = sorted((low, high))
    scores = [score(lane, rank) for lane in Lane for rank in (high, low)]

    assert scores == sorted(scores)
    assert 0 < scores[0] <= scores[-1] < 1


def test_an_open_task_yields_only_to_a_clearly_better_one():
    held = Candidate(1, 0.2, lane=Lane.REPEAT)
    assert list(choose([held, Candidate(2, 0.25)], [], TRIO, room=1)) == [1]
    assert list(choose([held, Candidate(2, 0.4)], [], TRIO, room=1)) == [2]


def test_tasks_that_nobody_can_take_hold_no_place():
    exhausted = [Candidate(task, 0.9, TRIO.members, Lane.REPEAT) for task in range(50)]
    others = [Candidate(task, 0.1) for task in range(50, 100)]

    assert min(choose(exhausted + others, [], TRIO, room=100)) == 50
    assert len(choose(exhausted, [], TRIO, room=100)) == TRIO.standby


def test_the_last_label_does_not_wait_for_someone_who_went_home():
    team = Team(TRIO.members, working=frozenset({1, 2}))
    assert list(choose([Candidate(1, 0.9, frozenset({1, 2})), Candidate(2, 0.1)], [], team, room=1)) == [2]


def test_while_the_team_is_away_each_member_has_a_task_however_little_room_is_left():
    team = Team(frozenset({1, 2}), working=frozenset({1}), is_away=True)
    pool = [Candidate(task, 0.9, frozenset({2})) for task in range(9)] + [Candidate(9, 0.1, frozenset({1}))]
    assert list(choose(pool, [], team, room=3)) == [0, 9, 1]


def test_patience_follows_what_a_label_takes():
    assert Team(seconds_per_label=2).patience < Team(seconds_per_label=240).patience == 1200


def test_first_labels_keep_people_busy_so_only_early_repeats_open():
    first_labels = [Candidate(-task, 0.5) for task in range(1, 30)]
    pool = [Candidate(task, task / 100) for task in range(50)]

    assert choose(pool, first_labels, TRIO, room=100, early=2) == {49: Lane.EARLY, 48: Lane.EARLY}


def test_the_window_grows_with_the_pace_and_no_further():
    pool = [Candidate(task, 0.5, lane=Lane.REPEAT) for task in range(500)]
    fast = Team(TRIO.members, TRIO.working, pace=4)

    assert fast.window_size > TRIO.window_size
    assert len(choose(pool, [], fast, room=500)) == MAX_GROWTH * fast.window_size


def test_only_a_wrong_order_is_rewritten():
    assert misplaced({1: 0.5, 2: 0.3}, {1: 0.4, 2: 0.1}) == []
    assert misplaced({1: 0.5, 2: 0.3, 3: 0.2}, {1: 0.1, 2: 0.31, 3: 0.2}) == [1, 2]


def test_first_labels_come_from_all_over_an_import():
    head = sorted(range(1000), key=shuffled_rank)[:40]
    assert {task // 100 for task in head} == set(range(10))
