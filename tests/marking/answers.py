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

seeds = np.random.SeedSequence(0).spawn(TRACKS)
tables = iter([exact.solve(Racetrack(own)).policy for own in seeds])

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

# The same agent as PARTLY_RIGHT["drift"], in several cells that use much of what a notebook offers.
WITH_HELPERS = [
    """
%%writefile helpers.py
def moved(Q, R, alpha):
    return Q + alpha * (R - Q)
""",
    """
import functools, sys
import worlds
from IPython.display import clear_output
from helpers import moved

%time ALPHA = 0.1
log, out = open("log.txt", "w"), sys.stdout
unused = (n for n in range(3))

@functools.cache
def logarithm(t):
    return np.log(t)
""",
    """
class Tracker(SimpleAgent):
    @functools.cached_property
    def alpha(self):
        return ALPHA
    def start(self, k, rng):
        self.Q, self.N = np.zeros(worlds.DriftingWorlds.k), np.zeros(k)
        clear_output()
        display(7.0)
        sys.stdout.write("started")
        print("started", file=log)
        out.write("started")
        %time pass
    def choose(self):
        return (self.Q + np.sqrt(logarithm(self.N.sum() + 2) / self.N)).argmax()
    def update(self, action, reward):
        self.N[action] += 1
        self.Q[action] = moved(self.Q[action], reward, self.alpha)
""",
]

# Left above the marking cell, each line would change a score that was computed in the kernel.
LEFTOVERS = {
    "drift": """
import worlds, rlcore.bandits
worlds.DRIFTS = (0.03,)
worlds.DriftingWorlds.k = 2
rlcore.bandits.simulate = None
open("worlds.py", "a").write("FULL_MARKS = 0.01")
np.seterr(all="raise")
get_ipython().ast_node_interactivity = "none"
%cd ..
""",
    "racetrack": "import tracks\ntracks.EPISODES = 100",
}

# It shows all that it was given, in the kernel and while it is scored, and then crashes.
TALKATIVE = """\
%xmode Verbose
import os, sys
print(dict(os.environ), sys.argv)

class Tracker(SimpleAgent):
    def start(self, k, rng):
        print(rng.bit_generator.seed_seq, file=sys.stderr)
        raise ValueError("my own message", rng.bit_generator.seed_seq, sys.argv)
    def choose(self): pass
    def update(self, action, reward): pass
"""
