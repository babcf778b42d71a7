from itertools import pairwise

import numpy as np
import pytest

from rlcore import exact, plots
from rlcore import montecarlo as mc
from rlcore.tasks import Blackjack, Grid, TabularTask, from_gymnasium

UP, DOWN, LEFT, RIGHT = range(4)
YARD = Grid(["S.#", "..H", "..G"])
COMPASS = ["right", "up right", "up", "up left", "left", "down left", "down", "down right"]


def axes(*arguments, **options):
    return plots.grid(*arguments, **options).figure().axes[0]


def part(ax, gid):
    return next(artist for artist in ax.get_children() if artist.get_gid() == gid)


def cells(points):
    return [(round(y), round(x)) for x, y in points]


def arrows(ax):
    """{(row, column): {direction on the page: area}}, read from the drawn shapes."""
    drawn, dots, found = part(ax, "arrows"), part(ax, "dots"), {}
    for cell, path in zip(cells(drawn.get_offsets()), drawn.get_paths(), strict=True):
        points = drawn.get_transform().transform(path.vertices) @ [1, 1j]
        name = COMPASS[round(np.angle(points[abs(points).argmax()]) / (np.pi / 4))]
        area = abs(np.sum(points.conj() * np.roll(points, 1)).imag) / 2
        found.setdefault(cell, {})[name] = area
    for cell, area in zip(cells(dots.get_offsets()), dots.get_sizes(), strict=True):
        if area:
            found.setdefault(cell, {})["stays"] = area
    return found


def marked(ax, gid):
    """The cells of the texts or markers with this id."""
    texts = [text.get_position() for text in ax.texts if text.get_gid() == gid]
    return cells(
        texts + [xy for one in ax.lines if one.get_gid() == gid for xy in one.get_xydata()]
    )


def shares(areas):
    return {name: area / sum(areas.values()) for name, area in areas.items()}


def path(ax):
    """The cells from and to which each step is drawn."""
    points = [xy for one in ax.lines if one.get_gid() == "path" for xy in one.get_xydata()]
    return list(zip(cells(points[::3]), cells(points[1::3]), strict=True))


def numbers(ax):
    texts = [text.get_text() for text in ax.texts if text.get_gid() == "value"]
    return dict(zip(marked(ax, "value"), texts, strict=True))


def pixel(ax, row, column):
    x, y = ax.transData.transform((column + 0.4, row - 0.4))
    return np.asarray(ax.figure.canvas.buffer_rgba())[-round(y), round(x), :3].astype(int)


def made(name, **options):
    gymnasium = pytest.importorskip("gymnasium", reason="the gymnasium extra is not installed")
    return gymnasium.make(
        max(k for k in gymnasium.registry if k.startswith(f"{name}-v")), **options
    )


def test_the_map_is_the_way_up_that_it_was_typed():
    ax = axes(YARD)
    (left, top), (right, bottom) = ax.transData.transform([(0, 0), (2, 2)])
    assert left < right
    assert top > bottom
    assert [marked(ax, kind) for kind in "SHG"] == [[(0, 0)], [(1, 2)], [(2, 2)]]
    assert pixel(ax, 0, 2).max() < 100 < 250 < pixel(ax, 2, 0).min()


def test_values_are_colours_and_numbers_and_nan_is_unknown():
    picture = plots.grid(YARD, [1, 2, np.nan, 4, 5, -6.5])
    ax = picture.figure().axes[0]
    assert numbers(ax) == dict(
        zip(YARD.states, ["1.00", "2.00", "?", "4.00", "5.00", "−6.50"], strict=True)
    )
    lightness = [pixel(ax, *cell).sum() for cell in [(2, 1), (0, 0), (0, 1), (1, 1), (2, 0)]]
    assert (np.diff(lightness) < 0).all()
    assert np.ptp(pixel(ax, 1, 0)) == 0
    assert picture.headline == ["The values are from −6.50 to 5.00."]


@pytest.mark.parametrize("value", [np.nan, 0, 1e-30, -1e12])
def test_extreme_values_can_be_drawn(value):
    picture = plots.grid(YARD, np.full(6, value))
    picture.figure()
    assert "nan" not in repr(picture)


@pytest.mark.parametrize("action", range(4))
def test_arrows_point_the_way_of_the_action(action):
    drawn = arrows(axes(YARD, policy=np.eye(4)[[action] * 6]))
    assert {cell: list(marks) for cell, marks in drawn.items()} == {
        cell: [YARD.actions[action]] for cell in YARD.states
    }


def test_an_arrows_area_is_its_probability():
    drawn = arrows(axes(YARD, policy=np.tile([0.6, 0.3, 0.1, 0], (6, 1))))
    assert shares(drawn[1, 1]) == pytest.approx({"up": 0.6, "down": 0.3, "left": 0.1})


def test_results_of_learners_and_of_many_runs():
    runs = mc.learn(YARD, mc.OnPolicy(), episodes=100, runs=3)
    assert not np.array_equal(runs.v[0], runs.v[1], equal_nan=True)
    picture = plots.grid(YARD, runs, runs)
    assert np.array_equal(picture.table()["value"], runs.v[0], equal_nan=True)
    assert np.array_equal(picture.table().filter(like="chance"), runs.greedy[0])
    assert "for the first run" in repr(picture)
    learned = mc.on_policy(YARD, episodes=50, discount=0.9)
    table = plots.grid(YARD, learned, learned).table()
    assert np.array_equal(table.filter(like="chance"), learned.greedy)


def test_a_state_that_a_learner_never_saw_has_no_arrow():
    task = Grid("SG.")
    for learned in mc.learn(task, mc.OnPolicy(), episodes=20), mc.on_policy(task, episodes=20):
        ax = axes(task, learned, learned)
        assert (set(arrows(ax)), numbers(ax)[0, 2]) == ({(0, 0)}, "?")


def test_a_path_goes_up_to_the_last_cell():
    steps = [((0, 0), UP, -1), ((0, 0), RIGHT, -1), ((0, 1), DOWN, -1), ((1, 1), RIGHT, -101)]
    episode = [(YARD.state(cell), action, reward) for cell, action, reward in steps]
    picture = plots.grid(YARD, episode=episode)
    way = [(0, 0), (0, 0), (0, 1), (1, 1), (1, 2)]
    assert path(picture.figure().axes[0]) == list(pairwise(way))
    assert picture.headline == ["The episode takes 4 steps and earns −104. It ends in a hole."]
    assert not path(axes(YARD, episode=[]))


def test_after_a_slip_the_reward_tells_where_it_ended_or_the_step_is_left_out():
    assert path(axes(Grid("HSG", 0.5), episode=[(0, UP, -101)])) == [((0, 1), (0, 0))]
    ax = axes(Grid("HSH", 0.5), episode=[(0, UP, -101)])
    assert not path(ax)


def test_frozen_lake():
    lake = from_gymnasium(made("FrozenLake", is_slippery=False))
    best = exact.solve(lake, discount=0.9)
    ax = axes(lake, best, best, lake.episode(best.policy))
    assert marked(ax, "H") == [(1, 1), (1, 3), (2, 3), (3, 0)]
    assert [list(arrows(ax)[cell]) for cell in [(0, 3), (1, 0), (3, 2)]] == [
        ["left"],
        ["down"],
        ["right"],
    ]
    assert (len(numbers(ax)), numbers(ax)[3, 2], path(ax)[-1][1]) == (11, "1.00", (3, 3))


def test_a_fall_from_the_cliff_breaks_the_path():
    cliff = from_gymnasium(made("CliffWalking"))
    fall = [(36, 0, -1), (24, 1, -1), (25, 2, -100), (36, 3, -1)]
    ax = axes(cliff, policy=exact.solve(cliff), episode=fall)
    assert path(ax) == list(pairwise([(3, 0), (2, 0), (2, 1), (3, 1)]))
    assert [list(arrows(ax)[cell]) for cell in [(3, 0), (2, 5), (2, 11)]] == [
        ["up"],
        ["right"],
        ["down"],
    ]


def test_a_wrapped_lake_keeps_its_map_unless_states_are_renamed():
    env = made("FrozenLake", desc=["SG"], is_slippery=False)
    wrappers = pytest.importorskip("gymnasium").wrappers
    lake = from_gymnasium(wrappers.TransformReward(env, lambda reward: reward - 7))
    policy = np.eye(4)[[2, 2]]
    assert path(axes(lake, policy=policy, episode=lake.episode(policy))) == [((0, 0), (0, 1))]
    mirrored = from_gymnasium(wrappers.TransformObservation(env, lambda s: 1 - s, None))
    options = {"policy": policy, "places": {0: (0, 1), 1: (0, 0)}}
    with pytest.raises(ValueError, match="a task with no map"):
        plots.grid(mirrored)
    with pytest.raises(ValueError, match="moves must give"):
        plots.grid(mirrored, **options)
    moves = {0: (0, -1), 1: (1, 0), 2: (0, 1), 3: (-1, 0)}
    assert list(arrows(axes(mirrored, moves=moves, **options))[0, 0]) == ["right"]


def racetrack():
    """States are (row, column, speed), in rows 4 and 5."""
    table = {
        (5, 1, 0): {"go": [(1, (4, 2, 1), -1)], "wait": [(1, (5, 1, 0), -1)]},
        (4, 2, 1): {"go": [(1, (4, 4, 2), -1)]},
        (4, 2, 2): {"go": [(0.5, (4, 4, 2), -1), (0.5, (5, 1, 0), -1)]},
        (4, 4, 2): {"go": [(1, "garage", -1)]},
        "garage": {"wait": [(1, None, 0)]},
    }
    return TabularTask(table, (5, 1, 0))


def on_track(state):
    return None if state == "garage" else state[:2]


def test_a_task_with_several_states_to_a_place():
    task, moves = racetrack(), {"go": (-2, 2), "wait": (0, 0)}
    episode = task.episode(exact.solve(task).policy)
    ax = axes(task, [1, 2, 4, 8, 99], task.uniform_policy(), episode, places=on_track, moves=moves)
    assert numbers(ax) == {(5, 1): "1.00", (4, 2): "3.00", (4, 4): "8.00"}
    assert {cell: list(areas) for cell, areas in arrows(ax).items()} == {
        (5, 1): ["up right", "stays"],
        (4, 2): ["up right"],
        (4, 4): ["up right"],
    }
    assert arrows(ax)[5, 1]["up right"] == pytest.approx(arrows(ax)[4, 2]["up right"] / 2)
    assert path(ax) == [((5, 1), (4, 2)), ((4, 2), (4, 4))]


def test_places_as_a_dict_and_with_terrain():
    task = racetrack()
    places = {state: state[:2] for state in task.states[:-1]}
    ax = axes(task, range(5), places=places, terrain=["#####G"] * 4 + ["#....G", "#S####"])
    assert numbers(ax) == {(5, 1): "0.00", (4, 2): "1.50", (4, 4): "3.00"}
    assert marked(ax, "S") == [(5, 1)]


def test_actions_with_the_names_of_directions_need_no_moves():
    drawn = arrows(axes(YARD, policy=np.eye(4)[[LEFT] * 6], places=tuple))
    assert list(drawn[1, 1]) == ["left"]


def test_numbers_are_left_out_where_they_would_not_fit():
    small, large = (Grid(["G" + "." * (n - 1)] * n) for n in (4, 30))
    roomy, cramped = (axes(g, np.zeros(g.n_states), g.uniform_policy()) for g in (small, large))
    assert (len(numbers(roomy)), len(numbers(cramped))) == (12, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "S.G"}, "task must be"),
        ({"task": Blackjack()}, "a task with no map"),
        ({"values": np.zeros((3, 3))}, r"values must be .* of the shape \(6,\)"),
        ({"values": "best"}, "values must be a result of mc, or an array"),
        ({"values": np.full(6, np.inf)}, "values must hold numbers in .* not inf"),
        ({"policy": np.ones((6, 4))}, "policy must sum to 1"),
        ({"policy": [0] * 6}, "policy must have the shape"),
        ({"policy": print}, "policy must be an array"),
        ({"episode": 3}, "episode must be a list"),
        ({"episode": [(6, 0, 0)]}, "episode must be a list"),
        ({"episode": [(0, "up", 0)]}, "episode must be a list"),
        ({"places": [(0, 0)]}, "places must give"),
        ({"places": lambda state: (0.5, 1)}, "two whole numbers"),
        ({"places": lambda state: None}, "None for all"),
        ({"places": lambda state: np.multiply(state, 10**5)}, "from 0 to 99"),
        ({"places": lambda state: np.add(state, 1), "terrain": ["..."] * 3}, "outside it"),
        ({"places": tuple, "terrain": ["#.."] * 3}, "in a wall"),
        ({"places": tuple, "terrain": "x"}, "terrain has 'x'"),
        ({"places": tuple, "moves": "udlr"}, "moves must give"),
        ({"terrain": "S.G"}, "to use terrain or moves"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plots.grid(**{"task": YARD, **options})
