import pickle
import tracemalloc
from functools import partial
from itertools import count

import numpy as np
import pytest

from rlcore import _progress, exact
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.tasks import Blackjack, RandomWalk, RiskyGrid, TabularTask, Treatment
from tests.support import assert_near, assert_same_means, assert_standard

TASK = Treatment()
FAIR, BEST = TASK.uniform_policy(), exact.solve(TASK).policy
OURS = {
    "first-visit": mc.FirstVisit(FAIR),
    "every-visit, α = 0.1": mc.EveryVisit(FAIR, alpha=0.1),
    "ordinary importance sampling": mc.OrdinaryImportance(BEST, FAIR),
    "weighted importance sampling, visit = every": mc.WeightedImportance(BEST, FAIR, "every"),
    "gradient Monte Carlo, α = 0.01": mc.Gradient(FAIR, np.eye(6), 0.01),
    "exploring starts": mc.ExploringStarts(),
    "on-policy, ε = 1 → 0.1, α = 0.2": mc.OnPolicy(1, final_epsilon=0.1, alpha=0.2),
    "off-policy, ε = 0.1": mc.OffPolicy(),
}


class Control(mc.SimpleLearner):
    """`OnPolicy`, as a student would write it for a task with no loops."""

    def __init__(self, epsilon=0.3):
        self.epsilon = epsilon

    def start(self, task, rng):
        self.policy, self.discount = task.uniform_policy(), task.discount
        self.Q, self.N = np.zeros((2, *self.policy.shape))

    def update(self, episode):
        G = 0
        for S, A, R in reversed(episode):
            G = R + self.discount * G
            self.N[S, A] += 1
            self.Q[S, A] += (G - self.Q[S, A]) / self.N[S, A]
            best = self.Q[S] == self.Q[S].max()
            self.policy[S] = self.epsilon / len(best) + (1 - self.epsilon) * best / best.sum()


EVERY = OURS | {"Control, epsilon = 0.3": Control()}


@pytest.mark.parametrize("label", EVERY)
def test_a_learner_is_a_description_and_its_runs_hang_together(label):
    learner, before = EVERY[label], pickle.dumps(vars(EVERY[label]))
    runs, again, other = (mc.learn(TASK, learner, episodes=200, runs=3, seed=s) for s in (0, 0, 1))
    assert pickle.dumps(vars(learner)) == before
    assert repr(runs).startswith(f"{label}: 3 runs of 200 episodes")
    assert (runs.run_returns == again.run_returns).all()
    assert (runs.run_returns != other.run_returns).any()

    history = runs.history
    assert (runs.v.shape, history.v.shape[1:]) == ((3, 6), (3, 6))
    assert history.episodes.tolist() == [0, *runs.checkpoints]
    for name in "q", "policy", "greedy":
        assert getattr(history, name).shape == (len(history.episodes), 3, 6, 2)
        np.testing.assert_equal(getattr(history, name)[-1], getattr(runs, name))
    assert np.isnan(history.q[0]).all() or not history.q[0].any()
    for policies in history.policy, history.greedy, runs.target:
        assert policies.sum(axis=-1) == pytest.approx(1)
    mean = np.average(runs.returns.mean, weights=np.diff(history.episodes))
    assert mean == pytest.approx(runs.mean_return.mean)


WALK = RandomWalk(7, 2)
PI, B = WALK.leaning(0.7), WALK.leaning(0.5)
CALLS = {
    "learn": (partial(mc.learn, WALK, mc.OnPolicy(), runs=3), 3, {"v": (3, 7), "q": (3, 7, 2)}),
    "predict": (
        partial(mc.predict, WALK, PI),
        1,
        dict.fromkeys(["v", "sem", "visits"], (7,))
        | dict.fromkeys(["q", "q_sem", "q_visits"], (7, 2)),
    ),
    "off_policy": (partial(mc.off_policy, WALK, PI, B), 1, {"v": (7,), "q_visits": (7, 2)}),
    "repeat": (partial(mc.repeat, WALK, PI, repetitions=4), 4, {"v": (3, 4, 7), "episodes": (3,)}),
    "gradient": (
        partial(mc.gradient, WALK, PI, mc.fourier(WALK, 3), alpha=0.1),
        1,
        {"v": (7,), "weights": (3,)},
    ),
    "exploring_starts": (partial(mc.exploring_starts, WALK), 1, {"visits": (7, 2)}),
    "on_policy": (
        partial(mc.on_policy, WALK),
        1,
        dict.fromkeys(["q", "visits", "policy", "greedy"], (7, 2)),
    ),
}


@pytest.mark.parametrize(("call", "runs", "shapes"), CALLS.values(), ids=CALLS)
def test_every_call_gives_one_kind_of_result_with_its_documented_shapes(call, runs, shapes):
    result = call(episodes=3, discount=0.5)
    assert type(result) is mc.Runs
    assert (result.task, result.discount, result.runs) == (WALK, 0.5, runs)
    assert {name: getattr(result, name).shape for name in shapes} == shapes
    history = result.history
    assert history.episodes[[0, -1]].tolist() == [0, 3]
    assert history.v.shape == (len(history.episodes), runs, 7)
    assert (result.mean_v.sem.shape, result.mean_q.mean.shape) == ((7,), (7, 2))
    assert pickle.loads(pickle.dumps(result)).label == result.label


def test_a_one_run_call_refuses_runs():
    with pytest.raises(ValueError, match=r"one of 'discount', .* not 'runs'"):
        mc.on_policy(WALK, episodes=1, runs=5)


def test_only_a_policy_that_is_followed_from_the_start_has_a_start_value():
    assert mc.learn(WALK, mc.FirstVisit(PI), episodes=50, runs=5).start_value.mean > 0
    for result in [
        mc.learn(WALK, mc.OnPolicy(), episodes=50),
        mc.learn(WALK, mc.WeightedImportance(PI, B), episodes=50),
        mc.learn(WALK, mc.FirstVisit(PI), episodes=50, start=3, action=0),
        mc.predict(WALK, PI, episodes=50, exploring_starts=True),
    ]:
        assert str(result.start_value) == "unknown"


def test_runs_that_all_agree_do_not_claim_an_error_of_zero():
    rare = TabularTask({"s": {"go": [(1e-6, None, 1e6), (1 - 1e-6, None, 0)]}}, start="s")
    runs = mc.learn(rare, mc.FirstVisit([[1]]), episodes=5, runs=40)
    assert str(runs.mean_return) == str(runs.mean_v[0]) == "0 (error unknown)"


def test_the_one_run_calls_are_the_learners():
    walk, options = RandomWalk(7, 2), {"episodes": 300, "discount": 0.9, "seed": 3}
    pi, b, x = walk.leaning(0.7), walk.leaning(0.5), mc.fourier(walk, 3)
    for learner, front, name in [
        (mc.EveryVisit(pi), mc.predict(walk, pi, visit="every", **options), "v"),
        (mc.WeightedImportance(pi, b), mc.off_policy(walk, pi, b, **options), "q"),
        (mc.Gradient(pi, x, 0.01), mc.gradient(walk, pi, x, alpha=0.01, **options), "v"),
        (mc.OnPolicy(0.2), mc.on_policy(walk, epsilon=0.2, **options), "q"),
    ]:
        found = getattr(mc.learn(walk, learner, **options), name)[0]
        np.testing.assert_allclose(found, getattr(front, name), atol=1e-12)


@pytest.mark.parametrize("discount", [1, 0.8])
@pytest.mark.parametrize("task", [Blackjack(naturals=True), RandomWalk(5, 1)], ids=str)
def test_the_return_earned_and_its_errors_are_true(task, discount):
    policy = task.uniform_policy() * ([1.4, 0.6] if isinstance(task, RandomWalk) else 1)
    truth = exact.evaluate(task, policy, discount=discount)
    runs = mc.learn(task, mc.FirstVisit(policy), episodes=500, runs=400, discount=discount)
    assert_near(runs.mean_return, truth.start_value)
    assert_standard((runs.returns.mean - truth.start_value) / runs.returns.sem)
    common = truth.visit_share.argmax()
    assert_near(Estimate.of(runs.v[:, common]), truth.v[common])
    assert_near(Estimate.of(runs.q[:, common, 1]), truth.q[common, 1])


@pytest.mark.parametrize(
    "learner", [mc.OnPolicy(0.2, alpha=0.3), mc.OffPolicy(0.3)], ids=["α", "off"]
)
def test_runs_are_independent_and_each_is_like_a_run_alone(learner):
    together = mc.learn(RiskyGrid(), learner, episodes=60, runs=2000).run_returns
    alone = [mc.learn(RiskyGrid(), learner, episodes=60, seed=s).run_returns[0] for s in range(60)]
    assert_same_means(alone, together)
    deviations = together - together.mean()
    assert_same_means((alone - together.mean()) ** 2, deviations**2)
    assert_near(Estimate.of(deviations[::2] * deviations[1::2]), 0)


def test_a_students_learner_learns_as_ours_does():
    mine = mc.learn(RiskyGrid(), Control(), episodes=60, runs=200, discount=0.9)
    ours = mc.learn(RiskyGrid(), mc.OnPolicy(0.3), episodes=60, runs=4000, discount=0.9, batch=1)
    assert_same_means(mine.run_returns, ours.run_returns)
    assert_same_means(mine.policy[:, 0, 1], ours.policy[:, 0, 1])
    assert (mine.greedy[3] == mc.improve(mine.q[3])).all()


def test_each_episode_follows_the_policy_of_its_moment():
    class Fickle(mc.SimpleLearner):
        def start(self, task, rng):
            self.policy, self.rng = np.tile([1.0, 0], (6, 1)), rng
            self.V = np.zeros(6)

        def update(self, episode):
            assert all(self.policy[S, A] == 1 for S, A, _ in episode)
            self.V[0] += 1
            if self.rng.random() < 0.05:
                self.policy[:] = 1 - self.policy

    assert mc.learn(TASK, Fickle(), episodes=500, runs=2).v[:, 0].tolist() == [500, 500]


def test_a_learner_gets_no_model_and_may_ask_for_exploring_starts():
    firsts = set()

    class Explorer(Control):
        exploring_starts = True

        def start(self, task, rng):
            assert not any(
                hasattr(task, name) for name in ("model", "play_runs", "episode", "step")
            )
            assert (task.n_states, task.state("mild 2"), task.actions) == (6, 2, TASK.actions)
            super().start(task, rng)

        def update(self, episode):
            firsts.add(episode[0][:2])

    mc.learn(TASK, Explorer(), episodes=300)
    assert len(firsts) == 12


def test_a_students_control_gets_cut_episodes_and_their_prediction_does_not():
    class Predict(mc.SimpleLearner):
        def start(self, task, rng):
            self.policy, self.V = task.uniform_policy(), np.zeros(1)

        def update(self, episode):
            pass

    trap = TabularTask({"s": {"stay": [(1, "s", -1)]}}, start="s")
    with pytest.warns(UserWarning, match="count with what they had earned"):
        runs = mc.learn(trap, Control(), episodes=20, max_steps=3)
    assert (runs.unfinished, runs.mean_return.mean, runs.predicts) == (20, -3, False)
    with pytest.raises(ValueError, match="needs whole episodes"):
        mc.learn(trap, Predict(), episodes=20, max_steps=3)


class BadRow(Control):
    def update(self, episode):
        super().update(episode)
        if self.N.sum() > 50:
            self.policy[3] = 0.1
            self.policy[3, 0] += 0.5
        self.last = episode


class NotANumber(Control):
    def update(self, episode):
        self.spoil()
        self.last = episode

    def spoil(self):
        self.Q[5, 1] = np.nan


class Flat(Control):
    def start(self, task, rng):
        super().start(task, rng)
        self.Q = np.zeros(12)
        self.rng = rng


class Actions(Control):
    def update(self, episode):
        self.policy = self.Q.argmax(axis=1)


class Dictionary(Control):
    def start(self, task, rng):
        self.V = {}
        super().start(task, rng)


class Whole(Control):
    def start(self, task, rng):
        super().start(task, rng)
        self.Q = np.full((6, 2), 5)


class LowerCase(Control):
    def start(self, task, rng):
        self.policy = task.uniform_policy()
        self.q = np.zeros((6, 2))


class NoPolicy(Control):
    def start(self, task, rng):
        self.Q = np.zeros((6, 2))


@pytest.mark.parametrize(
    ("learner", "what", "where"),
    [
        (BadRow, "must sum to 1, but row 3, for the state 'severe 2'", "self.policy[3, 0] += 0.5"),
        (NotANumber, "self.Q[5, 1] is nan", "self.Q[5, 1] = np.nan"),
        (Flat, "(states, actions) = (6, 2), not (12,)", "self.Q = np.zeros(12)"),
        (Actions, "(6, 2), not (6,)", "self.policy = self.Q.argmax(axis=1)"),
        (Dictionary, "self.V must be an array", "self.V = {}"),
        (Whole, "self.Q must hold floats", "self.Q = np.full((6, 2), 5)"),
        (LowerCase, "self.q must be called self.Q", "self.q = np.zeros((6, 2))"),
        (NoPolicy, "self.policy must be set", "after NoPolicy.start()"),
    ],
)
def test_a_faulty_table_is_named_with_its_line(learner, what, where):
    with pytest.raises(ValueError, match=learner.__name__) as caught:
        mc.learn(TASK, learner(), episodes=100, runs=2)
    assert what in str(caught.value)
    assert where in str(caught.value)


def test_an_exception_keeps_its_kind_and_names_its_episode():
    class Clumsy(Control):
        def update(self, episode):
            self.Q[episode[7]] = 0

    with pytest.raises(IndexError, match=r"Clumsy.update\(\), in episode 1\."):
        mc.learn(TASK, Clumsy(), episodes=10)


def test_an_error_inside_a_property_is_not_taken_for_a_missing_policy():
    class Derived(Control):
        policy = property(lambda self: mc.improve(self.Q, epsilon=self.eps))

        def start(self, task, rng):
            self.Q = np.zeros((6, 2))

    with pytest.raises(AttributeError, match="'eps'"):
        mc.learn(TASK, Derived(), episodes=10)


def test_runs_do_not_share_a_table_that_is_written_in_the_class():
    class Counter(mc.SimpleLearner):
        policy, V = FAIR, np.zeros(6)

        def start(self, task, rng):
            pass

        def update(self, episode):
            self.V[0] += 1

    assert mc.learn(TASK, Counter(), episodes=10, runs=3).v[:, 0].tolist() == [10, 10, 10]
    assert not Counter.V.any()


class Guesser(mc.SimpleLearner):
    """Its estimate is one random number."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def start(self, task, rng):
        self.policy, self.V = FAIR, np.zeros(6)

    def update(self, episode):
        self.V[0] = self.rng.normal()


@pytest.mark.parametrize("seed", [None, 7])
def test_a_learners_own_generator_gives_independent_and_repeatable_runs(seed):
    first, again = (mc.learn(TASK, Guesser(seed), episodes=1, runs=300).v[:, 0] for _ in range(2))
    assert_standard(first)
    assert len(set(first)) == 300
    assert (first == again).all()


def test_a_class_level_list_and_a_lambda_belong_to_each_run():
    class Counter(mc.SimpleLearner):
        seen = []  # noqa: RUF012

        def __init__(self):
            self.count = lambda: len(self.seen)

        def start(self, task, rng):
            self.policy, self.V = FAIR, np.zeros(6)

        def update(self, episode):
            self.seen.append(episode)
            self.V[0] = self.count()

    assert mc.learn(TASK, Counter(), episodes=10, runs=3).v[:, 0].tolist() == [10, 10, 10]
    assert Counter.seen == []


def test_a_learner_that_wants_to_choose_each_action_is_refused():
    class Sarsa(Control):
        def choose(self, state):
            return 0

    with pytest.raises(TypeError, match="updated after each whole episode"):
        mc.learn(TASK, Sarsa(), episodes=1)


def test_a_label_leaves_out_a_policy_and_keeps_the_starting_values():
    class Neighbours(Control):
        def __init__(self, policy, reach):
            self.policy, self.reach = policy, reach

        def update(self, episode):
            self.reach -= 1

    assert mc.learn(TASK, Neighbours(FAIR, 50), episodes=3).label == "Neighbours, reach = 50"


def test_a_fault_that_does_not_come_again_is_still_named():
    calls = count()

    class Once(Control):
        def update(self, episode):
            if next(calls) == 0:
                self.Q[0, 0] = np.nan

    with pytest.raises(ValueError, match=r"self.Q\[0, 0\] is nan.*Once.update"):
        mc.learn(TASK, Once(), episodes=5)


@pytest.mark.full
def test_memory_is_level_in_the_episodes():
    peaks = []
    for episodes in (50_000, 500_000):
        tracemalloc.start()
        runs = mc.learn(Blackjack(), mc.OnPolicy(), episodes=episodes, runs=10)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(runs.history.episodes) < 40
    assert peaks[1] < 1.2 * peaks[0]


def test_a_large_table_keeps_fewer_checkpoints():
    runs = mc.learn(Blackjack(), mc.OnPolicy(), episodes=10, runs=4000)
    assert runs.history.episodes.tolist() == [0, 10]
    assert runs.checkpoints[0] == 1
    assert (runs.q_visits.sum(axis=(1, 2)) >= 10).all()


@pytest.mark.parametrize("label", ["gradient Monte Carlo, α = 0.01", "Control, epsilon = 0.3"])
def test_a_long_call_can_be_cancelled(label):
    shares = []

    def watcher(share):
        shares.append(share)
        if len(shares) == 20:
            raise KeyboardInterrupt

    token = _progress.WATCHER.set(watcher)
    with pytest.raises(KeyboardInterrupt):
        mc.learn(TASK, EVERY[label], episodes=10**8, batch=1)
    _progress.WATCHER.reset(token)
    news = [share for share in shares if share is not None]
    assert news
    assert news == sorted(news)


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        (mc.OnPolicy, {}, r"write OnPolicy\(\)"),
        ("greedy", {}, "learner must be"),
        (mc.OnPolicy(), {"runs": 0}, "runs must be"),
        (mc.OnPolicy(), {"runs": 10**5, "episodes": 10**5}, "episodes × runs must be at most"),
        (mc.OnPolicy(), {"discount": 2}, "discount must be"),
        (mc.ExploringStarts(), {"start": 0}, "start must be None"),
        (mc.FirstVisit([[1]]), {}, "policy must have the shape"),
        (Control(), {"batch": 5}, "batch must be 1 or None"),
    ],
)
def test_bad_arguments(learner, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mc.learn(TASK, learner, **{"episodes": 1} | options)


@pytest.mark.parametrize("runs", [1, 20])
def test_hands_that_are_settled_at_the_deal_earn_and_teach_nothing(runs):
    class Lucky(Blackjack):
        def _openings(self, start):
            return [(1, None, 1)]

    game = Lucky()
    pi, b = game.stick_on(20), game.uniform_policy()
    predictors = mc.EveryVisit(pi, 0.1), mc.WeightedImportance(pi, b), mc.Gradient(pi, pi, 0.1)
    for learner in *predictors, mc.OnPolicy(alpha=0.1), mc.OffPolicy(), Control():
        result = mc.learn(game, learner, episodes=20, runs=runs, discount=0.5)
        assert result.mean_return.mean == 1
        assert not np.nan_to_num(result.q).any()
    assert mc.off_policy(game, pi, b, episodes=50).start_value.mean == 1


@pytest.mark.parametrize("learner", [mc.ExploringStarts(), mc.OnPolicy(), mc.OffPolicy()])
def test_control_keeps_to_the_actions_that_a_state_has(learner):
    task = TabularTask({1: {"a": [(1, 2, 1)]}, 2: {"b": [(1, None, -5)], "c": [(1, None, -3)]}}, 1)
    runs = mc.learn(task, learner, episodes=300, runs=20)
    assert (runs.greedy == [[1, 0, 0], [0, 0, 1]]).all()
    assert not runs.history.policy[..., ~task.allowed].any()


@pytest.mark.parametrize("runs", [2, 3])
def test_each_run_acts_by_its_own_policy(runs):
    task = TabularTask({"s": {a: [(1, None, a)] for a in range(3)}}, start="s")
    policies, counts = np.eye(3)[:runs, None], np.full(runs, 50)
    episodes = task.play_runs(policies, counts, np.random.default_rng(0), 10, None, False)
    assert episodes.actions.tolist() == np.arange(runs).repeat(50).tolist()
