"""What `@race` runs and draws. The engine has its own tests: here a lab is only its function."""

import inspect

import numpy as np
import pytest

from rlcore import exact, plots
from rlcore import montecarlo as mc
from rlcore.bandits import UCB, GaussianBandit
from rlcore.labs import Slider, race, races
from rlcore.tasks import RiskyGrid, Treatment
from tests.plots.test_montecarlo import Fixed, LastReturn

CLIFF, WARD = RiskyGrid(), Treatment()


@pytest.fixture
def bare(monkeypatch):
    def lab(presets, **controls):
        def decorate(experiment):
            parameters = inspect.signature(experiment).parameters
            assert set(controls) <= set(parameters)
            opening = {name: parameter.default for name, parameter in parameters.items()}
            return lambda **moved: experiment(**opening | moved)

        return decorate

    monkeypatch.setattr(races, "lab", lab)


def test_a_real_lab_races_learners():
    @race(CLIFF, episodes=30, epsilon=(0.0, 0.5))
    def learners(epsilon=0.1):
        return [mc.OnPolicy(epsilon), Fixed(1)]

    assert list(learners.controls) == ["epsilon"]
    assert learners.picture.summary.index[0] == "on-policy, ε = 0.1"
    learners.close()


def test_a_race_is_the_picture_of_its_runs(bare):
    @race(CLIFF, episodes=50, runs=4, discount=0.9, seed=3, each_run=True, epsilon=(0.0, 0.5))
    def learners(epsilon=0.1):
        return {"ours": mc.OnPolicy(epsilon), "mine": Fixed(1)}

    sizes = {"episodes": 50, "runs": 4, "discount": 0.9, "seed": 3}
    field = {"ours": mc.OnPolicy(0.4), "mine": Fixed(1)}
    runs = {name: mc.learn(CLIFF, learner, **sizes) for name, learner in field.items()}
    expected = plots.control(CLIFF, runs, each_run=True)
    assert learners(epsilon=0.4).table().equals(expected.table())
    assert not learners(epsilon=0.4, seed=4).table().equals(expected.table())


def test_the_function_may_return_the_task(bare):
    @race(episodes=5, columns=(1, 9))
    def learners(columns=2):
        return RiskyGrid(columns), [Fixed(2)]

    assert "is worth −7 in every run" in learners(columns=7).headline[0]


def test_a_simple_learner_gets_fewer_episodes_by_default(bare):
    for learner, episodes in (mc.OnPolicy(), 20_000), (Fixed(), 2000):
        picture = race(WARD, runs=1)(lambda learner=learner: [learner])()
        assert picture.table()["episodes"].max() == episodes


def test_controls_called_episodes_and_discount_steer_the_run(bare):
    @race(CLIFF, episodes=Slider(1, 100, log=True), discount=(0.0, 1.0))
    def taken(episodes=7, discount=0.5):
        return [Fixed(2)]

    @race(CLIFF, episodes=[7, 20], discount=(0.0, 0.5))
    def not_taken():
        return [Fixed(2)]

    for learners in taken, not_taken:
        assert "After 7 episodes, the greedy policy is worth −1.938" in learners().headline[0]
        moved = learners(episodes=20, discount=0.0)
        assert "After 20 episodes, the greedy policy is worth −1 in" in moved.headline[0]


def test_a_bandit_race_keeps_its_own_controls_of_those_names(bare):
    @race(GaussianBandit(), steps=5, runs=3, episodes=[1, 2], discount=(0.0, 1.0))
    def agents(episodes=1, discount=0.5):
        return {f"{episodes} and {discount}": UCB()}

    assert set(agents(episodes=2).table()["agent"]) == {"2 and 0.5"}


def test_predictors_are_scored_against_their_policys_exact_values(bare):
    coin = WARD.uniform_policy()
    picture = race(WARD, episodes=200, discount=0.9)(lambda: [LastReturn(), mc.FirstVisit(coin)])()
    runs = mc.learn(WARD, mc.FirstVisit(coin), episodes=200, runs=10, discount=0.9)
    squares = (runs.v - exact.evaluate(WARD, coin, discount=0.9).v) ** 2
    error = np.nanmean(squares, axis=1).mean() ** 0.5
    assert picture.table()["error"].iloc[-1] == pytest.approx(error)
    assert picture.headline[0].startswith("“first-visit” ")


@pytest.mark.parametrize(
    ("arena", "options", "returned", "message"),
    [
        (CLIFF, {}, [UCB()], "on a task, each rival .* must be a learner such as"),
        (GaussianBandit(), {}, [mc.OnPolicy()], "on a bandit problem, each agent .* must be"),
        (CLIFF, {}, [mc.OnPolicy], r"write OnPolicy\(\), with brackets"),
        (CLIFF, {}, mc.OnPolicy(), "must return a list of learners"),
        (None, {}, [mc.OnPolicy()], "or a task and a list of learners"),
        ("cliff", {}, [], "problem must be a bandit problem .* or a task"),
        (CLIFF, {"steps": 10}, [], "steps must be left out"),
        (None, {"show": "regret"}, (CLIFF, [Fixed()]), "show must be left out"),
        (GaussianBandit(), {"episodes": 10}, [], "episodes must be a parameter of"),
        (CLIFF, {"episodes": 0}, [], "episodes must be a whole number"),
        (CLIFF, {"discount": 2}, [], r"discount must be a number in \[0, 1\]"),
        (CLIFF, {"episodes": 2}, [Fixed(), LastReturn()], "must all predict or all control"),
        (WARD, {"episodes": 2}, [LastReturn(), mc.FirstVisit([[1, 0]] * 6)], "of one policy"),
    ],
)
def test_a_race_that_cannot_be_run_says_why(bare, arena, options, returned, message):
    with pytest.raises((TypeError, ValueError), match=message):
        race(arena, **options)(lambda: returned)()
