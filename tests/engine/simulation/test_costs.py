from relabel.simulation.costs import cost, fixed_round_robin, generalized_round_robin


def test_a_task_costs_rho_plus_its_votes():
    plan = generalized_round_robin(5, budget=30, cost_ratio=3, k=5)
    assert plan.tolist() == [5, 5, 5, 0, 0]
    assert cost(plan, 3) == 24


def test_single_labeling_stops_at_the_end_of_the_pool():
    assert generalized_round_robin(3, budget=100, cost_ratio=0, k=1).tolist() == [1, 1, 1]


def test_fixed_round_robin_never_buys_another_task():
    assert fixed_round_robin(5, n_votes=8, n_fixed=3).tolist() == [3, 3, 2, 0, 0]
