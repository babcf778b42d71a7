import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlcore import _progress, exact
from rlcore import montecarlo as mc
from rlcore.tasks import Blackjack, RandomWalk, RiskyGrid, TabularTask


@st.composite
def small_tasks(draw):
    """A random table, its task and a policy. Every action may end the episode."""
    n, m = draw(st.integers(1, 4)), draw(st.integers(1, 3))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))

    def outcomes():
        odds, targets = (
            (rng.dirichlet(np.ones(3)) + 0.1) / 1.3,
            [None, *rng.integers(n, size=2).tolist()],
        )
        return list(zip(odds, targets, rng.normal(size=3), strict=True))

    table = {s: {a: outcomes() for a in range(m)} for s in range(n)}
    return table, TabularTask(table, dict.fromkeys(table, 1)), rng.dirichlet(np.full(m, 3), size=n)


def backed_up(table, v, discount):
    def worth(outcomes):
        return sum(
            p * (r + (0 if after is None else discount * v[after])) for p, after, r in outcomes
        )

    return np.array([[worth(outcomes) for outcomes in row.values()] for row in table.values()])


discounts = st.sampled_from([0, 0.5, 0.95, 1])


@given(small_tasks(), discounts, st.sampled_from([0, 0.3, 1]))
def test_the_bellman_equations(drawn, discount, epsilon):
    table, task, policy = drawn
    truth = exact.evaluate(task, policy, discount=discount)
    assert truth.q == pytest.approx(backed_up(table, truth.v, discount))
    assert truth.v == pytest.approx((policy * truth.q).sum(axis=1))
    assert truth.start_value == pytest.approx(truth.v.mean())
    assert (truth.task, truth.discount) == (task, discount)
    best = exact.solve(task, epsilon=epsilon, discount=discount)
    q = backed_up(table, best.v, discount)
    assert best.v == pytest.approx((1 - epsilon) * q.max(axis=1) + epsilon * q.mean(axis=1))


@given(small_tasks(), discounts, st.sampled_from(["first", "every"]))
def test_prediction_converges_to_it(drawn, discount, visit):
    _, task, policy = drawn
    truth = exact.evaluate(task, policy, discount=discount)
    estimate = mc.predict(task, policy, episodes=20_000, visit=visit, discount=discount)
    # Some hundreds of comparisons in all, hence five standard errors.
    assert (abs(estimate.v - truth.v) < 5 * estimate.sem).all()
    assert (abs(estimate.q - truth.q) < 5 * estimate.q_sem).all()
    assert abs(estimate.start_value.mean - truth.start_value) < 5 * estimate.start_value.sem


@pytest.mark.parametrize(
    ("naturals", "values"),
    [
        (False, [-0.353554, -0.079295, -0.046556, -0.078179]),
        (True, [-0.350111, -0.075852, -0.043113, -0.072944]),
    ],
)
def test_the_value_of_a_deal(naturals, values):
    game = Blackjack(naturals)
    answers = [exact.evaluate(game, game.stick_on(total)) for total in (20, 17)]
    answers += [exact.solve(game, epsilon=epsilon) for epsilon in (0, 0.1)]
    assert [answer.start_value for answer in answers] == pytest.approx(values, abs=5e-7)
    assert answers[0].v[game.state(13, dealer=2, usable_ace=True)] == pytest.approx(
        -0.277204, abs=5e-7
    )


def test_the_optimal_chart():
    game = Blackjack()
    best = exact.solve(game)
    hard, soft = [17, 13, 13, 12, 12, 12, 17, 17, 17, 17], [19, 18, 18, 18, 18, 18, 18, 18, 19, 19]
    assert (best.policy == game.stick_on(hard, soft)).all()
    margins = [np.ptp(best.q[game.state(*state)]) for state in [(12, 4), (16, 10)]]
    assert margins == pytest.approx([0.0025, 0.0065], abs=5e-5)


@pytest.mark.parametrize("discount", [1, 0.9])
def test_the_walks_visit_shares_whatever_the_discount(discount):
    walk = RandomWalk()
    shares = exact.evaluate(walk, walk.uniform_policy(), discount=discount).visit_share
    assert shares[[walk.state(s) for s in (500, 499, 1)]] == pytest.approx(
        [0.013692, 0.001726, 0.000147], abs=5e-7
    )


def test_the_walks_values():
    walk = RandomWalk()
    truth = exact.evaluate(walk, walk.uniform_policy())
    assert truth.v[walk.state(1000)] == pytest.approx(0.921960, abs=5e-7)
    assert truth.msve(truth.best_fit(mc.aggregation(walk, 10))) ** 0.5 == pytest.approx(
        0.05438, abs=5e-6
    )
    with pytest.raises(ValueError, match="not nan"):
        truth.msve(np.full(1000, np.nan))


def test_the_msve_of_a_stack_is_that_of_each_estimate():
    walk = RandomWalk(3, 1)  # d = (1/4, 1/2, 1/4)
    truth = exact.evaluate(walk, walk.uniform_policy())
    stack = truth.v + np.array([[2, 0, 0], [0, 2, 0], [1, 1, 1]])
    assert truth.msve(stack) == pytest.approx([1, 2, 1])
    assert truth.msve([stack, stack]).shape == (2, 3)
    assert type(truth.msve(stack[0])) is float
    for wrong in (0.0, stack[:, :2]):
        with pytest.raises(ValueError, match=r"v must have the shape \(\.\.\., 3\)"):
            truth.msve(wrong)


def waiting(pay):
    return TabularTask({"s": {"wait": [(1, "s", pay)], "leave": [(1, None, 1)]}}, start="s")


def test_endless_policies():
    assert exact.solve(waiting(0)).policy.tolist() == [[0, 1]]  # Waiting ties, but never ends.
    assert exact.evaluate(waiting(1), [[1, 0]], discount=0.9).start_value == pytest.approx(10)
    with pytest.raises(ValueError, match="never ends an episode from the state 's'"):
        exact.evaluate(waiting(0), [[1, 0]])
    with pytest.raises(ValueError, match="pays for ever"):
        exact.solve(waiting(1))


@pytest.mark.parametrize("discount", [-0.1, 1.1, np.nan])
def test_bad_discounts(discount):
    for call in (exact.evaluate, lambda *a, **k: mc.predict(*a, episodes=1, **k)):
        with pytest.raises(ValueError, match=r"discount must be a number in \[0, 1\]"):
            call(waiting(0), [[0, 1]], discount=discount)


@pytest.mark.parametrize("discount", [1, 0.9])
@pytest.mark.parametrize("worth", [9, 1e-9])
@pytest.mark.parametrize("order", [1, -1])
def test_a_huge_reward_elsewhere_hides_no_gain(discount, worth, order):
    options = [("good", [(1, "next", 0)]), ("poor", [(1, None, 0)]), ("fatal", [(1, "pit", 0)])]
    table = {
        "far": {"go": [(0.5, "s", -1e12), (0.5, "next", -1e12)]},
        "s": dict(options[::order]),
        "next": {"go": [(1, None, worth)]},
        "pit": {"go": [(1, None, -1e12)]},
    }
    best = exact.solve(TabularTask(table, "s"), discount=discount)
    assert best.start_value == pytest.approx(discount * worth, rel=1e-12, abs=0)


def ring(size):
    """Going round pays 1 a step, and leaving pays nothing."""
    table = {s: {"on": [(1, (s + 1) % size, 1)], "leave": [(1, None, 0)]} for s in range(size)}
    return TabularTask(table, 0)


@pytest.mark.parametrize(
    ("size", "preference"), [(1, 10), (1, 40), (1, 600), (2, 10), (2, 25), (7, 10), (7, 25)]
)
def test_a_policy_that_hardly_ever_leaves(size, preference):
    task, leave = ring(size), 1 / (1 + np.exp(preference))
    policy = np.tile([1 - leave, leave], (size, 1))
    for discount in (0.9, 1):
        expected = (1 - leave) / (1 - discount + discount * leave)
        truth = exact.evaluate(task, policy, discount=discount)
        assert truth.v == pytest.approx(expected, rel=1e-9)
        assert truth.visit_share == pytest.approx(1 / size, rel=1e-3)
        stacked = exact.start_values(task, [policy, task.uniform_policy()], discount=discount)
        assert stacked == pytest.approx([expected, 1 / (2 - discount)], rel=1e-9)


@pytest.mark.parametrize("states", [5, 13, 21, 29, 33, 37, 45, 61])
def test_a_walk_that_is_pulled_to_the_middle_is_solved_or_refused(states):
    """An episode lasts about 3^states steps."""
    walk = RandomWalk(states, 1)
    right = np.where(np.arange(states) < states // 2, 0.9, 0.1)
    right[states // 2] = 0.75
    policy = np.column_stack([1 - right, right])
    if states <= 21:
        # Each way out is as hard as the other, so only the choice in the middle tips the balance.
        assert exact.evaluate(walk, policy).start_value == pytest.approx(0.5, rel=1e-9)
    else:
        with pytest.raises(ValueError, match="too long"):
            exact.evaluate(walk, policy)


@pytest.mark.parametrize(
    ("size", "leave"), [(1, 1e-320), (2, 1e-13), (7, 1e-16), (2, 1e-320), (2500, 1e-20)]
)
def test_values_out_of_reach_are_refused_but_discounted_ones_are_not(size, leave):
    task, policy = ring(size), np.tile([1 - leave, leave], (size, 1))
    with pytest.raises(ValueError, match="too long"):
        exact.evaluate(task, policy)
    truth = exact.evaluate(task, policy, discount=0.9)
    assert (truth.start_value, truth.visit_share.sum()) == pytest.approx((10, 1))
    fair = task.uniform_policy()
    stacked = exact.start_values(task, [fair, policy, fair])
    assert stacked == pytest.approx([1, np.nan, 1], nan_ok=True)


@pytest.mark.parametrize(("epsilon", "discount"), [(0, 1), (0.1, 1), (0, 0.999)])
def test_the_longest_walk_is_solved(epsilon, discount):
    best = exact.solve(RandomWalk(100_000, 1), epsilon=epsilon, discount=discount)
    assert best.start_value == pytest.approx(discount**50_000, abs=0, rel=1e-6)


def corridor(size, back=0):
    """Every state offers a small prize at once, and only the last a large one."""
    table = {
        s: {
            "quit": [(1, None, 1)],
            "on": [(1 - back, s + 1, 0), (back, max(s - 1, 0), 0)],
        }
        for s in range(size)
    }
    return TabularTask(table | {size: {"quit": [(1, None, 2)]}}, 0)


@pytest.mark.parametrize("back", [0, 0.1])
def test_a_long_corridor_is_solved(back):
    assert exact.solve(corridor(1000, back)).v == pytest.approx(2)


def test_solving_can_be_cancelled():
    def cancel(share):
        raise InterruptedError

    token = _progress.WATCHER.set(cancel)
    try:
        with pytest.raises(InterruptedError):
            exact.solve(corridor(300))
    finally:
        _progress.WATCHER.reset(token)


def test_results_share_no_memory_with_arguments_or_each_other():
    game = Blackjack()
    policy = game.stick_on(17)
    results = [exact.evaluate(game, policy), exact.evaluate(game, policy), exact.solve(game)]
    arrays = [policy, *vars(game.model).values()]
    arrays += [a for result in results for a in (result.policy, result.v, result.q)]
    assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])


@pytest.mark.parametrize("discount", [0, 0.9, 1])
@pytest.mark.parametrize("task", [Blackjack(True), RiskyGrid(), RandomWalk(9, 2), corridor(70)])
def test_start_values_agree_with_evaluating_each(task, discount):
    odds = np.random.default_rng(0).random((2, 3, *task.allowed.shape)) * task.allowed
    policies = odds / odds.sum(axis=3, keepdims=True)
    policies[1, 2] = exact.solve(task).policy
    each = [[exact.evaluate(task, p, discount=discount).start_value for p in r] for r in policies]
    assert exact.start_values(task, policies, discount=discount) == pytest.approx(np.array(each))
    assert exact.start_values(task, policies[0, 0], discount=discount) == pytest.approx(each[0][0])


def test_start_values_of_policies_that_loop():
    table = {
        "door": {"wait": [(1, "room", -1)], "leave": [(1, None, 3)]},
        "room": {"wait": [(1, "room", -1)], "leave": [(1, None, 5)]},
    }
    task, wait, leave, either = TabularTask(table, "door"), [1, 0], [0, 1], [0.5, 0.5]
    policies = [[leave, wait], [wait, wait], [either, wait], [wait, leave]]
    assert exact.start_values(task, policies) == pytest.approx([3, np.nan, np.nan, 4], nan_ok=True)
    assert exact.start_values(task, policies, discount=0.5) == pytest.approx([3, -2, 0.5, 1.5])
    assert np.isnan(exact.start_values(task, [wait, wait]))


def test_start_values_names_the_bad_policy():
    with pytest.raises(ValueError, match=r"policies\[1\] must sum to 1"):
        exact.start_values(waiting(0), [[[0, 1]], [[1, 1]]])
    with pytest.raises(ValueError, match=r"shape \(\.\.\., 1, 2\)"):
        exact.start_values(waiting(0), [0, 1])


def test_start_values_reads_a_table_by_its_labels():
    walk = RandomWalk(5, 1)
    table = pd.DataFrame({"right": 0.8, "left": 0.2}, index=list(walk.states))
    value = exact.evaluate(walk, walk.leaning(0.8)).start_value
    assert exact.start_values(walk, table) == pytest.approx(value)
    assert exact.start_values(walk, [table, table]) == pytest.approx([value, value])
