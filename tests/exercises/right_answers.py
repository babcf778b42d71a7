"""Three right answers to each exercise, each written unlike the others and unlike the solution.

Those that draw numbers of their own use `own`, which the tests seed.
"""

import itertools
import math
import random
import statistics
from collections import Counter, defaultdict, deque
from fractions import Fraction

import numpy as np
import pandas as pd
from scipy import linalg, special

from rlcore.bandits import SimpleAgent
from rlcore.tasks import hand_value

own = random.Random(0)


def own_rng():
    return np.random.default_rng(own.getrandbits(32))


def shuffled_best(values):
    return max(own.sample(range(len(values)), len(values)), key=lambda a: values[a])


def by_probabilities(Q, epsilon, rng):
    best = max(Q) == Q
    return own.choices(range(len(Q)), epsilon / len(Q) + (1 - epsilon) * best / best.sum())[0]


def by_masking(Q, epsilon, rng):
    rng.random(own.randrange(3))
    if rng.uniform() >= epsilon:
        Q[max(Q) > Q] = np.nan
    return np.argmax(np.where(np.isnan(Q), -1, rng.random(len(Q))))


def ucb_by_exception(estimate, n, t, c):
    try:
        return estimate + math.sqrt(c * c * math.log(t) / n)
    except ZeroDivisionError:
        return math.inf


def gradient_in_place(H, action, reward, baseline, alpha):
    H -= alpha * (reward - baseline) * special.softmax(H)
    H[action] += alpha * (reward - baseline)
    return H


def gradient_by_arm(H, action, reward, baseline, alpha):
    total = sum(math.exp(h) for h in H)
    for a, h in enumerate(H):
        pi = math.exp(h) / total
        yield h + alpha * (reward - baseline) * (1 - pi if a == action else -pi)


class Optimist(SimpleAgent):
    def start(self, k, rng):
        self.sums, self.counts, self.Q = [4.0] * k, [1] * k, [4.0] * k

    def choose(self):
        return self.Q.index(max(self.Q))

    def update(self, action, reward):
        self.sums[action] += reward
        self.counts[action] += 1
        self.Q[action] = self.sums[action] / self.counts[action]


class Sampler(SimpleAgent):
    def start(self, k, rng):
        self.sums, self.precision, self.rng = np.zeros(k), np.ones(k), own_rng()

    def choose(self):
        noise = 0.7 * self.rng.standard_normal(len(self.sums))
        return (self.sums / self.precision + noise / self.precision**0.5).argmax()

    def update(self, action, reward):
        self.sums[action] += reward
        self.precision[action] += 1


class FixedBonus(SimpleAgent):
    def __init__(self, c=2.0):
        self.c = c

    def start(self, k, rng):
        self.seen, self.scores = defaultdict(lambda: (0, 0)), dict.fromkeys(range(k), math.inf)

    def choose(self):
        return max(self.scores, key=self.scores.get)

    def update(self, action, reward):
        n, total = self.seen[action] = self.seen[action][0] + 1, self.seen[action][1] + reward
        self.scores[action] = total / n + self.c / n**0.5


def beta_by_gammas(S, F, rng):
    rng.random(own.randrange(3))
    return np.argmin(rng.standard_gamma(F + 1) / rng.standard_gamma(S + 1))


def wins_in_a_loop(alphas, betas, samples, rng):
    shares = [0.0] * len(alphas)
    for _ in range(samples):
        draws = list(map(own.betavariate, alphas, betas))
        shares[draws.index(max(draws))] += 1 / samples
    return shares


def wins_by_rows(alphas, betas, samples, rng):
    draws = np.array([own_rng().beta(a, b, samples) for a, b in zip(alphas, betas, strict=True)])
    return (draws == draws.max(axis=0)).mean(axis=1)


def wins_counted(alphas, betas, samples, rng):
    rng.random(own.randrange(99))
    wins = Counter(rng.beta(betas, alphas, (samples, len(betas))).argmin(axis=1))
    return pd.Series([wins[a] for a in range(len(alphas))]) / samples


def cells_by_sums(history, contexts, k):
    sums, counts = np.zeros((2, contexts, k))
    for x, A, R in history:
        sums[x, A] += R
        counts[x, A] += 1
    return pd.DataFrame(sums / counts).fillna(0)


def cells_by_pooling(history, contexts, k):
    Q = np.zeros(contexts * k)
    for cell, steps in itertools.groupby(sorted(history), lambda step: step[0] * k + step[1]):
        Q[cell] = statistics.fmean(step[2] for step in steps)
    return Q.reshape(contexts, k)


def ridge_in_place(A, b, x, reward):
    for i in range(len(x)):
        A[i] += x[i] * x
        b[i] += reward * x[i]
    return A, b


def returns_in_a_deque(rewards, gamma):
    found = deque([rewards.pop()])
    while rewards:
        found.appendleft(rewards.pop() + gamma * found[0])
    return found


def visits_forwards(episodes):
    V, N = defaultdict(float), Counter()
    for episode in episodes:
        states = [S for S, _ in episode]
        for S in set(states):
            N[S] += 1
            V[S] += (sum(R for _, R in episode[states.index(S) :]) - V[S]) / N[S]
    return V


def visits_in_a_series(episodes):
    found = defaultdict(list)
    for episode in episodes:
        left, seen = sum(R for _, R in episode), set()
        for S, R in episode:
            found[S] += [left] * (S not in seen)
            seen.add(S)
            left -= R
    return pd.Series({S: np.mean(G) for S, G in found.items()})


def visits_by_state(episodes):
    def tails(state):
        cut = (list(itertools.dropwhile(lambda step: step[0] != state, e)) for e in episodes)
        return [math.fsum(R for _, R in tail) for tail in cut if tail]

    return {S: statistics.fmean(tails(S)) for episode in episodes for S, _ in episode}


def aces_demoted(cards):
    total, high = sum(11 if card == 1 else card for card in cards), cards.count(1)
    while total > 21 and high:
        total, high = total - 10, high - 1
    return total, high > 0


def best_of_all_sums(cards):
    sums = [sum(cards) + 10 * n for n in range(cards.count(1) + 1)]
    total = max((s for s in sums if s <= 21), default=sum(cards))
    return [total, total != sum(cards)]


def dealer_by_recursion(cards, deck):
    total, _ = aces_demoted(cards)
    return total if total > 16 else dealer_by_recursion(cards + deck[:1], deck[1:])


def dealer_in_place(cards, deck):
    for card in deck:
        if hand_value(cards)[0] >= 17:
            break
        cards.append(card)
    return hand_value(cards)[0]


def chart(total, dealer, usable_ace):
    soft, hard = [19, *[18] * 7, 19, 19], [17, 13, 13, 12, 12, 12, 17, 17, 17, 17]
    return "hit" if total < (soft if usable_ace else hard)[dealer - 1] else "stick"


def shared(q):
    best = q == q.max(axis=-1, keepdims=True)
    return best / best.sum(axis=-1, keepdims=True)


def one_at_random(q, epsilon=0):
    best = shuffled_best(q)
    return [epsilon / len(q) + (1 - epsilon) * (a == best) for a in range(len(q))]


def control_by_lists(task, epsilon, episodes, rng):
    """Shares ties, and improves all states at once."""
    Q, found = np.zeros((task.n_states, task.n_actions)), defaultdict(list)
    for _ in range(episodes):
        episode = task.episode(epsilon / task.n_actions + (1 - epsilon) * shared(Q), own_rng())
        pairs = [(S, A) for S, A, _ in episode]
        for pair in set(pairs):
            found[pair].append(sum(R for *_, R in episode[pairs.index(pair) :]))
            Q[pair] = np.mean(found[pair])
    return pd.DataFrame(epsilon / task.n_actions + (1 - epsilon) * shared(Q))


def control_by_every_visit(task, epsilon, episodes, rng):
    policy, sums, counts = task.uniform_policy().tolist(), Counter(), Counter()
    rng.random(own.randrange(99))
    for _ in range(episodes):
        episode, G = task.episode(policy, rng), 0
        while episode:
            S, A, R = episode.pop()
            G += R
            sums[S, A] += G
            counts[S, A] += 1
            q = [sums[S, a] / max(counts[S, a], 1) for a in range(task.n_actions)]
            policy[S] = one_at_random(q, epsilon)
    return policy


def control_from_optimism(task, epsilon, episodes, rng):
    Q, N = 50 + own_rng().random(task.allowed.shape), np.zeros(task.allowed.shape)
    for n in itertools.count():
        policy = np.array([one_at_random(q, epsilon) for q in Q])
        if n == episodes:
            return policy
        episode, G = task.episode(policy=policy, rng=own_rng()), 0
        for t in reversed(range(len(episode))):
            S, A, R = episode[t]
            G += R
            if (S, A) not in [step[:2] for step in episode[:t]]:
                N[S, A] += 1
                Q[S, A] = ((N[S, A] - 1) * Q[S, A] + G) / N[S, A]


RIGHT = {
    "incremental_mean": [
        lambda q, r, n: (q * (n - 1) + r) / n,
        lambda q, r, n: np.average([q, r], weights=[n - 1, 1]),
        lambda q, r, n: Fraction(q) * Fraction(n - 1, n) + Fraction(r) / n,
    ],
    "epsilon_greedy": [
        lambda Q, e, rng: own.randrange(len(Q)) if own.random() < e else shuffled_best(Q),
        by_probabilities,
        by_masking,
    ],
    "ucb_score": [
        ucb_by_exception,
        lambda q, n, t, c: q + c * (math.log(t) / n) ** 0.5 if n else float("inf"),
        lambda q, n, t, c: np.where(n > 0, q + c * np.sqrt(np.log(t)) / np.sqrt(n), np.inf),
    ],
    "gradient_update": [
        gradient_in_place,
        gradient_by_arm,
        lambda H, a, r, b, alpha: pd.Series(
            H - alpha * (b - r) * (np.eye(len(H))[a] - np.exp(H - special.logsumexp(H)))
        ),
    ],
    "MyAgent": [Optimist, Sampler, FixedBonus],
    "posterior_update": [
        lambda a, b, r: (a + r.count(1), b + r.count(0)),
        lambda a, b, r: np.add([a, b], np.bincount(np.array(r, int), minlength=2)[::-1]),
        lambda a, b, r: [sum(r, a), sum((1 - x for x in r), b)],
    ],
    "thompson_step": [
        lambda S, F, rng: max(range(len(S)), key=lambda a: own.betavariate(S[a] + 1, F[a] + 1)),
        beta_by_gammas,
        lambda S, F, rng: special.betaincinv(S + 1, F + 1, [own.random() for _ in S]).argmax(),
    ],
    "p_best": [wins_in_a_loop, wins_by_rows, wins_counted],
    "learn_per_context": [
        cells_by_sums,
        cells_by_pooling,
        lambda history, contexts, k: [
            [np.mean([R for *cell, R in history if cell == [x, a]] or 0) for a in range(k)]
            for x in range(contexts)
        ],
    ],
    "ridge_update": [
        ridge_in_place,
        lambda A, b, x, r: [A + x[:, None] * x, b + x * r],
        lambda A, b, x, r: (pd.DataFrame(A + np.einsum("i,j", x, x)), pd.Series(x) * r + b),
    ],
    "linucb_score": [
        lambda A, b, x, c: x @ np.linalg.inv(A) @ b + c * (x @ np.linalg.inv(A) @ x) ** 0.5,
        lambda A, b, x, c: (z := linalg.lstsq(A, x)[0]).dot(b) + c * math.sqrt(z.dot(x)),
        lambda A, b, x, c: (
            x @ linalg.solve(A, b) + c * linalg.norm(linalg.solve(np.linalg.cholesky(A), x))
        ),
    ],
    "returns": [
        returns_in_a_deque,
        lambda r, g: [sum(g**i * R for i, R in enumerate(r[t:])) for t in range(len(r))],
        lambda r, g: reversed(list(itertools.accumulate(r[::-1], lambda G, R: R + g * G))),
    ],
    "first_visit": [visits_forwards, visits_in_a_series, visits_by_state],
    "gradient_step": [
        lambda w, x, G, a: w - a * x * ((w * x).sum() - G),
        lambda w, x, G, a: (np.eye(len(x)) - a * np.outer(x, x)) @ w + a * G * x,
        lambda w, x, G, a: [w[i] + a * (G - np.dot(x, w)) * x[i] for i in range(len(w))],
    ],
    "value_of": [aces_demoted, best_of_all_sums, lambda cards: np.array(hand_value(cards))],
    "dealer_total": [
        dealer_by_recursion,
        dealer_in_place,
        lambda cards, deck: next(
            total for n in range(20) if (total := hand_value(cards + deck[:n])[0]) >= 17
        ),
    ],
    "my_strategy": [
        chart,
        lambda s, d, ace: np.str_(
            "hit" if s < (19 if ace else 12 if 1 < d < 7 else 17) else "stick"
        ),
        lambda s, d, ace: ["hit", "stick"][s > 17 or (not ace and (s > 15 or d in range(2, 7)))],
    ],
    "greedy_policy": [
        shared,
        lambda q: [one_at_random(row) for row in q],
        lambda q: pd.DataFrame(np.eye(q.shape[1], dtype=bool)[np.argsort(q)[:, -1]]),
    ],
    "soft_probabilities": [
        one_at_random,
        lambda q, e: e / len(q) + (1 - e) * shared(q),
        lambda q, e: deque(
            e * np.ones(len(q)) / len(q) + (1 - e) * np.eye(len(q))[q.argsort()[-1]]
        ),
    ],
    "my_control": [control_by_lists, control_by_every_visit, control_from_optimism],
}
RANDOM = {
    *("epsilon_greedy", "MyAgent", "thompson_step", "p_best"),
    *("greedy_policy", "soft_probabilities", "my_control"),
}
