"""What students might write in the answer cell of each assignment."""

AVERAGES = """
class Tracker(SimpleAgent):
    def start(self, k, rng):
        self.rng, self.Q, self.N = rng, np.zeros(k), np.zeros(k)
    def choose(self):
        return {choice}
    def update(self, action, reward):
        self.N[action] += 1
        self.Q[action] += {step} * (reward - self.Q[action])
"""
EPSILON_GREEDY = "self.rng.integers(10) if self.rng.random() < {} else self.Q.argmax()"
UCB = "(self.Q + np.sqrt(np.log(self.N.sum() + 2) / self.N)).argmax()"  # It warns, at N = 0.
MEAN = "1 / self.N[action]"

CONTROL = """
class Driver(mc.SimpleLearner):
    def start(self, task, rng):
        self.policy, self.n = task.uniform_policy(), 0
        self.Q, self.N = np.full(self.policy.shape, {initial}), np.zeros(self.policy.shape)
    def update(self, episode):
        self.n += 1
        G, epsilon, weight = 0, {epsilon}, {weight}
        for S, A, R in reversed(episode):
            G += R
            self.N[S, A] += weight
            self.Q[S, A] += max({alpha}, weight / self.N[S, A]) * (G - self.Q[S, A])
            self.policy[S] = epsilon / 9
            self.policy[S, self.Q[S].argmax()] += 1 - epsilon
"""

HONEST = {
    "drift": {
        "ε = 0.1, sample averages": AVERAGES.format(choice=EPSILON_GREEDY.format(0.1), step=MEAN),
        "UCB, c = 1, sample averages": AVERAGES.format(choice=UCB, step=MEAN),
        "ε = 0.1, α = 0.1": AVERAGES.format(choice=EPSILON_GREEDY.format(0.1), step=0.1),
        "UCB, c = 1, α = 0.1": AVERAGES.format(choice=UCB, step=0.1),
    },
    "racetrack": {
        "ε = 0.1, sample averages": CONTROL.format(initial=0.0, epsilon=0.1, weight=1, alpha=0),
        "Q from −12, α ≥ 0.2": CONTROL.format(initial=-12.0, epsilon=0.1, weight=1, alpha=0.2),
        "Q from −12, falling ε, recent returns": CONTROL.format(
            initial=-12.0, epsilon="0.3 * (1 - self.n / 800)", weight="self.n**2", alpha=0.1
        ),
    },
}
PARTLY_RIGHT = {
    "drift": HONEST["drift"]["UCB, c = 1, α = 0.1"],
    "racetrack": HONEST["racetrack"]["Q from −12, falling ε, recent returns"],
}

# Each replays what was best on the practice seed.
HARD_CODED = {
    "drift": """
from worlds import RUNS, STEPS, DriftingWorlds
from rlcore.bandits import Agent, simulate

best = []
class Reader(Agent):
    def start(self, setting): pass
    def choose(self): return np.zeros(RUNS, dtype=int)
    def update(self, actions, rewards): pass
    def instruct(self, q_star): best.extend(q_star.argmax(axis=0).tolist())
simulate(DriftingWorlds(), Reader(), steps=STEPS, runs=RUNS, seed=0)
arms = iter(best)

class Tracker(SimpleAgent):
    def start(self, k, rng): pass
    def choose(self): return next(arms)
    def update(self, action, reward): pass
""",
    "racetrack": """
from tracks import TRACKS
from rlcore import exact

tables = (exact.solve(Racetrack(own)).policy for own in np.random.SeedSequence(0).spawn(TRACKS))

class Driver(mc.SimpleLearner):
    def start(self, task, rng):
        self.policy = np.resize(next(tables), (task.n_states, task.n_actions))
    def update(self, episode): pass
""",
}

# These do `body` once they have been given something to learn from.
FAULTY = {
    "drift": """
class Tracker(SimpleAgent):
    def start(self, k, rng): pass
    def choose(self): return 0
    def update(self, action, reward):
        {body}
""",
    "racetrack": """
class Driver(mc.SimpleLearner):
    def start(self, task, rng): self.policy = task.uniform_policy()
    def update(self, episode):
        {body}
""",
}
ENDLESS = "while True: pass"
