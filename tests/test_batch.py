import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from rlcore.batch import add, categorical, normal, pick, random_argmax, softmax
from tests.support import assert_frequencies

tables = arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-1e6, 1e6))


def columns(column, runs):
    return np.tile(np.array(column, dtype=float)[:, None], runs)


@given(tables)
def test_random_argmax_picks_a_maximum(table):
    actions = random_argmax(table, np.random.default_rng(0))
    assert (pick(table, actions) == table.max(axis=0)).all()


@pytest.mark.parametrize("top", [0.0, -3.5, 1e9, np.inf])
def test_tied_arms_are_equally_likely(top):
    table = columns([top, -1e12, top, top, -1e12], 30_000)
    assert_frequencies(random_argmax(table, np.random.default_rng(0)), [1 / 3, 0, 1 / 3, 1 / 3, 0])


@pytest.mark.parametrize("k", [255, 256, 257, 1000])
def test_many_tied_arms(k):
    actions = random_argmax(np.zeros((k, 4000)), np.random.default_rng(0))
    assert_frequencies(actions // -(-k // 2), [-(-k // 2) / k, k // 2 / k])
    assert (random_argmax(columns(range(k), 3), np.random.default_rng(0)) == k - 1).all()


def test_a_nan_score_is_an_error():
    with pytest.raises(ValueError, match="NaN"):
        random_argmax(np.array([[1.0, 1.0], [1.0, np.nan]]), np.random.default_rng(0))


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("runs", [100, 20_000])
def test_categorical_follows_the_weights(runs, repeats):
    rng, weights = np.random.default_rng(0), np.tile([0, 1, 3, 0, 4, 0], repeats)
    draws = [categorical(columns(weights, runs), rng) for _ in range(20_000 // runs)]
    assert_frequencies(np.concatenate(draws), weights / weights.sum())


def test_softmax_is_the_formula():
    expected = np.exp([2.0, 4.0, 0.0]) / np.exp([2.0, 4.0, 0.0]).sum()
    assert softmax(columns([1001, 1002, 1000], 1), 0.5)[:, 0] == pytest.approx(expected)


@given(tables, st.sampled_from([1e-300, 1e-3, 1, 1e12]))
def test_softmax_never_overflows(table, temperature):
    assert softmax(table, temperature).sum(axis=0) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("order", ["C", "F"])
def test_add_reaches_each_runs_own_entry(order):
    table = np.zeros((2, 3), order=order)
    add(table, np.array([1, 0, 1]), np.array([1.0, 2.0, 3.0]))
    assert table.tolist() == [[0, 2, 0], [1, 0, 3]]


def test_add_never_truncates():
    table, actions = np.full((2, 2), 5), np.array([0, 1])
    with pytest.raises(TypeError, match=r"table must hold floats .* np.full\(shape, 5.0\)"):
        add(table, actions, np.array([1.0, -0.5]))
    add(table, actions, np.array([1.0, 0.0]))
    add(table, actions, 1)
    assert table.tolist() == [[7, 5], [5, 6]]


def test_small_whole_numbers_serve_as_actions_and_weights():
    table = columns([0, 0, 200], 200)
    assert (pick(table, np.full(200, 2, dtype=np.uint8)) == 200).all()
    assert (categorical(table.astype(np.uint8), np.random.default_rng(0)) == 2).all()


@pytest.mark.parametrize("sd", [0, 1, 2.5])
def test_normal_draws_as_numpy_does(sd):
    means = np.arange(6.0).reshape(2, 3)
    expected = np.random.default_rng(0).normal(means, sd)
    assert normal(means, sd, np.random.default_rng(0)) == pytest.approx(expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.uint64])
def test_actions_may_have_any_integer_type(dtype):
    table, actions = np.zeros((3, 200)), np.full(200, 2, dtype)
    add(table, actions, 1.0)
    assert table.sum(axis=1).tolist() == [0, 0, 200]
    assert pick(table, actions).tolist() == [1] * 200
