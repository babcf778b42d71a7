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
        assert picture.headline[0].endswith("1 cell is not optimal.")
    hard = figure.axes[1]
    for label, total in ("S stick", 21), ("H hit", 12):
        colour = to_rgb(line(figure.axes[0], label).get_color())
        assert hard.images[0].get_array()[total - 12, 0].tolist() == pytest.approx(colour)
    (s,) = (each for each in hard.lines if each.get_gid() == "S")
    assert len(s.get_marker().vertices) > 20  # the curves of an S, not the 12 corners of an H
    row = picture.table().query("`not optimal`")
    assert row[["sum", "dealer", "usable ace", "action"]].to_numpy().tolist() == [[*slip, "hit"]]


def test_a_simulated_value_is_in_view_and_hides_the_wrong_cells():
    policy = GAME.stick_on(21)
    estimate = mc.predict(GAME, policy, episodes=40)
    picture = plots.strategy(exact.evaluate(GAME, policy), estimate)
    figure = assert_in_view(picture)
    assert heights(figure.axes[2], "simulated") == estimate.start_value.mean
    assert heights(figure.axes[2], "exact") == pytest.approx(
        exact.evaluate(GAME, policy).start_value
    )
    assert not marked(figure, "wrong")
    assert "not optimal" not in picture.table()


def test_a_students_runs_get_a_chart():
    runs = mc.learn(GAME, Fixed(1), episodes=2, runs=2)
    for picture in plots.strategy(runs), plots.control(GAME, runs):
        assert marked(assert_in_view(picture), "H") == set(GAME.states)


def test_control_charts_the_first_run_and_leaves_unseen_states_open():
    runs = mc.learn(GAME, mc.OnPolicy(), episodes=300, runs=3)
    figure = assert_in_view(plots.control(GAME, runs))
    hits = {state for state, row in zip(GAME.states, runs.greedy[0], strict=True) if row[1] == 1}
    unseen = {state for state, q in zip(GAME.states, runs.q[0], strict=True) if np.isnan(q).all()}
    assert marked(figure, "H") == hits
    assert set() < unseen <= marked(figure, "?")


@pytest.mark.parametrize(
    ("cards", "moves", "words"),
    [
        ([10, 10, 10, 8], ["stick"], "You win with 20 against 18,"),
        ([10, 8, 10, 8], ["stick"], "You draw with 18 against 18,"),
        ([10, 7, 10, 8], ["stick"], "You lose with 17 against 18,"),
        ([10, 7, 10, 6, 10], ["stick"], "You win because the dealer is bust,"),
        ([10, 7, 10, 8, 10], ["hit"], "You lose because you are bust,"),
        ([10, 1, 10, 8], [], "You win with a natural,"),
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
    assert bars.get_title() == "hard 13 against A"
    assert [bar.get_height() for bar in bars.patches] == BEST.q[GAME.state(13, 1)].tolist()


def test_finished_hands_update_the_estimate_of_the_first_state():
    lost, other, won = (GAME.deal(cards=[10, card, 10, 8, 4]) for card in (6, 9, 2))
    lost.stick()
    other.stick()
    won.hit()  # This hand passes through the same 16, on its way from 12.
    won.stick()
    last = GAME.deal(cards=[10, 6, 10, 6, 10])
    last.stick()
    played = [lost, other, won, last]
    sums = "V ← −1.00 + 1/3 × (1 − (−1.00)) = −0.33"
    assert plots.hands(played, BEST).headline[0].endswith(f"hard 16 against 10: {sums}.")
    side = assert_in_view(plots.hands(played, BEST, watch=4)).axes[1]
    assert side.get_title() == sums
    assert line(side, "estimate V").get_ydata() == pytest.approx([0, -1, -1, -1 / 3])
    assert line(side, "return G").get_xydata().tolist() == [[1, -1], [3, -1], [4, 1]]
    assert plots.hands(played, BEST, watch=1).figure().axes[1].get_xlim() == side.get_xlim()
    for given, watch in (played, 0), (played, 5), ([GAME.deal()], 1):
        with pytest.raises(ValueError, match="watch"):
            plots.hands(given, BEST, watch=watch)


def test_one_row_of_surfaces_with_marked_values():
    for ace, text in (False, "sum 12: −0.57"), (True, "sum 12: −0.29"):
        figure = plots.surfaces(TRUTH.v, TRUTH, usable_ace=ace, mark=[12]).figure()
        assert [entry.get_text() for entry in figure.legends[0].texts] == [text]
    with pytest.raises(ValueError, match="sum"):
        plots.surfaces(TRUTH.v, TRUTH, mark=[11])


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


def test_the_colour_bars_give_the_value_and_the_error_of_each_colour():
    soft, _, soft_map, _, hard_exact, _ = plots.surfaces(TRUTH.v * 0 + 0.5, TRUTH).figure().axes

    def colour_of(parent, value):
        (bar,) = (each for each in parent.collections if each.get_gid() == "colour bar")
        low, _, high, _ = (text.get_text().replace("−", "-") for text in parent.texts[-4:])
        assert bar.get_clim() == (float(low), float(high))
        return bar.to_rgba(value)

    assert soft.collections[0].get_facecolors()[0] == pytest.approx(colour_of(hard_exact, 0.5))
    error = 0.5 - TRUTH.v[GAME.state(13, 2, True)]
    assert soft_map.images[0].get_array()[1, 1].tolist() == pytest.approx(
        colour_of(soft_map, error)
    )
    assert not soft.figure.legends


def test_surfaces_take_runs_and_hold_a_wild_estimate():
    runs = mc.learn(GAME, mc.FirstVisit(BEST.policy), episodes=50)
    picture = plots.surfaces([runs, 9 * BEST.v], BEST, angle=90)
    drawn = picture.table()["estimate"].to_numpy()
    assert drawn == pytest.approx(np.append(runs.v, 9 * BEST.v), nan_ok=True)
    ax = assert_in_view(picture).axes[1]
    corners = np.concatenate([path.vertices for path in ax.collections[0].get_paths()])
    assert all(ax.viewLim.contains(*corner) for corner in corners)


def test_each_count_is_written_in_its_cell():
    estimate = mc.predict(GAME, TRUTH.policy, episodes=3000)
    soft, hard = plots.visit_counts(estimate, TRUTH).figure().axes
    for ax, ace in (soft, True), (hard, False):
        assert len(ax.texts) == 100
        for text in ax.texts:
            dealer, total = text.get_position()
            assert int(text.get_text()) == estimate.visits[GAME.state(total, dealer, ace)]
    assert "In 1 hand," in repr(plots.visit_counts(mc.predict(GAME, BEST.policy, episodes=1), BEST))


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
    picture = plots.action_values({"blank": np.zeros((200, 2)), "half": half}, truth)
    assert picture.summary.to_numpy().tolist() == [
        [f"{size:.2}", "400 of 400"],
        ["0.25", "200 of 400"],
    ]
