import pickle

import numpy as np
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.tasks import Grid
from tests.support import assert_near

CORNERS = """
    G...
    ....
    ....
    ...G
"""


def test_the_books_gridworld():
    grid = Grid(CORNERS)
    walker = exact.evaluate(grid, grid.uniform_policy())
    assert -walker.v == pytest.approx([14, 20, 22, 14, 18, 20, 20, 20, 20, 18, 14, 22, 20, 14])
    assert walker.q[grid.state((2, 3)), grid.actions.index("down")] == pytest.approx(-1)
    assert walker.q[grid.state((1, 3)), grid.actions.index("down")] == pytest.approx(-15)
    assert exact.solve(grid).start_value == pytest.approx(-2)
    assert exact.solve(grid, discount=0.9).start_value == pytest.approx(-1.874, abs=5e-4)
    assert_near(mc.predict(grid, grid.uniform_policy(), episodes=2000).start_value, -256 / 14)


def test_frozen_lakes_letters_give_its_values():
    lake = Grid(["SFFF", "FHFH", "FFFH", "HFFG"], 2 / 3, step_reward=0, goal_reward=1, pit_reward=0)
    answers = [exact.evaluate(lake, lake.uniform_policy()), exact.solve(lake)]
    answers.append(exact.solve(lake, discount=0.99))
    assert [a.start_value for a in answers] == pytest.approx(
        [0.013940, 0.823529, 0.542026], abs=5e-7
    )


def test_moves_slips_walls_and_rewards():
    grid = Grid([".G.", "#SH", "..."], slip=0.2, step_reward=-1, goal_reward=10, pit_reward=-50)
    assert grid.actions == ("up", "down", "left", "right")
    middle = grid.state((1, 1))
    q = exact.evaluate(grid, grid.uniform_policy(), discount=0).q[middle]
    assert q == pytest.approx([-1 + 8 - 5, -1 - 5, -1 + 1, -1 - 40 + 1])
    after, _ = grid.step(np.full(200, middle), np.full(200, 2), np.random.default_rng(0))
    assert set(after) == {middle, grid.state((2, 1)), -1}


def test_several_starts_are_equally_likely():
    assert exact.solve(Grid("SG..S")).start_value == pytest.approx(-2)


@pytest.mark.parametrize(
    "text",
    [
        "\n    S.#\n\n    H.G\n    ",
        "S . #\nH . G",
        "s f #\r\nh . g\r\n",
        "\ufeff\tS.#  \n\tH.G",
        "S\u00a0.\u00a0#\nH . G",
        ["S.#", "", " H.G\n"],
        [list("S.#"), list("H.G")],
        np.array([list("S.#"), list("H.G")]),
        np.asarray(["SF#", "HFG"], dtype="c"),  # as FrozenLake keeps its map
        "S  .  #\nH  .  G",
    ],
)
def test_maps_as_people_type_them(text):
    assert Grid(text).places.terrain.tolist() == [list("S.#"), list("H.G")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S..\n.x.\n..G", "'x' at row 1, column 1"),
        ("S . ß G", "'ß' at row 0, column 2"),
        ("S.\n...\n..G", "row 0 has 2 cells and row 1, '...', has 3"),
        ("#####\n#S G#\n#####", "space in place of a cell"),
        (["     ", "S   G", "     "], "space in place of a cell"),
        (["S  ", "   ", "  G"], "space in place of a cell"),
        ("S    \n    G", "space in place of a cell"),
        ("S G", "space in place of a cell"),
        ("S  .G", "space in place of a cell"),
        ("S..F", r"a goal or a pit.* F \(free\)"),
        ("S .#\n#. G", "space in place of a cell"),
        (" \n", "rows in text must be a whole number from 1"),
        ("S..", "a goal"),
        ("G#H", "a cell to start on"),
        ("SG#\n##.", "cut row 1, column 2"),
        (["G" * 101], "columns in text must be .* to 100,"),
        (["G"] * 101, "rows in text must be .* to 100,"),
    ],
)
def test_bad_maps(text, message):
    with pytest.raises(ValueError, match=message):
        Grid(text)


@pytest.mark.parametrize("text", [None, 4, [[0, 1]], b"SG", {"SG"}])
def test_what_is_no_map(text):
    with pytest.raises(TypeError, match="text must be a map"):
        Grid(text)


@pytest.mark.parametrize("option", ["slip", "step_reward", "goal_reward", "pit_reward"])
def test_bad_options(option):
    with pytest.raises(ValueError, match=f"{option} must be a number"):
        Grid("SG", **{option: np.nan})


def test_a_grid_can_be_sent_to_another_process():
    assert exact.solve(pickle.loads(pickle.dumps(Grid("S.G")))).start_value == -2


def test_a_winding_maze():
    lanes = ["." * 40, "#" * 39 + ".", "." * 40, "." + "#" * 39] * 10
    maze = Grid(["S" + lanes[0][1:], *lanes[1:-1], "G" + "#" * 39])
    assert exact.solve(maze).start_value == pytest.approx(-maze.n_states)


@pytest.mark.parametrize("seed", range(8))
def test_solving_random_maps_matches_value_iteration(seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice([".", "H"], (12, 12), p=[0.9, 0.1])
    cells[-1, -1] = "G"
    grid = Grid(cells, rng.choice([0, 0.2, 2 / 3]), step_reward=0, goal_reward=1, pit_reward=0)
    rules, v = grid.model, np.zeros(grid.n_states)
    for _ in range(500):
        worth = rules.probability * (rules.reward + 0.95 * np.append(v, 0)[rules.next])
        v = np.bincount(rules.pair, worth)[:-1].reshape(-1, 4).max(axis=1)
    assert exact.solve(grid, discount=0.95).v == pytest.approx(v, abs=1e-9)
    # At discount 1 many loops tie with the best action, and none may be taken.
    best = exact.solve(grid)
    assert best.v == pytest.approx(best.q.max(axis=1), abs=1e-9)
