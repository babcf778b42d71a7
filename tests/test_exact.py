import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.tasks import Blackjack, RandomWalk, TabularTask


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
