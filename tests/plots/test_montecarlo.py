"""The pictures of prediction and control draw their data, whoever learned it."""

import gc
import inspect
import weakref

import numpy as np
import pandas as pd
import pytest

from rlcore import exact, plots
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.plots.drawing import marks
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
                shares = (each.get_transform() + ax.transAxes.inverted()).transform(points)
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
        "illness": {"task": WARD},
        "update": {"episodes": mc.sample(WARD, COIN, episodes=3), "truth": WARD_TRUTH, "step": 4},
        "walk": {"task": WALK, "episode": WALK.episode(FAIR, 0)},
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
    assert ours - {"grid", "cliff"} == set(CALLS)  # These two have files of their own.


@pytest.mark.parametrize("name", CALLS)
def test_a_wrong_argument_is_named(name):
    function = getattr(plots, name)
    wrongs = [None, "text", object(), -3.5e20, [], {}, {"a": "b"}, [[1, 2], [3]], np.ones((7, 7))]
    for argument, parameter in inspect.signature(function).parameters.items():
        for wrong in (*wrongs, Blackjack, Estimate(1, 1)):
            if wrong is not parameter.default and (argument, repr(wrong)) != ("mark", "[]"):
                with pytest.raises((TypeError, ValueError), match=rf"\b{argument}\b.* must "):
                    function(**CALLS[name] | {argument: wrong})


@pytest.mark.parametrize("name", CALLS)
def test_a_picture_has_a_table_and_draws_alike_each_time(name):
    picture = getattr(plots, name)(**CALLS[name])
    table, first = picture.table(), assert_in_view(picture)
    assert len(table) > 0
    assert table.columns.is_unique
    (sentence,) = picture.headline
    assert sentence.endswith(".")
    assert ". " not in sentence
    assert bytes(first.canvas.buffer_rgba()) == bytes(picture.figure().canvas.buffer_rgba())


KEYED = {
    "values": plots.values,
    "errors": lambda result, truth: plots.errors(result, truth, state=0),
    "error_rates": plots.error_rates,
    "fit": plots.fit,
}


@pytest.mark.parametrize("name", KEYED)
def test_a_key_of_another_task_discount_or_policy_is_refused(name):
    def loop(stay):
        moves = {"go": [(stay, "s", 1.0), (1 - stay, None, 1.0)], "stop": [(1, None, 0)]}
        return TabularTask({"s": moves}, start="s")

    task, go, picture = loop(0.9), [[1, 0]], KEYED[name]
    for result in (
        mc.predict(task, go, episodes=5, discount=0.5),
        mc.repeat(task, go, episodes=5, repetitions=2, discount=0.5),
        mc.gradient(task, go, [[1]], alpha=0.01, episodes=5, discount=0.5),
        mc.learn(task, mc.FirstVisit(go), episodes=5, discount=0.5),
    ):
        assert len(picture(result, exact.evaluate(loop(0.9), go, discount=0.5)).table())
        with pytest.raises(ValueError, match=r"must be learned at the discount .* 1, not 0.5"):
            picture(result, exact.evaluate(task, go))
        with pytest.raises(ValueError, match="must come from the picture's task"):
            picture(result, exact.evaluate(loop(0.8), go, discount=0.5))
        with pytest.raises(ValueError, match="must estimate the policy of the exact values"):
            picture(result, exact.evaluate(task, [[0.5, 0.5]], discount=0.5))


def test_the_other_pictures_refuse_what_does_not_match_too():
    discounted = mc.predict(GAME, STICK, episodes=5, discount=0.5)
    for picture in plots.surfaces, plots.action_values, lambda a, b: plots.strategy(b, a):
        with pytest.raises(ValueError, match="must be learned at the discount"):
            picture(discounted, GAME_TRUTH)
    learned, slippery = mc.on_policy(Grid("SG"), episodes=5), Grid("SG", slip=0.1)
    for call in (
        lambda: plots.control(slippery, learned),
        lambda: plots.grid(slippery, values=learned),
        lambda: plots.grid(slippery, policy=exact.solve(learned.task)),
        lambda: plots.visit_counts(learned, GAME_TRUTH),
    ):
        with pytest.raises(ValueError, match="must come from the picture's task"):
            call()
    with pytest.raises(TypeError, match="truth must be the exact values of Blackjack"):
        plots.surfaces(np.zeros(200), WARD_TRUTH)


def test_control_scores_a_result_at_its_own_discount():
    for learned in (
        mc.on_policy(WARD, episodes=20_000, discount=0.5),
        mc.learn(WARD, mc.OnPolicy(), episodes=20_000, discount=0.5),
    ):
        assert "is worth 4.993, which is optimal." in plots.control(WARD, learned).headline[0]
    with pytest.raises(ValueError, match="learned must be at one discount"):
        plots.control(WARD, [learned, mc.on_policy(WARD, episodes=5)])
    policy = exact.solve(WARD).policy
    assert "is worth 6.412, which is optimal." in plots.control(WARD, policy).headline[0]
    assert "“best” is worth 6.412" in repr(plots.control(WARD, {"coin": COIN, "best": policy}))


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
    assert (
        plots.tree(once, once.episode([[1]]))
        .headline[0]
        .startswith("The tree has 1 possible episode,")
    )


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
    assert picture.table()["estimate sem"][1] == pytest.approx(Estimate.of(runs.v[:, 1]).sem)
    assert f"the estimate of the start is {runs.mean_return}," in picture.headline[0]
    (ax,) = assert_in_view(plots.values(50 * WARD_TRUTH.q, WARD_TRUTH)).axes
    assert (heights(ax, "Q(s, gentle)") == 50 * WARD_TRUTH.q[:, 0]).all()
    unknown = plots.values(np.full(6, np.nan), WARD_TRUTH)
    assert unknown.summary.loc["V"].tolist() == ["unknown", "0 of 6"]
    assert len(assert_in_view(unknown).axes[0].texts) == 6


def test_errors_are_the_mean_and_the_root_mean_square():
    v = np.array([[[8.0], [16.0], [np.nan]], [[9.0], [11.0], [10.0]]])
    picture = plots.errors({"mine": v}, LOOP_TRUTH, state=0, first_guess=3)
    left, right = assert_in_view(picture).axes
    assert heights(left, "mine") == pytest.approx([9, 10])
    assert heights(right, "mine") == pytest.approx(np.sqrt([(4 + 36 + 49) / 3, 2 / 3]))
    assert heights(left, "exact value") == pytest.approx(10)
    assert picture.table()["estimate sem"][1] == pytest.approx(3**-0.5)
    squares = np.array([1, 1, 0])
    sem = Estimate.of(squares).sem / (2 * np.sqrt(squares.mean()))  # d√m = dm / 2√m
    assert picture.table()["error sem"][1] == pytest.approx(sem)
    assert (
        "the mean estimate of “mine” is 10 ± 1, and the exact value is 10." in picture.headline[0]
    )
    apart = plots.errors({"mine": v}, LOOP_TRUTH, state=0, first_guess=3, each_run=True)
    drawn = [list(each.get_ydata()) for each in apart.figure().axes[0].lines[:3]]
    assert drawn == [[8, 9], [16, 11], [3, 10]]
    assert apart.table()["estimate"].tolist() == [8, 9, 16, 11, 3, 10]


@pytest.mark.parametrize("repeated", [True, False])
def test_one_episode_has_bars_and_each_rule_keeps_its_colour(repeated):
    def axes(*rules):
        learners = {"first": mc.FirstVisit([[1]]), "every": mc.EveryVisit([[1]])}
        runs = [mc.learn(LOOP, learners[rule], episodes=1, runs=200) for rule in rules]
        if repeated:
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


def test_errors_name_a_biased_rival_or_else_the_one_with_the_smallest_error():
    noise = np.array([-1.0, 1.0] * 50)[None, :, None]
    rivals = {"noisy": 10 + 3 * noise, "precise": 10 + noise}
    assert (
        "“precise” has the smallest error" in plots.errors(rivals, LOOP_TRUTH, state=0).headline[0]
    )
    biased = plots.errors(rivals | {"low": 9 + noise}, LOOP_TRUTH, state=0)
    assert "the mean estimate of “low” is 9.0 ± 0.2" in biased.headline[0]


def test_the_episodes_axis_has_whole_ticks_that_follow_it_when_it_is_widened():
    runs = mc.learn(LOOP, mc.FirstVisit([[1]]), episodes=3, runs=5)
    for ax in plots.errors(runs, LOOP_TRUTH, state=0).figure().axes:
        assert list(ax.get_xticks()) == [1, 2, 3]
        ax.set_xbound(1, 100)  # as a pin does
        assert list(ax.get_xticks()) == [1, 3, 10, 30, 100]


def test_the_lead_in_error_is_the_difference_of_the_errors_in_the_summary():
    sizes = np.array([1.0, 7.0] * 200)[None, :, None]  # Their root mean square is 5.
    rivals = {"good": WARD_TRUTH.v + sizes, "poor": WARD_TRUTH.v + 3 * sizes}
    picture = plots.error_rates(rivals, WARD_TRUTH)
    assert [error.mean for error in picture.summary.iloc[:, 0]] == pytest.approx([5, 15])
    assert picture.headline[0].startswith("“good” is best")
    assert "by 10.0 ± 0.5" in picture.headline[0]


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
    history = [WALK_TRUTH.msve(v) ** 0.5 for v in learned.history.v[:, 0]]
    assert right.lines[0].get_ydata() == pytest.approx(history)
    assert heights(right, "best for these features") == pytest.approx(5)
    plain = plots.fit(WALK_TRUTH.v - 3, WALK_TRUTH)
    assert "√MSVE is 3.000." in plain.headline[0]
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
    assert picture.summary.loc["off", "√MSVE"] == "2.00"


def test_control_draws_the_mean_and_band_of_exact_values_at_the_runs_discount():
    runs = mc.learn(CLIFF, mc.OnPolicy(0.3), episodes=40, runs=10, discount=0.9)
    picture = plots.control(CLIFF, runs)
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
    assert lanes.get_title().startswith("first run")
    assert picture.table()["episodes"].min() == 0

    apart = plots.control(CLIFF, runs, each_run=True).figure().axes[1].lines
    finals = [each.get_ydata()[-1] for each in apart if each.get_label() == "greedy policy"]
    assert finals == pytest.approx(exact.start_values(CLIFF, runs.greedy, discount=0.9))


@pytest.mark.parametrize(
    ("action", "lanes", "worth"), [(0, [0, -1], -10), (1, [0] * 6, 0), (2, [0, 1, 1, 1, 1, 1], -5)]
)
def test_control_draws_the_route_of_a_students_runs_a_policy_or_q(action, lanes, worth):
    runs = mc.learn(CLIFF, Fixed(action), episodes=3, runs=2)
    for learned in runs, runs.greedy[0], runs.q[0] - 7:
        left, right = assert_in_view(plots.control(CLIFF, {"mine": learned})).axes
        assert heights(left, "learned route").tolist() == lanes
        assert heights(right, "greedy policy") == pytest.approx(worth)
    assert plots.control(CLIFF, runs).summary["runs with the route shown"].item() == "2 of 2"


def test_the_map_of_control_has_a_key_for_the_ends_that_it_shows():
    for text, keys in ("S.G", {"goal"}), ("HSG", {"goal", "hole"}):
        task = Grid(text)
        figure = plots.control(task, task.uniform_policy()).figure()
        assert {each.get_text() for each in figure.legends[0].texts} & {"goal", "hole"} == keys


def test_rivals_are_named_by_their_learners_and_the_leader_is_told():
    runs = [mc.learn(CLIFF, Fixed(action), episodes=3, runs=3) for action in (0, 1, 2)]
    picture = plots.control(CLIFF, runs)
    assert picture.headline[0].startswith("“Fixed, action = 1” is best")
    assert "“Fixed, action = 2” by 5 in every run" in picture.headline[0]
    worth = ["−10 in every run", "0 in every run", "−5 in every run"]
    assert picture.summary["greedy policy"].tolist() == worth
    ax = assert_in_view(picture).axes[1]
    assert len({line(ax, one.learner.label).get_color() for one in runs}) == 3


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
    assert "policy of “quick” is worth −2 in every run, which is optimal." in race.headline[0]
    stuck.history.greedy[:, 0] = quick.history.greedy[:, 0]
    assert plots.control(corridor, stuck).headline[0].endswith("an episode in 1 of 2 runs.")
    told = plots.control(corridor, stuck).summary["greedy policy"].item()
    assert told == "may never end an episode in 1 of 2 runs"

    fountain = TabularTask({"s": {"stay": [(1, "s", 1)], "go": [(1, None, 0)]}}, start="s")
    picture = plots.control(fountain, [[0.0, 1.0]])
    assert "no policy is optimal" in picture.headline[0]
    assert_in_view(picture)


def test_a_task_with_no_exact_values_shows_the_return_earned():
    gymnasium = pytest.importorskip("gymnasium", reason="the gymnasium extra is not installed")
    task = from_gymnasium(gymnasium.make("Blackjack-v1"))
    runs = mc.learn(task, mc.OnPolicy(), episodes=100, runs=3)
    picture = plots.control(task, runs)
    (ax,) = assert_in_view(picture).axes
    assert (heights(ax, runs.label) == runs.returns.mean).all()
    assert f"earned {runs.mean_return} an episode" in picture.headline[0]
    assert "equally well" in plots.control(task, [runs, runs]).headline[0]
    with pytest.raises(ValueError, match="learned must be results of mc,"):
        plots.control(task, runs.greedy[0])


def test_a_tasks_own_places_are_not_taken_for_a_map():
    task = TabularTask({"s": {"go": [(1, None, 1)]}}, start="s")
    task.places = ["Paris", "Rome"]
    assert len(assert_in_view(plots.control(task, [[1.0]])).axes) == 1


@pytest.mark.parametrize(
    ("learner", "picture_of"),
    [
        (mc.OnPolicy(), lambda runs: plots.control(GAME, runs)),
        (mc.FirstVisit(STICK), lambda runs: plots.errors(runs, GAME_TRUTH, state=0)),
        (mc.FirstVisit(STICK), lambda runs: plots.error_rates(runs, GAME_TRUTH)),
    ],
)
def test_a_picture_does_not_keep_the_result_in_memory(learner, picture_of):
    runs = mc.learn(GAME, learner, episodes=30, runs=2)
    tables = [weakref.ref(table) for table in (runs.history.v, runs.history.greedy)]
    picture = picture_of(runs)
    del runs
    gc.collect()
    assert all(table() is None for table in tables)
    assert len(picture.table())


def share_of_height(ax, low, high):
    ends = (ax.transData + ax.transAxes.inverted()).transform([(1, low), (1, high)])
    return ends[1, 1] - ends[0, 1]


@pytest.mark.parametrize("ruined", [1, 10])
@pytest.mark.parametrize("each_run", [False, True])
def test_runs_worth_minus_100_000_leave_the_others_readable(each_run, ruined):
    options = {"ruin": [(1, None, -1e5)], "poor": [(1, None, -5)], "good": [(1, None, -4)]}
    task = TabularTask({"s": options}, start="s")
    poor, good = (mc.learn(task, Fixed(action), episodes=30, runs=10) for action in (1, 2))
    for runs in poor, good:
        runs.history.policy[:] = runs.history.greedy
    poor.history.greedy[:, :ruined] = poor.history.policy[:, :ruined] = [1, 0, 0]
    ax = assert_in_view(plots.control(task, [poor, good], each_run=each_run)).axes[-1]
    assert share_of_height(ax, -5, -4) > 0.25


@pytest.mark.parametrize("each_run", [False, True])
def test_one_estimate_of_minus_100_000_leaves_the_others_readable(each_run):
    v = 10 + np.random.default_rng(0).normal(size=(5, 10, 1))
    wild = v.copy()
    wild[:, 0] = -1e5
    ax = assert_in_view(plots.errors([v, wild], LOOP_TRUTH, state=0, each_run=each_run)).axes[0]
    assert share_of_height(ax, 0, 10) > 0.15
    (ax,) = assert_in_view(plots.error_rates([v, wild], LOOP_TRUTH, each_run=each_run)).axes
    assert share_of_height(ax, 1, 10) > 0.1


def test_only_an_on_policy_learner_aims_at_the_best_soft_policy():
    def legend(*learners):
        runs = [mc.learn(RiskyGrid(), each, episodes=200, runs=2) for each in learners]
        figure = plots.control(RiskyGrid(), runs).figure()
        return {line.get_label(): line.get_color() for line in figure.axes[-1].lines}

    assert "best ε-soft" not in legend(mc.OffPolicy(0.5))
    both = legend(mc.OffPolicy(0.5), mc.OnPolicy(0.5))
    assert both["best ε-soft"] == both["on-policy, ε = 0.5"]


def test_a_policy_that_is_not_greedy_for_its_q_has_no_best_soft_policy():
    picture = plots.control(CLIFF, mc.learn(CLIFF, Fixed(), episodes=20))
    assert "policy followed" in picture.summary
    assert "best ε-soft policy" not in picture.summary


def test_a_result_that_recorded_only_some_states_is_drawn_only_for_those():
    runs = mc.repeat(WARD, COIN, episodes=50, repetitions=4, states=[1])
    drawn = plots.errors(runs, WARD_TRUTH, state=1).table()["estimate"]
    assert drawn.iloc[-1] == pytest.approx(runs.of(1)[-1].mean())
    with pytest.raises(ValueError, match="state must be"):
        plots.errors(runs, WARD_TRUTH, state=0)
    with pytest.raises(ValueError, match="runs must record all 6 states"):
        plots.error_rates(runs, WARD_TRUTH)
