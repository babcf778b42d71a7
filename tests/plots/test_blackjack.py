"""Blackjack's pictures put each state in its own cell."""

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.colors import to_rgb

from rlcore import exact, plots
from rlcore import montecarlo as mc
from rlcore.tasks import Blackjack
from tests.plots.test_montecarlo import Fixed, assert_in_view, heights, line

GAME = Blackjack()
BEST, TRUTH = exact.solve(GAME), exact.evaluate(GAME, GAME.stick_on(20))


def marked(figure, sign):
    """The states that carry a sign, as (sum, dealer's card, usable ace)."""
    return {
        (int(total), int(dealer), "no usable" not in ax.get_title())
        for ax in figure.axes[:2]
        for each in ax.lines
        if each.get_gid() == sign
        for dealer, total in each.get_xydata()
    }


def test_a_chart_shows_where_the_policy_sticks_and_where_it_is_wrong():
    policy, slip = BEST.policy.copy(), (13, 2, False)
    policy[GAME.state(slip)] = [0, 1]
    sticks = {state for state, row in zip(GAME.states, policy, strict=True) if row[0]}
    for given in exact.evaluate(GAME, policy), policy, 3 * policy - 5:
        picture = plots.strategy(given)
        figure = picture.figure()
        assert marked(figure, "S") == sticks
        assert marked(figure, "H") == set(GAME.states) - sticks
        assert marked(figure, "wrong") == {slip}
        assert picture.headline[0].endswith("1 cell is not optimal")
    hard = figure.axes[1]
    for label, total in ("S stick", 21), ("H hit", 12):
        colour = to_rgb(line(figure.axes[0], label).get_color())
        assert hard.images[0].get_array()[total - 12, 0].tolist() == pytest.approx(colour)
    (s,) = (each for each in hard.lines if each.get_gid() == "S")
    assert len(s.get_marker().vertices) > 20  # the curves of an S, not the 12 corners of an H
    row = picture.table().query("`not optimal`")
    assert row[["sum", "dealer", "usable ace", "action"]].to_numpy().tolist() == [[*slip, "hit"]]


def test_a_simulated_value_is_in_view_and_hides_the_wrong_cells():
    policy = GAME.stick_on(22)
    estimate = mc.predict(GAME, GAME.stick_on(17), episodes=40)
    picture = plots.strategy(exact.evaluate(GAME, policy), estimate)
    figure = assert_in_view(picture)
    assert heights(figure.axes[2], "simulated") == estimate.start_value.mean
    assert heights(figure.axes[2], "exact") == pytest.approx(-1)
    assert not marked(figure, "wrong")
    assert "not optimal" not in picture.table()


def test_a_students_runs_get_a_chart():
    runs = mc.learn(GAME, Fixed(1), episodes=2, runs=2)
    for picture in plots.strategy(runs), plots.control(GAME, runs):
        assert marked(assert_in_view(picture), "H") == set(GAME.states)


def test_control_charts_the_chosen_run_and_leaves_unseen_states_open():
    runs = mc.learn(GAME, mc.OnPolicy(), episodes=300, runs=3)
    figure = assert_in_view(plots.control(GAME, runs, run=2))
    hits = {state for state, row in zip(GAME.states, runs.greedy[2], strict=True) if row[1] == 1}
    unseen = {state for state, q in zip(GAME.states, runs.q[2], strict=True) if np.isnan(q).all()}
    assert marked(figure, "H") == hits
    assert set() < unseen <= marked(figure, "?")


@pytest.mark.parametrize(
    ("cards", "moves", "words"),
    [
        ([10, 10, 10, 8], ["stick"], "You win: 20 to 18."),
        ([10, 8, 10, 8], ["stick"], "You draw: 18 to 18."),
        ([10, 7, 10, 8], ["stick"], "You lose: 17 to 18."),
        ([10, 7, 10, 6, 10], ["stick"], "You win: the dealer is bust."),
        ([10, 7, 10, 8, 10], ["hit"], "You lose: you are bust."),
        ([10, 1, 10, 8], [], "You win, with a natural."),
    ],
)
def test_a_finished_hand_says_how_it_ended(cards, moves, words):
    hand = Blackjack(naturals=True).deal(cards=cards)
    for move in moves:
        getattr(hand, move)()
    assert plots.hands([hand], BEST).headline[0].startswith(words)


def test_the_table_shows_the_hand_as_it_was_with_the_values_of_the_last_choice():
    hand = GAME.deal(cards=[10, 3, 1, 9, 2])
    hand.hit()
    picture = plots.hands([hand], BEST)
    hand.stick()
    cloth, bars = picture.figure().axes
    assert [text.get_text() for text in cloth.texts] == [
        *("A", "dealer shows"),
        *("10", "3", "2", "you: 15"),
    ]
    assert [bar.get_height() for bar in bars.patches] == BEST.q[GAME.state(13, 1)].tolist()


def test_a_surface_rises_and_its_error_shows_where_the_estimate_is_high():
    v = TRUTH.v.copy()
    v[GAME.state(14, 9, True)] += 0.5
    v[GAME.state(12, 1, False)] = np.nan
    soft, soft_exact, soft_map, hard, _, hard_map = plots.surfaces({"v": v}, TRUTH).figure().axes
    red = np.isclose(soft_map.images[0].get_array(), colormaps["RdBu_r"](1.0)).all(axis=2)
    assert np.argwhere(red).tolist() == [[14 - 12, 9 - 1]]
    assert hard_map.lines[0].get_xydata().tolist() == [[1, 12]]
    assert len(hard.collections[0].get_paths()) == 80
    mine, key = (
        np.array([path.vertices[:4, 1] for path in ax.collections[0].get_paths()])
        for ax in (soft, soft_exact)
    )
    assert np.count_nonzero(mine > key) == np.count_nonzero(mine != key) == 4


def test_surfaces_take_runs_and_q_and_hold_a_wild_estimate():
    runs = mc.learn(GAME, mc.FirstVisit(TRUTH.policy), episodes=50)
    picture = plots.surfaces([runs, 9 * BEST.q], BEST, angle=90)
    drawn = picture.table()["estimate"].to_numpy()
    assert drawn == pytest.approx(np.append(runs.v, 9 * BEST.v), nan_ok=True)
    ax = assert_in_view(picture).axes[1]
    corners = np.concatenate([path.vertices for path in ax.collections[0].get_paths()])
    assert all(ax.viewLim.contains(*corner) for corner in corners)


def test_each_count_is_written_in_its_cell():
    soft, hard = plots.visit_counts(np.arange(200), TRUTH).figure().axes
    for ax, ace in (soft, True), (hard, False):
        for text in ax.texts:
            dealer, total = text.get_position()
            assert int(text.get_text()) == GAME.state(total, dealer, ace)
    assert "in 1 hand:" in repr(plots.visit_counts(mc.predict(GAME, BEST.policy, episodes=1), BEST))


def test_action_values_are_those_of_hard_hands_against_a_10():
    states = [GAME.state(total, 10) for total in range(12, 22)]
    runs = mc.learn(GAME, Fixed(1), episodes=2)
    plain, students = assert_in_view(plots.action_values([4 * BEST.q, runs], TRUTH)).axes
    for action, name in enumerate(GAME.actions):
        assert (heights(plain, f"Q(s, {name})") == 4 * BEST.q[states, action]).all()
        assert (heights(students, f"Q(s, {name})") == action).all()
    assert (plain.lines[0].get_ydata() == TRUTH.q[states, 0]).all()


def test_a_table_of_first_guesses_is_scored_and_not_said_to_have_been_seen():
    game = Blackjack()
    truth = exact.evaluate(game, game.stick_on(20))
    half = np.where([True, False], truth.q + 0.25, np.nan)
    size = np.sqrt(np.mean(truth.q**2))
    assert plots.action_values({"blank": np.zeros((200, 2)), "half": half}, truth).headline == [
        f"blank: values for 400 of 400 pairs, root mean square error {size:.2}",
        "half: values for 200 of 400 pairs, root mean square error 0.25",
    ]
