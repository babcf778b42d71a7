"""What a careful person would write first, with no tuning. Our speeds are ratios to these."""

import random
from collections import Counter

import numpy as np


def vectorized_testbed(rule, runs=2000, steps=1000, k=10):
    """A row for each run, float64, and a random number for each arm to break ties. It keeps only
    the mean reward and the optimal share: no regret, and no errors."""
    rng, run = np.random.default_rng(0), np.arange(runs)
    q_star = rng.normal(size=(runs, k))
    best_arm = q_star.argmax(axis=1)
    learned, pulls = np.zeros((2, runs, k))
    average, curves = np.zeros(runs), np.zeros((steps, 2))

    def greedy(scores):
        is_best = scores == scores.max(axis=1, keepdims=True)
        return (is_best * rng.random((runs, k))).argmax(axis=1)

    for t in range(1, steps + 1):
        if rule == "ε-greedy":
            arm = greedy(learned)
            arm = np.where(rng.random(runs) < 0.1, rng.integers(k, size=runs), arm)
        elif rule == "UCB":
            upper = learned + 2 * np.sqrt(np.log(t) / np.maximum(pulls, 1))
            arm = greedy(np.where(pulls == 0, np.inf, upper))
        else:
            odds = np.exp(learned - learned.max(axis=1, keepdims=True))
            pi = odds / odds.sum(axis=1, keepdims=True)
            arm = (pi.cumsum(axis=1)[:, :-1] < rng.random((runs, 1))).sum(axis=1)
        paid = q_star[run, arm] + rng.normal(size=runs)
        if rule == "gradient":
            average += (paid - average) / t
            slope = -pi
            slope[run, arm] += 1
            learned += 0.1 * (paid - average)[:, None] * slope
        else:
            pulls[run, arm] += 1
            learned[run, arm] += (paid - learned[run, arm]) / pulls[run, arm]
        curves[t - 1] = paid.mean(), (arm == best_arm).mean()
    return curves


def beta_draws(runs=2000, steps=1000, k=10):
    """Nothing but the draws that Thompson sampling needs."""
    rng = np.random.default_rng(0)
    counts = rng.integers(2, 51, size=(2, runs, k)).astype(float)
    for _ in range(steps):
        rng.beta(*counts)


def mabwiser_linucb(steps=300, k=10, features=10):
    """One online run: predict, then partial_fit, at every step."""
    from mabwiser.mab import MAB, LearningPolicy

    rng, arms = np.random.default_rng(0), list(range(k))
    truth = rng.normal(size=(k, features))
    bandit = MAB(arms, LearningPolicy.LinUCB(alpha=1.0), seed=0)
    bandit.fit(arms, np.zeros(k), np.zeros((k, features)))
    for x in rng.normal(size=(steps, 1, features)):
        arm = bandit.predict(x)
        bandit.partial_fit([arm], [x[0] @ truth[arm] + rng.normal()], x)


def gymnasium_blackjack(hands=20_000):
    """First-visit prediction of "stick on 20", by stepping Blackjack-v1."""
    import gymnasium

    env, won, seen = gymnasium.make("Blackjack-v1"), Counter(), Counter()
    env.reset(seed=0)
    for _ in range(hands):
        path, over = [env.reset()[0]], False
        while not over:
            observation, reward, over, _, _ = env.step(int(path[-1][0] < 20))
            path.append(observation)
        for state in path[:-1]:
            won[state] += reward
            seen[state] += 1
    return {state: won[state] / n for state, n in seen.items()}


def gradient_loop(episodes=5000, alpha=2e-5):
    """Gradient Monte Carlo on the 1000-state walk, an update at each step, with ten groups."""
    dice, x, theta = random.Random(0), np.eye(10).repeat(100, axis=0), np.zeros(10)
    for _ in range(episodes):
        path = [499]
        while 0 <= path[-1] < 1000:
            path.append(path[-1] + dice.choice((-1, 1)) * dice.randint(1, 100))
        G = 1.0 if path.pop() > 0 else -1.0
        for s in path:
            row = x[s]
            theta += alpha * (G - theta @ row) * row
    return theta
