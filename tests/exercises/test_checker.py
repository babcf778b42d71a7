import inspect
import re
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from rlcore.bandits import SimpleAgent
from rlcore.exercises import Exercise, check, hint, solution
from rlcore.exercises.mistakes import changed
from tests.exercises import right_answers, students
from tests.exercises.right_answers import EXERCISES
from tests.support import LESSONS, definitions

SLOW = {"epsilon_greedy", "thompson_step", "MyAgent", "NormalThompson", "LinearPolicy"}
WHOLE = {"Elimination", "NormalThompson", "LinearPolicy", "Neighbours", "ActionValues", "MyControl"}


@pytest.fixture
def verdict(capsys):
    def judge(name, answer):
        def renamed(*arguments):
            return answer(*arguments)

        renamed.__name__ = name
        check(type(name, (answer,), {}) if isinstance(answer, type) else renamed)
        return re.sub(": +", ": ", capsys.readouterr().out)

    return judge


@pytest.fixture(scope="module")
def notebook_names():
    return {
        name: (value, namespace)
        for namespace in map(definitions, range(1, len(LESSONS) + 1))
        for name, value in namespace.items()
        if name in EXERCISES
    }


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.full] * (name in SLOW)) for name in EXERCISES]
)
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


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda *_: None, "Add a return statement"),
        (lambda *_: 1 / 0, "error: ZeroDivisionError"),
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

    assert "hardly does better than random choices" in verdict("MyAgent", Stubborn)


def test_an_unknown_exercise_lists_the_known_ones():
    with pytest.raises(ValueError, match="one of 'incremental_mean'"):
        check(len)


@pytest.mark.parametrize(
    ("name", "way", "seed"),
    [
        pytest.param(name, way, seed, marks=[pytest.mark.full] * (name in SLOW or way + seed > 0))
        for name in EXERCISES
        for way in range(3)
        for seed in range(3 if name in right_answers.RANDOM else 1)
    ],
)
def test_right_answers_of_other_kinds_pass(name, way, seed, verdict):
    right_answers.own.seed(seed)
    assert f"{name}: correct" in verdict(name, right_answers.RIGHT[name][way])


@pytest.fixture
def cell(tmp_path, capsys):
    """Checks the last thing that this source defines."""

    def run(source):
        (path := tmp_path / "cell.py").write_text(source, encoding="utf-8")
        namespace = {"__name__": "__main__"}
        exec("import math, numpy as np; from rlcore import exact", namespace)
        exec("from rlcore.bandits import *; from rlcore.tasks import *", namespace)
        exec("from rlcore import montecarlo as mc", namespace)
        namespace["Floats"] = namespace["TaskInfo"] = namespace["Episode"] = None
        exec(compile(source, path, "exec"), namespace)
        check([*namespace.values()][-1])
        return re.sub(": +", ": ", capsys.readouterr().out)

    return run


def edited(name, *changes):
    source = inspect.getsource(getattr(students, name, EXERCISES[name].solution))
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


SEARCH = """
def search(values):
    best, where = 0, 0
    for a, value in enumerate(values):
        if value > best:
            best, where = value, a
    return where
"""
SEEN_ONCE = """
def first_visit(episodes):
    seen = {}
    for episode in episodes:
        for t, (S, _) in enumerate(episode):
            if S not in seen:
                seen[S] = sum(R for _, R in episode[t:])
    return seen
"""
NOT_RESET = """
def first_visit(episodes):
    found, G = {}, 0
    for episode in episodes:
        first = {}
        for S, R in episode[::-1]:
            G += R
            first[S] = G
        for S in first:
            found[S] = found.get(S, []) + [first[S]]
    return {S: np.mean(found[S]) for S in found}
"""
EVERY_VISIT = """
def first_visit(episodes):
    found = {}
    for episode in episodes:
        for t, (S, _) in enumerate(episode):
            found[S] = found.get(S, []) + [sum(R for _, R in episode[t:])]
    return {S: np.mean(found[S]) for S in found}
"""
LOW_ACES = """
def dealer_total(cards, deck):
    total, soft = hand_value(cards)
    while total < 17:
        total += deck.pop(0)
        if total > 21 and soft:
            total, soft = total - 10, False
    return total
"""
NORMAL = """
def thompson_step(S, F, rng):
    mean = (S + 1) / (S + F + 2)
    return np.argmax(rng.normal(mean, np.sqrt(mean * (1 - mean) / (S + F + 3))))
"""
AGENT = """
class MyAgent(SimpleAgent):
    def start(self, k, rng):
        self.Q, self.rng = [0.0] * k, rng
    def choose(self):
        return self.Q.index(max(self.Q))
    def update(self, action, reward):
        self.Q[action] += 0.1 * (reward - self.Q[action])
"""
WRONG = [
    (edited("ucb_score", "/ n)", "/ (n + 1e-5))"), "add a number to n"),
    ("def ucb_score(q, n, t, c): return q + c * np.sqrt(np.log(t) / (n + 1e-5))", "a number to n"),
    (edited("ucb_score", "np.log(t)", "np.log(t) * 2"), "You use 2 ln t"),
    (edited("ucb_score", "np.log(t)", "math.log(1 + t)"), "You use ln(t + 1)"),
    (edited("ucb_score", "np.log(t)", "np.log(t + 2)"), None),
    ("def ucb_score(q, n, t, c): return q + c * np.sqrt(np.log(t) / n)", "even when it is 0"),
    (NOT_RESET, "Set G = 0 at the start of each episode"),
    (EVERY_VISIT, "count only the first visit"),
    (edited("learn_per_context", "(R - Q[x, A]) / N[x, A]", "(R - Q[x, A]) / 10"), "is constant"),
    ("def epsilon_greedy(Q, epsilon, rng): return Q.max()", "an arm, an int from 0 to 1"),
    (edited("thompson_step", "int(np.argmax", "(np.max"), "an arm, an int from 0 to 1"),
    (LOW_ACES, None),
    pytest.param(NORMAL, None, marks=pytest.mark.full),
    (edited("dealer_total", "< 17", "< 15"), "stops too early"),
    (edited("dealer_total", "< 17", "< 14"), None),
    (SEARCH + edited("greedy_policy", "q.argmax(axis=1)", "[*map(search, q)]"), "starts from 0"),
    (SEARCH + edited("soft_probabilities", "q.argmax()", "search(q)"), "starts from 0"),
    (edited("soft_probabilities", "q.argmax()", "q == q.max()"), "If actions are tied"),
    ("def greedy_policy(q): return [row == row.max() for row in q]", "Each tied action"),
    (edited("learn_per_context", "/ N", "// N"), None),
    (edited("returns", "backwards[::-1]", "backwards.reverse()"), "such as .reverse()"),
    (edited("returns", "backwards[::-1]", "set(backwards)"), "of type set"),
    (
        "def ucb_score(q, n, t, c): return q + c * (math.log(t) / n) ** 0.5",
        "divide by n even when it is 0",
    ),
    (edited("ucb_score", "c * ", ""), "left out c"),
    (edited("first_visit", " / len(found)", ""), "add up the returns"),
    (SEEN_ONCE, "only in its first episode"),
    ("def epsilon_greedy(Q, e, rng): return int(np.argmax(Q))", "break ties at random"),
    (edited("p_best", "    draws =", "    samples = 1000; draws ="), None),
    (AGENT, "Explore more"),
    (AGENT.replace("[action] +=", "[action + 10] +="), "line 8, in update: self.Q[action + 10]"),
    (AGENT + "    def __init__(self, c): self.c = c", "a default"),
    pytest.param(
        AGENT.replace(
            "return", "return int(self.rng.random() * 10) if self.rng.random() < 0.4 else"
        ),
        "Explore less",
        marks=pytest.mark.full,
    ),
    ("def incremental_mean(q, r, n): raise SystemExit", "error: SystemExit"),
    ("def my_strategy(total, dealer, ace): return [][total]", "line 1, in my_strategy"),
]


@pytest.mark.parametrize(("source", "message"), WRONG, ids=range(len(WRONG)))
def test_a_wrong_answer_gets_a_true_diagnosis_or_none(source, message, cell):
    said = cell(source)
    assert "not right yet" in said
    assert message in said if message else "likely mistake" not in said


WIDTH, DRAW = "self.c * np.sqrt(np.log(self.N.sum()) / self.N[action])", "np.sqrt(variance)"
BASELINE = "        self.baseline += (reward - self.baseline) / self.t\n"
START_WAITING = "self.alive = list(range(k)); self.waiting.extend(self.alive)"
FIRST, GREEDY = "first[S, A] = G ", "+= 1 - self.epsilon"
# An exercise, the diagnosis or else None, and the changes to its solution. The first of each
# exercise is tried by default.
SLIPS = {
    "Elimination": [
        ("compare a bound with a Q", "self.Q[a] + width", "self.Q[a]"),
        ("never drop an arm", "+ width >= highest_lower", "> -np.inf"),
        ("pulls of one arm", "self.N.sum()", "self.N[action]"),
        ("t is too large by 1", "self.N.sum()", "self.N.sum() + 1"),
        ("left out c", "self.c * ", ""),
        ("left out the square root", "np.sqrt", ""),
        ("add up the rewards", "+= (reward - self.Q[action]) / self.N[action]", "+= reward"),
        ("can become alive again", "for a in self.alive if", "for a in range(len(self.Q)) if"),
        (None, WIDTH, f"0.98 * {WIDTH}"),
        ("an int from 0 to", "return self.waiting[0]", "return self.waiting"),
        ("in choose: return self.waiting[1]", "waiting[0]", "waiting[1]"),
        ("a subclass of SimpleAgent", "(SimpleAgent)", ""),
    ],
    "NormalThompson": [
        ("draw with the variance", DRAW, "variance"),
        ("draw with the precision", DRAW, "1 / variance"),
        ("draw with the noise", DRAW, "self.sigma"),
        ("draw a reward", DRAW, "np.sqrt(variance + self.sigma**2)"),
        ("left out m₀", "self.m0 / self.s0**2 + ", ""),
        ("left out σ", " / self.sigma**2", ""),
        ("Divide by σ²", "sigma**2", "sigma"),
        ("Divide by s₀²", "s0**2", "s0"),
        ("not random", "self.rng.standard", "np.random.default_rng(0).standard"),
        ("not random", "draws.argmax", "mean.argmax"),
        (None, "normal(len(mean))", "normal()"),
        (None, "self.total / self.sigma", "self.total / np.maximum(self.n, 1) / self.sigma"),
        (None, DRAW, f"1.25 * {DRAW}"),
        (None, "self.n / self.sigma", "(self.n + 1) / self.sigma"),
        (
            None,
            "        self.n[action] +=",
            "        if self.n.sum() > 9: return\n        self.n[action] +=",
        ),
    ],
    "LinearPolicy": [
        ("left out the baseline", BASELINE, ""),
        ("weights never change", "self.theta +=", "theta = self.theta +"),
        (
            "leaves out the latest reward",
            BASELINE,
            "",
            "self.pi, self.x)\n",
            f"self.pi, self.x)\n{BASELINE}",
        ),
        ("wrong sign", "theta +=", "theta -="),
        ("left out α", "self.alpha * ", ""),
        ("only the pulled arm", "chosen - self.pi", "chosen * (1 - self.pi)"),
        ("left out x", "self.pi, self.x)", "self.pi, np.ones(self.features))"),
        ("own probability", "chosen - self.pi", "chosen"),
        (None, "self.alpha *", "0.8 * self.alpha *"),
        (None, "self.baseline) / self.t", "self.baseline) * 0.1"),
    ],
    "Neighbours": [
        ("leave out the state S + reach", "reach + 1", "reach"),
        ("can start below 0", "max(S - self.reach, 0)", "S - self.reach"),
        ("Only the state S itself", "[near]", "[S]"),
        ("do not use the discount", "self.gamma * G", "G"),
        ("add return / N", "(G - self.V[near])", "G"),
        ("from the start", "reversed", "list"),
        (
            "Count every visit",
            "for S, _, R in reversed(episode):",
            "for t, (S, _, R) in reversed([*enumerate(episode)]):",
            "            near =",
            "            if S in [step[0] for step in episode[:t]]: continue\n            near =",
        ),
        (None, "self.N[near] += 1", "self.N[near] = np.minimum(self.N[near] + 1, 100)"),
    ],
    "ActionValues": [
        ("write exploring_starts = True", "= True", "= False"),
        ("count the last visit", FIRST, "first.setdefault((S, A), G) "),
        ("count every visit", FIRST, "first[S, A, len(first)] = G ", "[pair]", "[pair[:2]]"),
        (
            "first visit to each state",
            FIRST,
            "first[S] = (S, A), G ",
            "first.items()",
            "first.values()",
        ),
        ("only from the first step", "first.items()", "[((S, A), G)]"),
        ("the next reward", "G = R + self.gamma * G", "G = R"),
        (
            "self.policy",
            "        G, first =",
            "        self.policy = mc.improve(self.Q)\n        G, first =",
        ),
        (None, "self.N[pair] += 1", "self.N[pair] = min(self.N[pair] + 1, 100)"),
        ("no attribute 'model'", "task.discount", "task.model"),
        ("a subclass of SimpleLearner", "(mc.SimpleLearner)", ""),
    ],
    "MyControl": [
        ("only the latest return", "+= (G - self.Q[S, A]) / self.N[S, A]", "= G"),
        ("gets only 1 − ε", GREEDY, GREEDY[1:]),
        ("gets all of ε", " / len(self.Q[S])", "", GREEDY, GREEDY[1:]),
        ("Each tied action", "self.Q[S].argmax()", "self.Q[S] == self.Q[S].max()"),
        ("never changes", "self.policy[S", "self.policy.copy()[S"),
        ("policy is greedy", "self.epsilon = epsilon", "self.epsilon = 0"),
        ("the lowest value", "argmax", "argmin"),
        (
            "write exploring_starts = False",
            "    def __init__",
            "    exploring_starts = True\n    def __init__",
        ),
        (None, "self.epsilon = epsilon", "self.epsilon = 0.1"),
        ("step size is constant", "/ self.N[S, A]", "* 0.1"),
        ("starts as zeros", "task.uniform_policy()", "np.zeros((task.n_states, task.n_actions))"),
        (None, "task.uniform_policy()", "np.ones((task.n_states, task.n_actions))"),
        (
            "whole episode",
            "= G  # An",
            "= sum(self.gamma**t * e[2] for t, e in enumerate(episode)) #",
        ),
        (
            "G is not reset",
            *("G, first = 0.0, {}", "G, first = self.G, {}"),
            *("        for (S, A), G in", "        self.G = G\n        for (S, A), G in"),
            *("self.epsilon = epsilon", "self.epsilon, self.G = epsilon, 0"),
        ),
    ],
}


@pytest.mark.parametrize(
    ("name", "message", "changes"),
    [
        pytest.param(name, message, changes, marks=[pytest.mark.full] * (i > 0), id=f"{name}-{i}")
        for name, slips in SLIPS.items()
        for i, (message, *changes) in enumerate(slips)
    ],
)
def test_a_slip_in_a_whole_algorithm_gets_a_true_diagnosis_or_none(name, message, changes, cell):
    said = cell(edited(name, *changes))
    assert "not right yet" in said and "input:" in said
    assert message in said if message else "likely mistake" not in said


def diagnoses_with(name, words):
    return [text for text in EXERCISES[name].mistakes if words and words in text]


# The known mistakes that no slip above has shown already.
MISTAKES = [
    pytest.param(name, text, marks=[pytest.mark.full] if name in SLOW | WHOLE else [])
    for name, exercise in EXERCISES.items()
    for text in exercise.mistakes
    if [text] not in [diagnoses_with(name, slip[0]) for slip in SLIPS.get(name, [])]
]


@pytest.mark.parametrize(("name", "diagnosis"), MISTAKES)
def test_each_known_mistake_gets_its_own_message(name, diagnosis, verdict):
    exercise = EXERCISES[name]
    versions = exercise.mistakes[diagnosis]
    versions = versions if isinstance(versions, list) else [versions]
    wrong_answers = [changed(exercise.solution, change) for change in versions]
    said = verdict(name, wrong_answers[len(versions) // 2])
    assert f"likely mistake: {diagnosis}" in said
    assert "not right yet" in said and "input:" in said
    assert "expected:" in said or "error:" in said


@pytest.mark.parametrize(
    ("changes", "diagnosis"),
    [
        (("max(self.Q[a] for a in self.alive)", "self.Q.max()"), "bounds of dead arms"),
        (
            (
                "max(self.Q[a] for a in self.alive) - width",
                "max(self.Q - self.c * np.sqrt(np.log(self.N.sum()) / self.N))",
            ),
            "bounds of dead arms",
        ),
        (("for a in self.alive if", "for a in range(len(self.Q)) if"), "can become alive again"),
    ],
)
def test_a_mistake_with_dead_arms_is_shown_in_a_few_steps_with_their_bounds(
    changes, diagnosis, cell
):
    said = cell(edited("Elimination", *changes))
    assert diagnosis in said and "step 1:" in said and "step 7:" not in said
    assert re.search(r"The bounds: arm 0 from \S+ to \S+, arm 1 from .* living arms: \[", said)


def test_a_policy_that_uses_the_pulled_arms_probability_is_shown_three_steps_by_hand(cell):
    said = cell(edited("LinearPolicy", "chosen - self.pi", "chosen - self.pi[action]"))
    assert "features=1, alpha=0.25, k=2" in said and "step 4" not in said
    # θ = 0.25 × (6 − 4) × 0.5 × 2 = 0.5, and then 0.5 + 0.25 × (−2 − 2) × (1 − 0.881) × 2 = 0.262
    assert re.search(r"step 2: .*θ should be \[\[-?0.5\]", said)
    assert re.search(r"step 3: .*θ should be \[\[-?0.262\]", said)
    assert "each arm's own probability" in said


@pytest.mark.parametrize(
    ("source", "array"),
    [
        ("def epsilon_greedy(Q, epsilon, rng): return -1", "Q"),
        ("def thompson_step(S, F, rng): return -1", "S"),
        ("def p_best(alphas, betas, samples, rng): return -1", "alphas"),
        ("def gradient_update(H, action, reward, baseline, alpha): return -1", "H"),
        ("def soft_probabilities(q, epsilon): return -1", "q"),
    ],
)
def test_the_first_example_has_two_arms(source, array, cell):
    assert re.search(rf"input: {array}=\[[^],]+, [^],]+\]", cell(source))


TIED = "np.isclose({0}, {0}.max(axis=-1, keepdims=True))"
SHARE = "best / best.sum(axis=-1, keepdims=True)"


@pytest.mark.parametrize(
    "source",
    [
        f"def greedy_policy(q):\n best = {TIED.format('q')}\n return {SHARE}",
        f"def soft_probabilities(q, e):\n best = {TIED.format('q')}\n"
        f" return e / len(q) + (1 - e) * {SHARE}",
        edited("epsilon_greedy", "Q.max() == Q", TIED.format("Q")),
        edited(
            "MyControl",
            "self.policy[S, self.Q[S].argmax()] += 1 - self.epsilon",
            f"best = {TIED.format('self.Q[S]')}; self.policy[S] += (1 - self.epsilon) * {SHARE}",
        ),
    ],
    ids=range(4),
)
def test_ties_may_be_found_by_isclose(source, cell):
    assert ": correct" in cell(source)


@pytest.mark.parametrize("name", ["greedy_policy", "soft_probabilities"])
def test_a_search_that_starts_from_a_low_number_is_refused(name, cell):
    old = "q.argmax(axis=1)" if name == "greedy_policy" else "q.argmax()"
    new = "[*map(search, q)]" if name == "greedy_policy" else "search(q)"
    assert "not right yet" in cell(SEARCH.replace("0, 0", "-9999, 0") + edited(name, old, new))


@pytest.mark.full
@pytest.mark.parametrize("name", sorted(WHOLE | {"first_visit"}))
def test_the_answers_in_which_the_mistakes_are_made_are_right(name, cell):
    assert f"{name}: correct" in cell(edited(name))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        (
            "Elimination",
            [
                *("    def __init__", "    waiting = []\n\n    def __init__"),
                *("self.alive, self.waiting = list(range(k)), list(range(k))", START_WAITING),
            ],
        ),
        pytest.param(
            "NormalThompson", ["= rng,", "= np.random.default_rng(0),"], marks=pytest.mark.full
        ),
    ],
)
def test_each_run_has_its_own_copy_as_in_a_race(name, changes, cell):
    assert f"{name}: correct" in cell(edited(name, *changes))


@pytest.mark.parametrize(
    ("sticks", "message"),
    [
        (lambda total, dealer, ace: total >= 17, "do not use the dealer's card"),
        (lambda total, dealer, ace: total >= (12 if 2 <= dealer <= 6 else 17), "use usable_ace"),
        (
            lambda total, dealer, ace: total >= (18 if ace else 21 if dealer == 10 else 13),
            'lose most by "hit" at total=20, dealer=10, usable_ace=False',
        ),
    ],
)
def test_a_weak_strategy_is_told_why(sticks, message, verdict):
    assert message in verdict("my_strategy", lambda *state: "stick" if sticks(*state) else "hit")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("while True: pass", "far too long"),
        ("while True: print(cards)", "far too long"),
        ("while True: cards.append(np.ones(10**5))", "MB of memory"),
        ("while True:\n        try: sum(range(99))\n        except: pass", "far too long"),
    ],
)
def test_a_runaway_is_stopped_and_shown_its_line(body, reason, cell, monkeypatch):
    monkeypatch.setattr(EXERCISES["dealer_total"], "seconds", 0.3 if "long" in reason else 5)
    monkeypatch.setattr("rlcore.exercises.checker.MEGABYTES", 100)
    said = cell(f"def dealer_total(cards, deck):\n    {body}")
    assert reason in said and ", in dealer_total: " in said and "input: cards=[" in said
    assert len(said.splitlines()) < 20
    assert "correct" in cell(edited("dealer_total"))


def test_an_agent_that_loops_is_stopped(cell, monkeypatch):
    monkeypatch.setattr(EXERCISES["MyAgent"], "seconds", 0.3)
    said = cell(AGENT.replace("return self.Q.index(max(self.Q))", "while self.Q: pass"))
    assert "far too long" in said and "line 6, in choose" in said


def test_time_spent_waiting_for_the_processor_is_not_held_against_an_answer():
    exercise = Exercise(lambda x: x, cases=[1], seconds=0.2)
    check(lambda x: time.sleep(0.5) or x, exercise, strict=True)


def test_another_threads_processor_time_is_not_held_against_an_answer():
    done = threading.Event()

    def keep_busy():
        while not done.is_set():
            pass

    def wait_for_the_busy_thread(x):
        start = time.process_time()
        while time.process_time() < start + 0.35 and time.monotonic() < latest:
            time.sleep(0.01)
        return x

    busy, latest = threading.Thread(target=keep_busy), time.monotonic() + 2
    busy.start()
    try:
        check(wait_for_the_busy_thread, Exercise(lambda x: x, cases=[1], seconds=0.2), strict=True)
    finally:
        done.set()
        busy.join()


def test_a_print_gives_a_few_lines(cell):
    said = cell(edited("ucb_score", "    if n", "    print(n)\n    if n"))
    assert "correct" in said and "lines printed: 300" in said and len(said.splitlines()) < 12


def test_the_checkers_own_progress_is_not_the_students_output(monkeypatch, capsys):
    monkeypatch.delenv("RLCORE_NO_PROGRESS")
    monkeypatch.setattr("rlcore._progress.PATIENCE", 0)
    check(EXERCISES["Neighbours"].solution)
    said = capsys.readouterr()
    assert "correct" in said.out and "episode/s" not in said.out + said.err


def test_integer_values_do_not_make_integer_probabilities(cell):
    said = cell(edited("soft_probabilities", "np.full(len(q),", "np.full_like(q,"))
    assert "not right yet" in said


def test_an_interrupt_gets_through():
    def interrupted(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(interrupted, Exercise(lambda x: x, cases=[1]))


def test_a_blank_costs_no_cases(capsys):
    check(blank, Exercise(regret, cases=lambda rng: 1 / 0))
    said = capsys.readouterr().out
    assert said == "blank: not attempted yet. For help, run hint(blank) or solution(blank).\n"


def test_the_import_and_a_blank_in_lesson_1_load_nothing_heavy():
    code = """
import sys
from rlcore.exercises import check
print(*sys.modules)
def ucb_score(estimate, n, t, c): ...
check(ucb_score)
print(*sys.modules)
"""
    imported, _, checked = subprocess.check_output(
        [sys.executable, "-c", code], text=True
    ).splitlines()
    assert not {"pandas", "scipy", "rlcore.bandits", "rlcore.montecarlo"} & set(imported.split())
    assert not {"rlcore.montecarlo", "rlcore.exact"} & set(checked.split())


def test_hint_and_solution_are_those_of_the_exercise_that_was_checked(capsys):
    def returns(means, arms): ...

    one, other = (lambda *_: 0), (lambda *_: 1)
    for answer, text in (returns, "Sum the gaps."), (one, "One."), (other, "Other."):
        check(answer, Exercise(regret, hint=text, cases=[([1], [0])]))
    capsys.readouterr()
    for answer in returns, one, other:
        hint(answer)
    solution(returns)
    assert capsys.readouterr().out.startswith("Sum the gaps.\nOne.\nOther.\ndef regret(")
    check(returns)  # Without an exercise, it answers the lesson's exercise of that name.
    hint(returns)
    assert "Work backwards" in capsys.readouterr().out


def regret(means, arms):
    return sum(max(means) - means[arm] for arm in arms)


def blank(means, arms): ...


def test_strict_raises_unless_the_answer_is_right():
    exercise = Exercise(regret, hint="…", cases=[([1, 3], [0, 1])])
    check(regret, exercise, strict=True)
    for answer, message in (blank, "not attempted"), (lambda *_: 0, "expected: 2"):
        with pytest.raises(AssertionError, match=message):
            check(answer, exercise, strict=True)


@pytest.mark.parametrize(
    "cases",
    [
        [([1, 3, 2], [0, 2, 2]), [[1, 3], [0]]],
        [{"arms": [0, 0], "means": [1, 3, 2]}, {"arms": [0], "means": [1, 3]}],
        lambda rng: ([1, 3], [0] * rng.integers(1, 9)),
    ],
)
def test_an_instructors_exercise_shows_its_smallest_failure(cases, capsys):
    mistakes = {"the sign is reversed": lambda *case: -regret(*case)}
    exercise = Exercise(regret, hint="Sum the gaps.", cases=cases, mistakes=mistakes)
    check(lambda q, pulls: sum(q[a] - max(q) for a in pulls), exercise)
    hint(exercise)
    solution(exercise)
    said = capsys.readouterr().out
    for part in "means=[1, 3], arms=[0]\n", "sign is reversed", "Sum the gaps.", "def regret(":
        assert part in said


@pytest.mark.parametrize("value", ["hit", None, {1, 2}, {"a": [1.5]}, np.nan, True, np.eye(2)])
def test_an_instructors_solution_may_return_any_plain_value(value):
    exercise = Exercise(lambda x, *, scale=1: value, cases=[(1,), {"x": 2}])
    check(lambda x: value, exercise, strict=True)
    with pytest.raises(AssertionError):
        check(lambda x: "stick", exercise, strict=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"solution": 3}, "solution must be a function"),
        ({"hint": 3}, "hint must be text"),
        ({"cases": []}, "at least one case"),
        ({"cases": "abc"}, "cases must be a list"),
        ({"cases": [([1], [0]), ([1],)]}, r"cases\[1\] must be .*\(means, arms\)"),
        ({"cases": [{"mean": [1], "arms": [0]}]}, r"cases\[0\]"),
        ({"cases": [([1], [5])]}, r"solution must work .*arms=\[5\]: IndexError"),
        ({"solution": lambda *_: np.random.default_rng().random()}, "equal results each time"),
        ({"mistakes": {"oops": 3}}, r"mistakes\['oops'\]"),
        ({"tolerance": -1}, "tolerance must be"),
        ({"seconds": 0}, "seconds must be"),
    ],
)
def test_an_instructors_bad_input_is_named(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        check(regret, Exercise(**{"solution": regret, "cases": [([1], [0])]} | changes))


def test_bad_arguments_to_check_are_named():
    exercise = Exercise(regret, cases=[([1], [0])])
    for arguments, message in ((regret, regret), "exercise must"), ((3, exercise), "answer must"):
        with pytest.raises(TypeError, match=message):
            check(*arguments)
    with pytest.raises(TypeError, match="strict must"):
        check(regret, exercise, strict="yes")
