import inspect
import pickle
from dataclasses import dataclass, field

import numpy as np
import pytest

from rlcore.bandits import (
    UCB,
    Agent,
    EpsilonGreedy,
    GaussianBandit,
    GaussianThompson,
    GradientBandit,
    SimpleAgent,
    simulate,
)
from rlcore.contextual import LinUCB, PerContext, Supervised
from rlcore.labels import parameters


class Idle(SimpleAgent):
    def start(self, k, rng):
        self.learned = 0

    def choose(self):
        return 0

    def update(self, action, reward):
        self.learned += 1


class Plain(Idle):
    def __init__(self, tries=5, rate=1 / 3):
        self.pulls, self._rate = 10 * tries, rate


class Child(Plain):
    def __init__(self, patience, *more, **options):
        super().__init__(tries=2 * patience)


class Anything(Idle):
    def __init__(self, x):
        pass


@dataclass
class Decaying(Agent):
    epsilon: float = 0.5
    t: int = field(init=False, default=0)

    def start(self, setting):
        self.runs = setting.runs

    def choose(self):
        return np.zeros(self.runs, dtype=int)

    def update(self, actions, rewards):
        self.epsilon /= 2


@dataclass
class Forgetful(UCB):
    decay: float = 0.9


def played(agent):
    return simulate(GaussianBandit(), agent, steps=3, runs=2)


@pytest.mark.parametrize(
    ("agent", "label"),
    [
        (Idle(), "Idle"),
        (Plain(), "Plain, tries = 5, rate = 0.333333"),
        (Plain(np.int8(7), rate=2.0), "Plain, tries = 7, rate = 2"),
        (Child(3, mood="calm"), "Child, patience = 3, mood = calm"),
        (Decaying(), "Decaying, epsilon = 0.5"),
        (Forgetful(c=1), "Forgetful, c = 1, decay = 0.9"),
        (Anything(np.arange(3) / 2), "Anything, x = (0, 0.5, 1)"),
        (Anything(np.full((1000, 2), 0.5)), "Anything"),
        (Anything([[0.5, 0.5]] * 3), "Anything"),
        (Anything(np.sqrt), "Anything, x = sqrt"),
        (Anything(UCB()), "Anything, x = UCB, c = 2"),
        (Anything(n for n in "cannot be copied"), "Anything"),
        (Anything(object()), "Anything"),
    ],
)
def test_an_agent_is_labelled_by_its_parameters_before_and_after_it_learns(agent, label):
    assert agent.label == played(agent).label == pickle.loads(pickle.dumps(agent)).label == label


def test_parameters_are_the_constructors_arguments():
    assert parameters(Plain(rate=0.5)) == {"tries": 5, "rate": 0.5}
    assert list(inspect.signature(Plain).parameters) == ["tries", "rate"]
    agent = EpsilonGreedy()
    agent.epsilon = 0.3
    assert parameters(agent) == {"epsilon": 0.3, "initial": 0}


def test_our_own_labels():
    agents = EpsilonGreedy(0, initial=5), LinUCB(), Supervised(), PerContext(UCB())
    labels = ["greedy, Q₁ = 5", "LinUCB, c = 1", "supervised", "UCB, c = 2, per context"]
    assert [agent.label for agent in agents] == labels


@pytest.mark.parametrize("base", [Plain, Decaying, UCB])
def test_a_chosen_name_wins(base):
    class ByAttribute(base):
        def __init__(self):
            super().__init__()
            self.label, self.family = "mine", "ours"

    class ByClass(base):
        label, family = "mine", "ours"

    class ByProperty(base):
        label, family = property(lambda self: "mine"), property(lambda self: "ours")

    for kind in ByAttribute, ByClass, ByProperty:
        assert (played(kind()).label, played(kind()).family) == ("mine", "ours")


def test_a_label_follows_an_attribute_that_is_set_later():
    class Renamed(Idle):
        def __init__(self, epsilon=0.1):
            self.eps = epsilon

    agent = Renamed()
    agent.eps = 0.3
    assert played(agent).label == "Renamed, epsilon = 0.3"


def test_a_subclass_that_changes_a_parameter_is_labelled_by_its_first_value():
    class Halving(EpsilonGreedy):
        def choose(self):
            self.epsilon /= 2
            return super().choose()

    assert played(Halving(0.5)).label == "Halving, epsilon = 0.5, initial = 0"


@pytest.mark.parametrize(
    ("agent", "label"),
    [
        (EpsilonGreedy(0.1, 0.5), "ε = 0.1, α = 0.5"),
        (LinUCB(ridge=10), "LinUCB, c = 1, λ = 10"),
        (GradientBandit(baseline=False), "gradient, α = 0.1, no baseline"),
        (GaussianThompson(noise=None), "Thompson, N(0, 1²), σ learned"),
        (GaussianThompson(1, 2, 3), "Thompson, N(1, 2²), σ = 3"),
        (PerContext(Anything("{a}")), "Anything, x = {a}, per context"),
    ],
)
def test_our_labels_name_every_parameter_that_was_changed(agent, label):
    assert agent.label == label
