import ast
import inspect
import time

import numpy as np
import pytest

from rlcore.bandits import SimpleAgent
from rlcore.exercises import Exercise, check, guard, hint, solution
from rlcore.exercises.checker import EXERCISES
from tests.exercises import right_answers
from tests.support import LESSONS, ROOT, code_of, definitions

SLOW = {"epsilon_greedy", "thompson_step", "MyAgent", "NormalThompson", "LinearPolicy"}
MISTAKES = [
    pytest.param(name, text, marks=[pytest.mark.full] * (name in SLOW and "ties" not in text))
    for name, exercise in EXERCISES.items()
    for text in exercise.mistakes
]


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
    """An exercise that has left the lessons is found in the released ones, which students keep."""
    retired = {"np": np}
    for path in sorted(ROOT.glob("tests/released/notebooks/*.ipynb")):
        for node in ast.parse(code_of(path)).body:
            if getattr(node, "name", None) in EXERCISES:
                exec(ast.unparse(node), {"SimpleAgent": SimpleAgent}, retired)
    return {
        name: (value, namespace)
        for namespace in [
            retired | {"SimpleAgent": SimpleAgent},
            *map(definitions, range(1, len(LESSONS) + 1)),
        ]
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


@pytest.mark.parametrize(("name", "diagnosis"), MISTAKES)
def test_each_known_mistake_gets_its_own_message(name, diagnosis, verdict):
    said = verdict(name, EXERCISES[name].mistakes[diagnosis])
    assert f"likely mistake: {diagnosis}" in said
    assert all(part in said for part in ("not right yet", "input:", "expected:"))
    assert "returned:" in said or "raised:" in said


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
        namespace["Floats"] = namespace["Any"] = None
        exec(compile(source, path, "exec"), namespace)
        check([*namespace.values()][-1])
        return capsys.readouterr().out

    return run


def edited(name, *changes):
    source = inspect.getsource(EXERCISES[name].solution)
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


AVERAGE = "Q[S, A] += (G - Q[S, A]) / N[S, A]"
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
START = "    policy = task.uniform_policy()"
WRONG = [
    (edited("my_control", AVERAGE, "Q[S, A] = G"), "only the latest return"),
    (edited("my_control", AVERAGE, "Q[S, A] += G / N[S, A]"), "adds G / N"),
    (
        edited(
            "my_control", "N[S, A] += 1", "N[S, A] += 1; G = all_", "G += R", "all_ = G = G + R"
        ),
        "whole episode's return",
    ),
    (edited("my_control", "(policy, rng)", "(policy, rng, first=(0, 0))"), "no exploring starts"),
    (edited("my_control", "(policy, rng)", "(policy, 0)"), "the same seed"),
    (edited("my_control", "range(episodes)", "range(episodes + 1)"), "more episodes than"),
    (edited("my_control", START, "    return task.uniform_policy()"), "plays no episodes"),
    (edited("my_control", START, "    return exact.solve(task).policy"), "sampled, but not read"),
    (edited("my_control", START, "    task.model"), "no attribute 'model'"),
    (edited("my_control", "    return policy", "        return policy"), "inside the loop"),
    (
        edited(
            "my_control",
            "G, first = 0.0, {}",
            "first = {}",
            "    Q, N =",
            "    G = 0; Q, N =",
            "S, A), G in",
            "S, A), H in",
            "(G - ",
            "(H - ",
        ),
        "not set back to 0",
    ),
    (edited("my_control", "in first.items()", "in list(first.items())[:1]"), None),
    (LOW_ACES, None),
    pytest.param(NORMAL, None, marks=pytest.mark.full),
    (edited("dealer_total", "< 17", "< 15"), "sticks on 15"),
    (edited("dealer_total", "< 17", "< 14"), None),
    (SEARCH + edited("greedy_policy", "q.argmax(axis=1)", "[*map(search, q)]"), "starts from 0"),
    (SEARCH + edited("soft_probabilities", "q.argmax()", "search(q)"), "starts from 0"),
    (edited("soft_probabilities", "q.argmax()", "q == q.max()"), "Ties can occur"),
    ("def greedy_policy(q): return [row == row.max() for row in q]", "each tied action"),
    (edited("learn_per_context", "/ N", "// N"), None),
    (edited("returns", "backwards[::-1]", "backwards.reverse()"), "such as .reverse()"),
    (edited("returns", "backwards[::-1]", "set(backwards)"), "of type set"),
    ("def ucb_score(q, n, t, c): return q + c * (math.log(t) / n) ** 0.5", "divides by n = 0"),
    (edited("ucb_score", "c * ", ""), "c is left out"),
    (edited("first_visit", " / len(found)", ""), "sums of returns"),
    (SEEN_ONCE, "start `seen` afresh"),
    ("def epsilon_greedy(Q, e, rng): return int(np.argmax(Q))", "break ties at random"),
    (edited("p_best", "    draws =", "    samples = 1000; draws ="), None),
    (AGENT, "it explores too little"),
    (AGENT.replace("[action] +=", "[action + 10] +="), "line 8, in update: self.Q[action + 10]"),
    (AGENT + "    def __init__(self, c): self.c = c", "a default"),
    pytest.param(
        AGENT.replace(
            "return", "return int(self.rng.random() * 10) if self.rng.random() < 0.4 else"
        ),
        "it explores too much",
        marks=pytest.mark.full,
    ),
    ("def incremental_mean(q, r, n): raise SystemExit", "raised:   SystemExit"),
    ("def my_strategy(total, dealer, ace): return [][total]", "line 1, in my_strategy"),
]


@pytest.mark.parametrize(("source", "message"), WRONG, ids=range(len(WRONG)))
def test_a_wrong_answer_gets_a_true_diagnosis_or_none(source, message, cell):
    said = cell(source)
    assert "not right yet" in said
    assert message in said if message else "likely mistake" not in said


WIDTH, DRAW = "self.c * np.sqrt(np.log(self.N.sum()) / self.N[action])", "np.sqrt(variance)"
BASELINE = "        self.baseline += (reward - self.baseline) / self.t\n"
FIRST, GREEDY = "first[S, A] = G ", "+= 1 - self.epsilon"
# An exercise, the diagnosis or else None, and the changes to its solution. The first of each
# exercise is tried by default.
SLIPS = {
    "Elimination": [
        ("only one of the two bounds", "self.Q[a] + width", "self.Q[a]"),
        ("no arm is ever dropped", "+ width >= highest_lower", "> -np.inf"),
        ("t must count the pulls of all arms", "self.N.sum()", "self.N[action]"),
        ("t is one too large", "self.N.sum()", "self.N.sum() + 1"),
        ("c is left out", "self.c * ", ""),
        ("the square root is missing", "np.sqrt", ""),
        ("compares sums", "+= (reward - self.Q[action]) / self.N[action]", "+= reward"),
        (None, "for a in self.alive if", "for a in range(len(self.Q)) if"),
        (None, WIDTH, f"0.98 * {WIDTH}"),
        ("an int from 0 to", "return self.waiting[0]", "return self.waiting"),
        ("in choose: return self.waiting[1]", "waiting[0]", "waiting[1]"),
        ("a subclass of SimpleAgent", "(SimpleAgent)", ""),
    ],
    "NormalThompson": [
        ("draws with the variance", DRAW, "variance"),
        ("draws with the precision", DRAW, "1 / variance"),
        ("draws with the noise", DRAW, "self.sigma"),
        ("it draws a reward", DRAW, "np.sqrt(variance + self.sigma**2)"),
        ("m₀ is left out", "self.m0 / self.s0**2 + ", ""),
        ("σ is left out", " / self.sigma**2", ""),
        ("σ is not squared", "sigma**2", "sigma"),
        ("s₀ is not squared", "s0**2", "s0"),
        ("never vary", "= rng,", "= np.random.default_rng(0),"),
        ("never vary", "draws.argmax", "mean.argmax"),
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
        ("the baseline is not taken off", BASELINE, ""),
        ("the weights never change", "self.theta +=", "theta = self.theta +"),
        (
            "leaves out this reward",
            BASELINE,
            "",
            "self.pi, self.x)\n",
            f"self.pi, self.x)\n{BASELINE}",
        ),
        ("this is descent", "theta +=", "theta -="),
        ("α is left out", "self.alpha * ", ""),
        ("only the pulled arm moves", "chosen - self.pi", "chosen * (1 - self.pi)"),
        ("not multiplied by x", "self.pi, self.x)", "self.pi, np.ones(self.features))"),
        (None, "chosen - self.pi", "chosen"),
        (None, "self.alpha *", "0.8 * self.alpha *"),
        (None, "self.baseline) / self.t", "self.baseline) * 0.1"),
    ],
    "Neighbours": [
        ("S + reach is left out", "reach + 1", "reach"),
        ("starts below 0", "max(S - self.reach, 0)", "S - self.reach"),
        ("only the state itself", "[near]", "[S]"),
        ("the discount is not used", "self.gamma * G", "G"),
        ("it adds G / N to V", "(G - self.V[near])", "G"),
        ("summed from the start", "reversed", "list"),
        (
            "use every visit",
            "for S, _, R in reversed(episode):",
            "for t, (S, _, R) in reversed([*enumerate(episode)]):",
            "            near =",
            "            if S in [step[0] for step in episode[:t]]: continue\n            near =",
        ),
        (None, "self.N[near] += 1", "self.N[near] = np.minimum(self.N[near] + 1, 100)"),
    ],
    "ActionValues": [
        ("exploring_starts must be True", "= True", "= False"),
        ("uses the last visit", FIRST, "first.setdefault((S, A), G) "),
        ("counts every visit", FIRST, "first[S, A, len(first)] = G ", "[pair]", "[pair[:2]]"),
        (
            "first visit to a state",
            FIRST,
            "first[S] = (S, A), G ",
            "first.items()",
            "first.values()",
        ),
        ("only the first step", "first.items()", "[((S, A), G)]"),
        ("the next reward", "G = R + self.gamma * G", "G = R"),
        (
            "self.policy",
            "        G, first =",
            "        self.policy = mc.improve(self.Q)\n        G, first =",
        ),
        ("no attribute 'model'", "task.discount", "task.model"),
        ("a subclass of mc.SimpleLearner", "(mc.SimpleLearner)", ""),
    ],
    "MyControl": [
        ("only the latest return", "+= (G - self.Q[S, A]) / self.N[S, A]", "= G"),
        ("misses its own share", GREEDY, GREEDY[1:]),
        ("ε is not divided", " / len(self.Q[S])", "", GREEDY, GREEDY[1:]),
        ("each tied action", "self.Q[S].argmax()", "self.Q[S] == self.Q[S].max()"),
        ("never improved", "self.policy[S", "self.policy.copy()[S"),
        ("it never explores", "self.epsilon = epsilon", "self.epsilon = 0"),
        ("the lowest value", "argmax", "argmin"),
        (
            "exploring_starts must be False",
            "    def __init__",
            "    exploring_starts = True\n    def __init__",
        ),
        (None, "self.epsilon = epsilon", "self.epsilon = 0.1"),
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
    assert "not right yet" in said
    assert message in said if message else "likely mistake" not in said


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
    monkeypatch.setattr(guard, "MEGABYTES", 100)
    said = cell(f"def dealer_total(cards, deck):\n    {body}")
    assert reason in said and ", in dealer_total: " in said and "input:    cards=[" in said
    assert len(said.splitlines()) < 20
    assert "correct" in cell(edited("dealer_total"))


def test_an_agent_that_loops_is_stopped(cell, monkeypatch):
    monkeypatch.setattr(EXERCISES["MyAgent"], "seconds", 0.3)
    said = cell(AGENT.replace("return self.Q.index(max(self.Q))", "while self.Q: pass"))
    assert "far too long" in said and "line 6, in choose" in said


def test_time_spent_waiting_for_the_processor_is_not_held_against_an_answer():
    exercise = Exercise(lambda x: x, cases=[1], seconds=0.2)
    check(lambda x: time.sleep(0.5) or x, exercise, strict=True)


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


def test_a_blank_costs_no_cases(monkeypatch, cell):
    assert all(callable(e.cases) or not e.cases for e in EXERCISES.values())
    monkeypatch.setitem(EXERCISES, "returns", Exercise(regret, cases=lambda rng: 1 / 0))
    assert cell("def returns(rewards, gamma): ...") == (
        "returns: not attempted yet. For help, run hint(returns) or solution(returns).\n"
    )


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
