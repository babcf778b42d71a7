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

from rlcore import montecarlo as mc
from rlcore.bandits import SimpleAgent
from rlcore.bayes import Normal
from rlcore.exercises.checker import lesson_exercises
from rlcore.tasks import hand_value

EXERCISES = dict(lesson_exercises())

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


class ShuffledRounds(SimpleAgent):
    def __init__(self, c):
        self.c = c

    def start(self, k, rng):
        self.paid, self.t, self.round = {a: [] for a in range(k)}, 0, own.sample(range(k), k)

    def choose(self):
        self.t += 1
        return self.round.pop()

    def update(self, action, reward):
        self.paid[action].append(reward)
        if not self.round:
            bounds = {
                a: [
                    sum(R) / len(R) + c * (math.log(self.t) / len(R)) ** 0.5
                    for c in (-self.c, self.c)
                ]
                for a, R in self.paid.items()
            }
            for a, b in itertools.permutations(bounds, 2):
                if bounds[a][1] < bounds[b][0]:
                    self.paid.pop(a, None)
            self.round = own.sample(list(self.paid), len(self.paid))


class LeastPulled(SimpleAgent):
    """Drops arms when it is asked to choose, and marks them by an endless count."""

    def __init__(self, width=1.0):
        self.width = width

    def start(self, k, rng):
        self.sums, self.N, self.t = np.zeros(k), np.zeros(k), 0

    def choose(self):
        alive, n = np.isfinite(self.N), self.N.min()
        if n and (self.N[alive] == n).all():
            gaps = self.sums[alive].max() - self.sums
            self.N[gaps > 2 * self.width * np.sqrt(n * np.log(self.t))] = np.inf
        return self.N.argmin()

    def update(self, action, reward):
        self.t += 1
        self.N[action] += 1
        self.sums[action] += reward


class RoundsByGenerator(ShuffledRounds):
    def start(self, k, rng):
        self.sums, self.arms = Counter(), self.rounds(set(range(k)))

    def rounds(self, alive):
        t = 0
        for n in itertools.count(1):
            yield from sorted(alive, reverse=True)
            t += len(alive)
            bar = max(self.sums[a] for a in alive) / n - 2 * self.c * math.sqrt(math.log(t) / n)
            alive -= {a for a in alive if self.sums[a] / n < bar}

    def choose(self):
        return next(self.arms)

    def update(self, action, reward):
        self.sums[action] += reward


class OneRewardAtATime(SimpleAgent):
    def __init__(self, mean, sd, noise):
        self.prior, self.noise = (mean, sd**2), noise**2

    def start(self, k, rng):
        self.beliefs = [self.prior] * k

    def choose(self):
        draws = [own.gauss(m, v**0.5) for m, v in self.beliefs]
        return draws.index(max(draws))

    def update(self, action, reward):
        m, v = self.beliefs[action]
        gain = v / (v + self.noise)
        self.beliefs[action] = m + gain * (reward - m), (1 - gain) * v


class DrawsAhead(SimpleAgent):
    """Keeps imagined data, and draws its next arm as soon as it has learned."""

    def __init__(self, m0, s0, sigma):
        self.m0, self.worth, self.sigma = m0, (sigma / s0) ** 2, sigma

    def start(self, k, rng):
        self.n, self.sums = np.full(k, self.worth), np.full(k, self.worth * self.m0)
        self.rng = own_rng()
        self.draw()

    def draw(self):
        self.next = np.argmin(self.rng.normal(-self.sums, self.sigma * self.n**0.5) / self.n)

    def choose(self):
        return self.next

    def update(self, action, reward):
        self.n[action] += 1
        self.sums[action] += reward
        self.draw()


class ByOurPosteriors(SimpleAgent):
    def __init__(self, m0, s0, sigma):
        self.prior = Normal(m0, s0, sigma)

    def start(self, k, rng):
        self.beliefs, self.rng = dict.fromkeys(range(k), self.prior), rng
        rng.random(own.randrange(3))

    def choose(self):
        return max(
            self.beliefs, key=lambda a: self.rng.normal(self.beliefs[a].mean, self.beliefs[a].sd)
        )

    def update(self, action, reward):
        self.beliefs[action] = self.beliefs[action].update([reward])


class PolicyInLists(SimpleAgent):
    def __init__(self, d, step):
        self.d, self.step = d, step

    def start(self, k, rng):
        self.theta, self.rewards = [[0.0] * self.d for _ in range(k)], []

    def observe(self, x):
        self.x = list(x)
        self.odds = [
            math.exp(sum(w * v for w, v in zip(row, x, strict=True))) for row in self.theta
        ]

    def choose(self):
        return own.choices(range(len(self.odds)), self.odds)[0]

    def update(self, action, reward):
        self.rewards.append(reward)
        size = self.step * (reward - statistics.fmean(self.rewards))
        for a, row in enumerate(self.theta):
            for i in range(self.d):
                row[i] += size * ((a == action) - self.odds[a] / sum(self.odds)) * self.x[i]


class PolicyByGumbel(PolicyInLists):
    def start(self, k, rng):
        self.theta, self.total, self.t, self.rng = np.zeros((self.d, k)), 0, 0, own_rng()

    def observe(self, x):
        self.x, self.H = x, x @ self.theta

    def choose(self):
        return np.argmax(self.H + self.rng.gumbel(size=len(self.H)))

    def update(self, action, reward):
        self.total, self.t = self.total + reward, self.t + 1
        step = self.step * (reward - self.total / self.t) * self.x
        self.theta -= step[:, None] * special.softmax(self.H)
        self.theta[:, action] += step


class PolicyByInversion(PolicyInLists):
    """Keeps each step's context and push, and no weights."""

    def start(self, k, rng):
        self.contexts, self.pushes, self.mean = np.zeros((0, self.d)), np.zeros((0, k)), 0

    def observe(self, x):
        odds = np.exp(self.contexts @ x @ self.pushes)
        self.pi, self.contexts = odds / odds.sum(), np.vstack([self.contexts, x])

    def choose(self):
        return np.searchsorted(self.pi.cumsum()[:-1], own.random())

    def update(self, action, reward):
        self.mean += (reward - self.mean) / len(self.contexts)
        self.pi[action] -= 1
        self.pushes = np.vstack([self.pushes, self.step * (self.mean - reward) * self.pi])


def discounted(episode, gamma):
    return [
        sum(gamma**i * R for i, (*_, R) in enumerate(episode[t:]) if R) for t in range(len(episode))
    ]


class NeighboursByMask(mc.SimpleLearner):
    def __init__(self, pi, width):
        self.policy, self.width = pi, width

    def start(self, task, rng):
        self.task, (self.V, self.sums, self.N) = task, np.zeros((3, task.n_states))

    def update(self, episode):
        near = abs(np.c_[: len(self.V)] - [S for S, *_ in episode]) <= self.width
        self.sums += near @ discounted(episode, self.task.discount)
        self.N += near.sum(axis=1)
        self.V = self.sums / np.maximum(self.N, 1)


class NeighboursOnDemand(NeighboursByMask):
    def start(self, task, rng):
        self.gamma, self.sums, self.N = task.discount, [0.0] * task.n_states, [0] * task.n_states

    def update(self, episode):
        G = 0
        while episode:
            S, _, R = episode.pop()
            self.sums[S] += (G := R + self.gamma * G)
            self.N[S] += 1

    @property
    def V(self):
        sums, N = (
            np.convolve(row, np.ones(2 * self.width + 1))[self.width :][: len(row)]
            for row in (self.sums, self.N)
        )
        return np.divide(sums, N, out=np.zeros(len(N)), where=N > 0)


class NeighboursInALoop(NeighboursByMask):
    def start(self, task, rng):
        self.gamma, self.V, self.N = task.discount, [0] * task.n_states, Counter()

    def update(self, episode):
        for (S, *_), G in zip(episode, discounted(episode, self.gamma), strict=True):
            for s in range(S - self.width, S + self.width + 1):
                if 0 <= s < len(self.V):
                    self.V[s] = (self.N[s] * self.V[s] + G) / (self.N[s] + 1)
                    self.N[s] += 1


class PairsInLists(mc.SimpleLearner):
    exploring_starts = True

    def __init__(self, policy):
        self.policy = policy

    def start(self, task, rng):
        self.gamma, self.found = task.discount, defaultdict(list)
        self.Q = np.zeros((task.n_states, task.n_actions))

    def update(self, episode):
        pairs, G = [step[:2] for step in episode], discounted(episode, self.gamma)
        for pair in set(pairs):
            self.found[pair].append(G[pairs.index(pair)])
            self.Q[pair] = statistics.fmean(self.found[pair])


class PairsBySums(PairsInLists):
    def start(self, task, rng):
        self.gamma, (self.Q, self.sums, self.N) = task.discount, np.zeros((3, *task.allowed.shape))

    def update(self, episode):
        seen = np.zeros(self.Q.shape, bool)
        for (S, A, _), G in zip(episode, discounted(episode, self.gamma), strict=True):
            self.sums[S, A] += G * ~seen[S, A]
            seen[S, A] = True
        self.N += seen
        self.Q = self.sums / self.N.clip(1)


class PairsLookingBack(mc.SimpleLearner):
    """Asks for its exploring starts when it is made, and keeps its table in lists."""

    def __init__(self, pi):
        self.policy, self.exploring_starts = pi.tolist(), True

    def start(self, task, rng):
        self.task, self.N = task, Counter()
        self.Q = [[0] * task.n_actions for _ in task.states]

    def update(self, episode):
        G = 0
        for t in range(len(episode) - 1, -1, -1):
            S, A, R = episode[t]
            G = self.task.discount * G + R
            if all((s, a) != (S, A) for s, a, _ in episode[:t]):
                self.N[S, A] += 1
                self.Q[S][A] += (G - self.Q[S][A]) / self.N[S, A]


class ControlSharingTies(PairsInLists):
    exploring_starts = False

    def __init__(self, eps):
        self.eps = eps

    @property
    def policy(self):
        return self.eps / self.Q.shape[1] + (1 - self.eps) * shared(self.Q)


class ControlByImprove(PairsBySums):
    exploring_starts = False

    def __init__(self, epsilon=0.1):
        self.epsilon = epsilon

    def start(self, task, rng):
        super().start(task, rng)
        self.policy = task.uniform_policy()

    def update(self, episode):
        super().update(episode)
        self.policy = mc.improve(self.Q, epsilon=self.epsilon)


class ControlTossingForTies(PairsLookingBack):
    def __init__(self, epsilon):
        self.epsilon = epsilon

    def start(self, task, rng):
        super().start(task, rng)
        self.policy = task.uniform_policy().tolist()

    def update(self, episode):
        super().update(episode)
        for S, _, _ in episode:
            self.policy[S] = one_at_random(self.Q[S], self.epsilon)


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
    "Elimination": [ShuffledRounds, LeastPulled, RoundsByGenerator],
    "NormalThompson": [OneRewardAtATime, DrawsAhead, ByOurPosteriors],
    "LinearPolicy": [PolicyInLists, PolicyByGumbel, PolicyByInversion],
    "Neighbours": [NeighboursByMask, NeighboursOnDemand, NeighboursInALoop],
    "ActionValues": [PairsInLists, PairsBySums, PairsLookingBack],
    "MyControl": [ControlSharingTies, ControlByImprove, ControlTossingForTies],
}
RANDOM = {
    *("epsilon_greedy", "MyAgent", "thompson_step", "p_best"),
    *("greedy_policy", "soft_probabilities"),
}
