import random

import numpy as np
import pytest

from rlcore.bandits import SimpleAgent
from rlcore.exercises import check, hint, solution
from rlcore.exercises.checker import EXERCISES
from tests.support import LESSONS, definitions

MISTAKES = [(name, text) for name, exercise in EXERCISES.items() for text in exercise.mistakes]


@pytest.fixture
def verdict(capsys):
    def judge(name, answer):
        def renamed(*arguments):
            return answer(*arguments)

        renamed.__name__ = name
        check(type(name, (answer,), {}) if isinstance(answer, type) else renamed)
        return capsys.readouterr().out

    return judge


@pytest.fixture(scope="module")
def notebook_names():
    return {
        name: (value, namespace)
        for namespace in map(definitions, range(1, len(LESSONS) + 1))
        for name, value in namespace.items()
        if name in EXERCISES
    }


@pytest.mark.parametrize("name", EXERCISES)
def test_the_printed_solution_passes_when_pasted_into_its_lesson(name, notebook_names, capsys):
    solution(name)
    namespace = dict(notebook_names[name][1])
    exec(capsys.readouterr().out, namespace)
    check(namespace[name])
    assert f"{name}: correct" in capsys.readouterr().out


@pytest.mark.parametrize("name", EXERCISES)
def test_the_lessons_blank_is_not_attempted_and_has_a_hint(name, notebook_names, capsys):
    check(notebook_names[name][0])
    assert "not attempted yet" in capsys.readouterr().out
    hint(notebook_names[name][0])
    assert len(capsys.readouterr().out) > 40


@pytest.mark.parametrize(("name", "diagnosis"), MISTAKES)
def test_each_known_mistake_gets_its_own_message(name, diagnosis, verdict):
    said = verdict(name, EXERCISES[name].mistakes[diagnosis])
    assert f"likely mistake: {diagnosis}" in said
    assert all(part in said for part in ("not right yet", "input:", "expected:"))
    assert "returned:" in said or "raised:" in said


def test_any_way_of_drawing_random_numbers_is_accepted(verdict):
    own = random.Random(0)

    def by_shuffling(Q, epsilon, rng):
        arms = own.sample(range(len(Q)), len(Q))
        return arms[0] if own.random() < epsilon else max(arms, key=lambda arm: Q[arm])

    assert "correct" in verdict("epsilon_greedy", by_shuffling)


def test_a_mistake_is_known_by_its_behaviour(verdict):
    def first_of_ties(Q, epsilon, rng):
        return list(Q).index(max(Q)) if rng.uniform() > epsilon else rng.choice(len(Q))

    assert "ties always go to the first arm" in verdict("epsilon_greedy", first_of_ties)


def test_an_answer_may_change_its_input_and_return_a_list(verdict):
    def in_place(H, action, reward, baseline, alpha):
        H -= alpha * (reward - baseline) * np.exp(H) / np.exp(H).sum()
        H[action] += alpha * (reward - baseline)
        return list(H)

    assert "correct" in verdict("gradient_update", in_place)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda *_: None, "no return statement"),
        (lambda *_: 1 / 0, "raised:   ZeroDivisionError"),
        (lambda *_: "three", "returned: 'three'"),
        (lambda *_: float("nan"), "returned: nan"),
        (lambda *_: [1, [2]], "returned: [1, [2]]"),
    ],
)
def test_odd_answers_are_reported(answer, message, verdict):
    assert message in verdict("incremental_mean", answer)


def test_an_agent_must_beat_epsilon_greedy(verdict):
    class Stubborn(SimpleAgent):
        def start(self, k, rng):
            self.arm = 0

        def choose(self):
            return self.arm

        def update(self, action, reward):
            pass

    assert "its choices ignore the rewards" in verdict("MyAgent", Stubborn)


def test_an_unknown_exercise_lists_the_known_ones():
    with pytest.raises(ValueError, match="one of 'incremental_mean'"):
        check(len)
