"""The pictures of prediction and control draw their data, whoever learned it."""

import inspect
import warnings

import numpy as np
import pandas as pd
import pytest

from rlcore import exact, plots
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.labs.kept import _weighed
from rlcore.plots.drawing import marks
from rlcore.plots.montecarlo.wording import verdict
from rlcore.tasks import (
    Blackjack,
    Grid,
    RandomWalk,
    RiskyGrid,
    TabularTask,
    Treatment,
    from_gymnasium,
)

WARD, CLIFF, WALK, GAME = Treatment(), RiskyGrid(), RandomWalk(40, 8), Blackjack()
COIN, FAIR, STICK = WARD.uniform_policy(), WALK.uniform_policy(), GAME.stick_on(20)
WARD_TRUTH, WALK_TRUTH = exact.evaluate(WARD, COIN), exact.evaluate(WALK, FAIR)
GAME_TRUTH = exact.evaluate(GAME, STICK)
LOOP = TabularTask({"s": {"go": [(0.9, "s", 1.0), (0.1, None, 1.0)]}}, start="s")
LOOP_TRUTH = exact.evaluate(LOOP, [[1]])


class LastReturn(mc.SimpleLearner):
    """A student's predictor."""

    def start(self, task, rng):
        self.policy, self.V = task.uniform_policy(), np.zeros(task.n_states)

    def update(self, episode):
        self.V[episode[0][0]] = sum(R for *_, R in episode)


class Fixed(mc.SimpleLearner):
    """A student's control, which follows a coin and has made up its mind."""

    def __init__(self, action=0):
        self.action = action

    def start(self, task, rng):
        self.policy, self.Q = task.uniform_policy(), np.zeros(task.allowed.shape)
        self.Q[:, self.action] = 1

    def update(self, episode):
        pass


def line(ax, label):
    (found,) = (each for each in ax.lines if each.get_label() == label)
    return found


def heights(ax, label):
    return np.asarray(line(ax, label).get_ydata(), dtype=float)


def assert_in_view(picture):
    figure = picture.figure()
    for ax in figure.axes:
        for each in ax.lines:
            if each.get_gid() != marks.MAY_LEAVE:
                points = each.get_xydata()
                points = points[np.isfinite(points).all(axis=1)]
                shares = (ax.transData + ax.transAxes.inverted()).transform(points)
                assert (abs(shares - 0.5) <= 0.5 + 1e-9).all(), (picture, each)
    page = figure.bbox_inches.padded(0.02)
    assert all(page.contains(*corner) for corner in figure.get_tightbbox().get_points()), picture
    assert "nan" not in repr(picture)
    return figure


def good_calls():
    estimate, hands = mc.predict(WARD, COIN, episodes=50), mc.predict(GAME, STICK, episodes=500)
    repeated = {"a": mc.repeat(WARD, COIN, episodes=20, repetitions=5)}
    fitted = mc.gradient(WALK, FAIR, mc.aggregation(WALK, 4), alpha=0.01, episodes=50)
    rows = mc.sample(WALK, FAIR, episodes=5).table(names=False)
    story = {"task": WARD, "episode": WARD.episode(COIN, 0)}
    hand = GAME.deal(0)
    hand.stick()
    return {
        "tree": story,
        "backups": story,
        "values": {"estimate": estimate, "truth": WARD_TRUTH},
        "errors": {"runs": repeated, "truth": WARD_TRUTH, "state": 0},
        "error_rates": {"runs": repeated, "truth": WARD_TRUTH},
        "fit": {"learned": fitted, "truth": WALK_TRUTH},
        "regressions": {"samples": rows, "fits": {"a": fitted.v}, "truth": WALK_TRUTH},
        "control": {"task": CLIFF, "learned": mc.on_policy(CLIFF, episodes=50)},
        "hands": {"played": [hand], "truth": GAME_TRUTH},
        "strategy": {"values": GAME_TRUTH, "estimate": hands},
        "surfaces": {"estimates": {"a": hands.v}, "truth": GAME_TRUTH},
        "visit_counts": {"estimate": hands, "truth": GAME_TRUTH},
        "action_values": {"estimates": {"a": hands}, "truth": GAME_TRUTH},
    }


CALLS = good_calls()


def test_every_picture_of_these_subjects_is_tried():
    homes = {name: getattr(plots, name).__module__ for name in plots.__all__}
    ours = {name for name, home in homes.items() if ".montecarlo." in home or ".blackjack." in home}
    assert ours - {"grid"} == set(CALLS)


@pytest.mark.parametrize("name", CALLS)
def test_a_wrong_argument_is_named(name):
    function = getattr(plots, name)
    wrongs = [None, "text", object(), -3.5e20, [], {}, {"a": "b"}, [[1, 2], [3]], np.ones((7, 7))]
    for argument, parameter in inspect.signature(function).parameters.items():
        for wrong in (*wrongs, Blackjack, Estimate(1, 1)):
            if wrong is not parameter.default:
                with pytest.raises((TypeError, ValueError), match=rf"\b{argument}\b.* must "):
                    function(**CALLS[name] | {argument: wrong})


@pytest.mark.parametrize("name", CALLS)
def test_a_picture_has_a_table_and_draws_alike_each_time(name):
    picture = getattr(plots, name)(**CALLS[name])
    table, first = picture.table(), assert_in_view(picture)
    assert len(table) > 0
    assert table.columns.is_unique
    assert bytes(first.canvas.buffer_rgba()) == bytes(picture.figure().canvas.buffer_rgba())


def test_a_result_of_another_task_or_discount_is_refused():
    runs = mc.learn(WARD, mc.FirstVisit(COIN), episodes=5, discount=0.5)
    with pytest.raises(ValueError, match=r"estimate must be learned at the discount .* 1, not 0.5"):
        plots.values(runs, WARD_TRUTH)
    with pytest.raises(ValueError, match="learned must be learned on the picture's task"):
        plots.control(CLIFF, runs)
    with pytest.raises(TypeError, match="truth must be the exact values of Blackjack"):
        plots.surfaces(np.zeros(200), WARD_TRUTH)


def test_the_tree_lights_the_episode_and_refuses_an_impossible_one():
    episode = [(WARD.state("severe 1"), 0, 0.0), (WARD.state("mild 2"), 1, 8.0)]
    picture = plots.tree(WARD, episode)
    story = ["severe 1", "gentle", "mild 2, reward 0", "strong", "end, reward 8"]
    assert [text.get_text() for text in picture.figure().axes[0].texts] == story
    assert picture.table().query("`in the episode`")["name"].tolist() == story
    sampled, expected = plots.backups(WARD, episode).figure().axes
    assert [len(ax.lines[4].get_xdata()) // 3 for ax in (sampled, expected)] == [4, 2 + 2 + 3]
    with pytest.raises(ValueError, match="episode must be a whole one that can happen"):
        plots.tree(WARD, episode[:1])
    once = TabularTask({"s": {"go": [(1, None, -1)]}}, start="s")
    assert plots.tree(once, once.episode([[1]])).headline[0].startswith("1 possible episode;")


def test_values_are_drawn_with_two_standard_errors():
    estimate = mc.predict(WARD, COIN, episodes=2000)
    left, right = plots.values(estimate, WARD_TRUTH).figure().axes
    assert (heights(left, "V(s)") == estimate.v).all()
    assert left.lines[0].get_ydata()[1::3] == pytest.approx(estimate.v + 2 * estimate.sem)
    assert (heights(left, "exact")[::3] == WARD_TRUTH.v).all()
    assert (heights(right, "Q(s, strong)") == estimate.q[:, 1]).all()


def test_values_take_a_students_runs_or_an_array():
    runs = mc.learn(WARD, LastReturn(), episodes=20, runs=4)
    (ax,) = assert_in_view(picture := plots.values(runs, WARD_TRUTH)).axes
    assert heights(ax, "V(s)") == pytest.approx(runs.v.mean(axis=0))
    assert picture.table()["sem"][0] == pytest.approx(Estimate.of(runs.v[:, 0]).sem)
    assert "4 runs of 20 episodes" in picture.headline[0]
    (ax,) = assert_in_view(plots.values(50 * WARD_TRUTH.q, WARD_TRUTH)).axes
    assert (heights(ax, "Q(s, gentle)") == 50 * WARD_TRUTH.q[:, 0]).all()
    unknown = plots.values(np.full(6, np.nan), WARD_TRUTH)
    assert unknown.headline[1] == "V: 6 unknown"
    assert len(assert_in_view(unknown).axes[0].texts) == 6


def test_errors_are_the_mean_and_the_root_mean_square():
    v = np.array([[[8.0], [16.0], [np.nan]], [[9.0], [11.0], [10.0]]])
    picture = plots.errors({"mine": v}, LOOP_TRUTH, state=0, first_guess=3)
    left, right = assert_in_view(picture).axes
    assert heights(left, "mine") == pytest.approx([9, 10])
    assert heights(right, "mine") == pytest.approx(np.sqrt([(4 + 36 + 49) / 3, 2 / 3]))
    assert heights(left, "exact value") == pytest.approx(10)
    assert picture.table()["mean sem"][1] == pytest.approx(3**-0.5)
    apart = plots.errors({"mine": v}, LOOP_TRUTH, state=0, first_guess=3, each_run=True)
    drawn = heights(apart.figure().axes[0], "mine")
    assert drawn[~np.isnan(drawn)].tolist() == [8, 9, 16, 11, 3, 10]
    assert apart.table()["estimate"].tolist() == [8, 9, 16, 11, 3, 10]


@pytest.mark.parametrize("released", [True, False])
def test_one_episode_has_bars_and_each_rule_keeps_its_colour(released):
    def axes(*rules):
        learners = {"first": mc.FirstVisit([[1]]), "every": mc.EveryVisit([[1]])}
        runs = [mc.learn(LOOP, learners[rule], episodes=1, runs=200) for rule in rules]
        if released:
            sizes = {"episodes": 1, "repetitions": 200}
            runs = {f"{r}-visit": mc.repeat(LOOP, [[1]], visit=r, **sizes) for r in rules}
        return assert_in_view(plots.errors(runs, LOOP_TRUTH, state=0)).axes

    both, alone = axes("first", "every"), axes("every")
    colour = line(alone[0], "every-visit").get_color()
    assert line(both[0], "every-visit").get_color() == colour
    assert line(both[0], "first-visit").get_color() != colour
    for ax in alone:
        point, bar = ax.lines[:2]
        assert ax.get_xlim()[0] < 1 < ax.get_xlim()[1]
        assert bar.get_ydata()[0] < point.get_ydata()[0] < bar.get_ydata()[1]


def test_error_rates_count_the_seen_states_of_each_group():
    v = WARD_TRUTH.v + np.array([[np.nan, np.nan, 1, 1, 1, 7], [3, np.nan, 1, 1, 1, 1]])
    first = np.arange(6) < 2
    picture = plots.error_rates({"mine": v}, WARD_TRUTH, groups={"a": first, "b": ~first})
    left, right = assert_in_view(picture).axes
    assert heights(left, "mine") == pytest.approx([np.nan, 3], nan_ok=True)
    assert heights(right, "mine") == pytest.approx([13**0.5, 1])


@pytest.mark.parametrize("each_run", [False, True])
@pytest.mark.parametrize("size", [0, 1e-4, 1e5])
def test_errors_of_any_size_are_in_view(size, each_run):
    v = WARD_TRUTH.v + size * np.random.default_rng(0).normal(size=(3, 2, 6))
    assert_in_view(plots.errors(v, WARD_TRUTH, state=1, each_run=each_run))
    assert_in_view(plots.error_rates([v, v[:1]], WARD_TRUTH, each_run=each_run))


def test_a_fit_far_from_the_truth_is_in_view():
    net = mc.NeuralNet(np.linspace(-1, 1, 40), hidden=30)
    learned = mc.gradient(WALK, FAIR, net, alpha=1e-5, episodes=20)
    left, right = assert_in_view(plots.fit(learned, WALK_TRUTH, best=WALK_TRUTH.v + 5)).axes
    assert (heights(left, "learned") == learned.v).all()
    history = [WALK_TRUTH.msve(v) ** 0.5 for _, v in learned.history]
    assert right.lines[0].get_ydata() == pytest.approx(history)
    assert heights(right, "best for these features") == pytest.approx(5)
    plain = plots.fit(WALK_TRUTH.v - 3, WALK_TRUTH)
    assert plain.headline == ["√MSVE = 3.000."]
    assert len(assert_in_view(plain).axes) == 1


def test_a_fit_takes_a_students_runs():
    runs = mc.learn(WALK, LastReturn(), episodes=9, runs=3)
    left, right = assert_in_view(plots.fit(runs, WALK_TRUTH)).axes
    assert (heights(left, "learned, in the first run") == runs.v[0]).all()
    errors = [WALK_TRUTH.msve(v) ** 0.5 for v in runs.v]
    assert right.lines[0].get_ydata()[-1] == pytest.approx(np.mean(errors))


def test_regressions_draw_the_fits_over_the_returns():
    rows = pd.DataFrame({"state": [0, 39], "return": [-1, 4]})
    picture = plots.regressions(rows, {"off": WALK_TRUTH.v + 2}, WALK_TRUTH)
    (ax,) = assert_in_view(picture).axes
    assert line(ax, "returns").get_xydata().tolist() == [[1, -1], [40, 4]]
    assert (heights(ax, "off") == WALK_TRUTH.v + 2).all()
    assert picture.headline == ["√MSVE: off 2.00"]


def test_control_draws_the_mean_and_band_of_exact_values_at_the_runs_discount():
    runs = mc.learn(CLIFF, mc.OnPolicy(0.3), episodes=40, runs=10, discount=0.9)
    picture = plots.control(CLIFF, runs, run=3)
    lanes, ax = assert_in_view(picture).axes
    for label, policies in ("policy followed", runs.policy), ("greedy policy", runs.greedy):
        worth = Estimate.of([exact.evaluate(CLIFF, p, discount=0.9).start_value for p in policies])
        assert heights(ax, label)[-1] == pytest.approx(worth.mean)
    band = ax.collections[0].get_paths()[0].vertices
    assert band[band[:, 0] == 40, 1].min() == pytest.approx(worth.mean - 2 * worth.sem)
    assert str(worth) in picture.headline[0]
    assert heights(ax, "optimal") == pytest.approx(0)
    soft = exact.solve(CLIFF, epsilon=0.3, discount=0.9)
    assert heights(ax, "best ε-soft") == pytest.approx(soft.start_value)
    assert lanes.get_title().startswith("run 3")
    assert picture.table()["episodes"].min() == 0

    apart = heights(plots.control(CLIFF, runs, each_run=True).figure().axes[1], "greedy policy")
    finals = apart.reshape(10, -1)[:, -2]
    assert finals == pytest.approx(exact.start_values(CLIFF, runs.greedy, discount=0.9))
    with pytest.raises(ValueError, match=r"discount must be left out, or be the runs' 0.9"):
        plots.control(CLIFF, runs, discount=0.5)


@pytest.mark.parametrize(
    ("action", "lanes", "worth"), [(0, [0, -1], -10), (1, [0] * 6, 0), (2, [0, 1, 1, 1, 1, 1], -5)]
)
def test_control_draws_the_route_of_a_students_runs_a_policy_or_q(action, lanes, worth):
    runs = mc.learn(CLIFF, Fixed(action), episodes=3, runs=2)
    for learned in runs, runs.greedy[0], runs.q[0] - 7:
        left, right = assert_in_view(plots.control(CLIFF, {"mine": learned})).axes
        assert heights(left, "learned route").tolist() == lanes
        assert heights(right, "greedy policy") == pytest.approx(worth)


def test_rivals_are_named_by_their_learners_and_the_leader_is_told():
    runs = [mc.learn(CLIFF, Fixed(action), episodes=3, runs=3) for action in (0, 1, 2)]
    picture = plots.control(CLIFF, runs)
    assert (
        "“Fixed, action = 1” leads “Fixed, action = 2” by 5 in greedy value, in every run"
        in picture.headline[3]
    )
    ax = assert_in_view(picture).axes[1]
    assert len({line(ax, one.learner.label).get_color() for one in runs}) == 3


def test_a_lead_is_paired_and_is_not_claimed_from_too_few_runs():
    luck = np.array([0.0, 10, 20, 30])
    scores = {"b": luck, "a": luck + np.array([0.9, 1.1, 0.9, 1.1])}
    assert verdict(scores, "in x") == "“a” leads “b” by 1.0 ± 0.1 in x."
    # The lead is three standard errors, but of two runs.
    assert "too close" in verdict({"a": np.array([1.0, 2]), "b": np.zeros(2)}, "in x")
    assert "the gap is 20 ± 13" in verdict({"a": luck + 5, "b": np.zeros(3)}, "in x")
    assert verdict({"a": luck, "b": luck}, "in x").startswith("A tie")
    # Equal means are no tie, if the runs differ; and a twin does not hide the lead over the rest.
    assert "too close" in verdict({"a": luck, "b": luck[::-1]}, "in x")
    twins = {"a": luck, "b": luck, "c": luck - 1}
    assert verdict(twins, "in x") == "“a” and “b” are level, and lead “c” by 1 in x, in every run."
    assert verdict({"a": luck[:1], "b": luck}, "in x").startswith("One run cannot")


def test_a_policy_that_never_ends_is_said_in_words():
    corridor = Grid("S.G")
    stuck, quick = (
        mc.learn(corridor, Fixed(corridor.actions.index(way)), episodes=3, runs=2)
        for way in ("left", "right")
    )
    picture = plots.control(corridor, stuck)
    assert "greedy policy may never end an episode" in picture.headline[0]
    arrows, ax = assert_in_view(picture).axes
    assert "arrows" in [each.get_gid() for each in arrows.collections]
    assert len(heights(ax, "left out: a policy that may never end")) > 0
    race = plots.control(corridor, {"stuck": stuck, "quick": quick})
    assert race.headline[2] == "“quick” leads: only its greedy policy ends in every run."
    stuck.history.greedy[:, 0] = quick.history.greedy[:, 0]
    told = plots.control(corridor, stuck).headline[0]
    assert "may never end in 1 of 2 runs, and otherwise is worth −2" in told

    fountain = TabularTask({"s": {"stay": [(1, "s", 1)], "go": [(1, None, 0)]}}, start="s")
    picture = plots.control(fountain, [[0.0, 1.0]])
    assert "No policy is optimal" in picture.headline[1]
    assert_in_view(picture)


def test_a_task_with_no_exact_values_shows_the_return_earned():
    gymnasium = pytest.importorskip("gymnasium", reason="the gymnasium extra is not installed")
    task = from_gymnasium(gymnasium.make("Blackjack-v1"))
    runs = mc.learn(task, mc.OnPolicy(), episodes=100, runs=3)
    picture = plots.control(task, runs)
    (ax,) = assert_in_view(picture).axes
    assert (heights(ax, "return while learning") == runs.returns.mean).all()
    assert f"earned {runs.mean_return} an episode" in picture.headline[0]
    assert plots.control(task, [runs, runs]).headline[2].startswith("A tie")
    with pytest.raises(TypeError, match=r"learned must be a result of mc\.learn"):
        plots.control(task, runs.greedy[0])


def test_one_cut_episode_is_counted_in_the_singular():
    with warnings.catch_warnings(action="ignore"):
        runs = mc.learn(WALK, mc.OnPolicy(), episodes=1, max_steps=1)
    assert plots.control(WALK, runs).headline[-1] == "1 episode was cut short."


def test_a_tasks_own_places_are_not_taken_for_a_map():
    task = TabularTask({"s": {"go": [(1, None, 1)]}}, start="s")
    task.places = ["Paris", "Rome"]
    assert len(assert_in_view(plots.control(task, [[1.0]])).axes) == 1


def test_a_picture_lets_go_of_the_tables_that_it_does_not_draw():
    def weight(value):
        entry = _weighed(value)
        return entry.small + sum(entry.large.values())

    learned = mc.learn(GAME, mc.OnPolicy(), episodes=300, runs=10)
    predicted = mc.learn(GAME, mc.FirstVisit(STICK), episodes=300, runs=10)
    for picture, table in [
        (plots.control(GAME, learned), learned.history.greedy),
        (plots.errors(predicted, GAME_TRUTH, state=0), predicted.history.v),
        (plots.error_rates(predicted, GAME_TRUTH), predicted.history.v),
    ]:
        assert weight([picture, GAME]) - weight([GAME]) < table.nbytes / 4


@pytest.mark.filterwarnings("ignore:.*cut short")
def test_a_policy_that_goes_in_circles_on_the_way_does_not_flatten_the_curves():
    room = Grid("S...\n.#H.\n...G")
    picture = plots.control(room, mc.learn(room, mc.OnPolicy(0.1), episodes=500, runs=10))
    low, high = picture.figure().axes[-1].get_ylim()
    values = picture.table().set_index("episodes")["value"]
    assert values.min() < 5 * low
    assert (low < values[500]).all()
    assert -5 < high < 100


def test_only_an_on_policy_learner_aims_at_the_best_soft_policy():
    def legend(*learners):
        runs = [mc.learn(RiskyGrid(), each, episodes=200, runs=2) for each in learners]
        figure = plots.control(RiskyGrid(), runs).figure()
        return {line.get_label(): line.get_color() for line in figure.axes[-1].lines}

    assert "best ε-soft" not in legend(mc.OffPolicy(0.5))
    both = legend(mc.OffPolicy(0.5), mc.OnPolicy(0.5))
    assert both["best 0.5-soft"] == both["on-policy, ε = 0.5"]


def test_a_policy_that_is_never_stored_is_pointed_out():
    class Forgetful(mc.SimpleLearner):
        def start(self, task, rng):
            self.policy, self.Q = task.uniform_policy(), np.zeros(task.allowed.shape)

        def update(self, episode):
            self.Q[episode[0][:2]] += 1

    picture = plots.control(RiskyGrid(), mc.learn(RiskyGrid(), Forgetful(), episodes=20))
    assert "The policy of “Forgetful” never changed." in picture.headline[-1]
    assert "best such one" not in " ".join(picture.headline)
