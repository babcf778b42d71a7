"""Right answers that work in another way than the solutions. The tests make mistakes in them."""

import numpy as np

from rlcore import montecarlo as mc
from rlcore.bandits import SimpleAgent


class Elimination(SimpleAgent):
    def __init__(self, c):
        self.c = c

    def start(self, k, rng):
        self.Q, self.N = np.zeros(k), np.zeros(k)
        self.alive, self.waiting = list(range(k)), list(range(k))

    def choose(self):
        return self.waiting[0]

    def update(self, action, reward):
        self.N[action] += 1
        self.Q[action] += (reward - self.Q[action]) / self.N[action]
        self.waiting.remove(action)
        if not self.waiting:  # The round is over, so all arms that are alive have the same N.
            width = self.c * np.sqrt(np.log(self.N.sum()) / self.N[action])
            highest_lower = max(self.Q[a] for a in self.alive) - width
            self.alive = [a for a in self.alive if self.Q[a] + width >= highest_lower]
            self.waiting = list(self.alive)


class NormalThompson(SimpleAgent):
    def __init__(self, m0, s0, sigma):
        self.m0, self.s0, self.sigma = m0, s0, sigma

    def start(self, k, rng):
        self.rng, self.n, self.total = rng, np.zeros(k), np.zeros(k)

    def choose(self):
        variance = 1 / (1 / self.s0**2 + self.n / self.sigma**2)
        mean = variance * (self.m0 / self.s0**2 + self.total / self.sigma**2)
        draws = mean + np.sqrt(variance) * self.rng.standard_normal(len(mean))
        return int(draws.argmax())

    def update(self, action, reward):
        self.n[action] += 1
        self.total[action] += reward


class LinearPolicy(SimpleAgent):
    def __init__(self, features, alpha):
        self.features, self.alpha = features, alpha

    def start(self, k, rng):
        self.rng, self.theta = rng, np.zeros((k, self.features))
        self.t, self.baseline = 0, 0.0

    def observe(self, x):
        self.x = x

    def choose(self):
        weights = np.exp(self.theta @ self.x)
        self.pi = weights / weights.sum()
        return int(self.rng.choice(len(self.pi), p=self.pi))

    def update(self, action, reward):
        self.t += 1
        self.baseline += (reward - self.baseline) / self.t
        chosen = np.arange(len(self.pi)) == action
        self.theta += self.alpha * (reward - self.baseline) * np.outer(chosen - self.pi, self.x)


def first_visit(episodes):
    seen = {}
    for episode in episodes:
        G, first = 0.0, {}
        for S, R in reversed(episode):
            G += R
            first[S] = G  # An earlier visit overwrites a later one.
        for S, G in first.items():
            seen.setdefault(S, []).append(G)
    return {S: sum(found) / len(found) for S, found in seen.items()}


class Neighbours(mc.SimpleLearner):
    def __init__(self, policy, reach):
        self.policy, self.reach = policy, reach

    def start(self, task, rng):
        self.gamma = task.discount
        self.V, self.N = np.zeros(task.n_states), np.zeros(task.n_states)

    def update(self, episode):
        G = 0.0
        for S, _, R in reversed(episode):
            G = R + self.gamma * G
            near = slice(max(S - self.reach, 0), S + self.reach + 1)
            self.N[near] += 1
            self.V[near] += (G - self.V[near]) / self.N[near]


class ActionValues(mc.SimpleLearner):
    exploring_starts = True

    def __init__(self, policy):
        self.policy = policy

    def start(self, task, rng):
        self.gamma = task.discount
        self.Q, self.N = np.zeros(self.policy.shape), np.zeros(self.policy.shape)

    def update(self, episode):
        G, first = 0.0, {}
        for S, A, R in reversed(episode):
            G = R + self.gamma * G
            first[S, A] = G  # An earlier visit overwrites a later one.
        for pair, G in first.items():
            self.N[pair] += 1
            self.Q[pair] += (G - self.Q[pair]) / self.N[pair]


class MyControl(mc.SimpleLearner):
    def __init__(self, epsilon):
        self.epsilon = epsilon

    def start(self, task, rng):
        self.policy, self.gamma = task.uniform_policy(), task.discount
        self.Q, self.N = np.zeros(self.policy.shape), np.zeros(self.policy.shape)

    def update(self, episode):
        G, first = 0.0, {}
        for S, A, R in reversed(episode):
            G = R + self.gamma * G
            first[S, A] = G  # An earlier visit overwrites a later one.
        for (S, A), G in first.items():
            self.N[S, A] += 1
            self.Q[S, A] += (G - self.Q[S, A]) / self.N[S, A]
            self.policy[S] = self.epsilon / len(self.Q[S])
            self.policy[S, self.Q[S].argmax()] += 1 - self.epsilon
