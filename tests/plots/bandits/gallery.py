"""Right arguments for every picture of bandits: ordinary ones first, then extremes."""

import numpy as np

from rlcore.bandits import (
    UCB,
    BernoulliBandit,
    BetaThompson,
    EpsilonGreedy,
    GaussianBandit,
    GradientBandit,
    parameter_study,
    play_by_hand,
    sample_arms,
    simulate,
    trace,
)
from rlcore.bayes import Beta, Normal, NormalInverseGamma
from rlcore.contextual import (
    ColourBandit,
    LinearBandit,
    LinearThompson,
    LinUCB,
    PerContext,
)
from rlcore.estimates import Estimate
from tests.plots.bandits.support import Mine

THREE = BernoulliBandit(values=[0.3, 0.5, 0.7])
FAR = GaussianBandit(values=[-40, 3, 90], noise=20)
LINES = LinearBandit(weights=[[0, -1.5], [0.5, 0], [0, 1.5]], intercept=True)
PLANE = LinearBandit(weights=[[0, 1.5, 0.5], [0, -1, 1.5], [0.6, 0, 0]], intercept=True)
rng = np.random.default_rng(0)


def race(problem, *agents, steps=40, runs=8):
    return [simulate(problem, agent, steps=steps, runs=runs) for agent in agents]


def study(*agents, **options):
    return parameter_study(GaussianBandit(), agents, steps=30, runs=8, **options)


def curves():
    yield {"results": race(THREE, UCB(), EpsilonGreedy()), "show": "reward", "colours": None}
    yield {"results": race(FAR, Mine(0), Mine(99), Mine(-99)), "show": ["reward", "regret"]}
    yield {"results": race(GaussianBandit(), EpsilonGreedy(1)), "show": "accuracy"}
    yield {"results": race(THREE, UCB(), steps=1, runs=1), "show": ["optimal", "log regret"]}
    yield {"results": race(FAR, UCB(), UCB(0, 1)), "show": ["regret", "weights"]}
    sure = BetaThompson([(1e6, 1e6), (0.01, 5), (1, 1e5)])
    yield {"results": race(THREE, sure, UCB(), Mine()), "show": ["priors", "log regret"]}


def studies():
    yield {"table": study(UCB(1), UCB(2), EpsilonGreedy(0.1), Mine()), "best": 1.5}
    yield {"table": study(Mine(-2), Mine(0), Mine(5), last=10)}
    yield {"table": study(*(UCB(c, a) for c in (0, 0.01, 1, 30) for a in (None, 0.1)))}
    yield {"table": study(Mine())}


def casinos():
    five = GaussianBandit(k=5)
    yield {"game": play_by_hand(five, [0, 1, 1], rivals=[UCB()], seed=1), "reveal": True}
    yield {"game": play_by_hand(five, [], rivals=[UCB()]), "reveal": True}
    yield {"game": play_by_hand(FAR, [0] * 31 + [2], rivals=[Mine()]), "reveal": True}


def estimates():
    yield {"runs": {"one": trace(THREE, EpsilonGreedy(), steps=30)}, "of": "Q", "step": 9}
    yield {"runs": {q: trace(FAR, Mine(q), steps=30) for q in (-99, 0, 500)}, "of": "guess"}
    yield {"runs": trace(THREE, GradientBandit(), steps=1), "of": "pi"}


def pulls():
    yield {"runs": [trace(THREE, EpsilonGreedy(e), steps=30) for e in (0, 0.5)], "step": 9}
    yield {"runs": trace(FAR, EpsilonGreedy(1, 0.5, 500), steps=1), "step": 1}


def preferences():
    yield {"run": trace(THREE, GradientBandit(), steps=30), "step": 9}
    yield {"run": trace(FAR, GradientBandit(2, baseline=False), steps=5), "step": 5}


def bounds():
    yield {"run": trace(GaussianBandit(), UCB(), steps=30)}
    yield {"run": trace(GaussianBandit(mean=-30), UCB(0), steps=4)}
    yield {"run": trace(GaussianBandit(k=30, noise=9), UCB(50), steps=31)}


def densities():
    yield {"beliefs": {"prior": Beta(9, 1), "posterior": Beta(12, 8)}, "truth": 0.6}
    yield {"beliefs": {"a": Beta(0.5, 0.5), "b": Beta(0.5, 150), "c": Beta(150, 0.5)}}
    yield {"beliefs": {"a": Normal(0, 1e-3)}, "truth": -70}


def means_and_noises():
    prior = NormalInverseGamma()
    yield {"prior": prior, "belief": prior.update([1, 4, 0]), "truth": (1.5, 2)}
    yield {"prior": prior, "belief": prior.update(rng.normal(40, 25, 500)), "truth": (50, 25)}


def matchings():
    yield {"beliefs": {"a": Beta(2, 1), "b": Beta(1, 1)}, "choices": [0, 0, 1, 0]}
    yield {"beliefs": {"a": Normal(200, 1), "b": Normal(-5, 0.1)}, "choices": [0]}
    yield {"beliefs": {"a": Beta(0.5, 1e5), "b": Beta(3, 1e5)}}
    yield {"beliefs": {f"a rather long name, {i}": Normal(i, 9) for i in range(50)}, "choices": [0]}


def coins():
    yield {"estimates": {"a": rng.random((5, 40)), "b": rng.random((5, 40))}, "truth": 0.6}
    yield {"estimates": {"a": np.array([[7.0]])}, "truth": 0}


def rounds():
    yield {"run": trace(THREE, BetaThompson(), steps=9), "phase": 2}
    yield {"run": trace(BernoulliBandit(values=[0]), BetaThompson((30, 1)), steps=1), "phase": 4}


def colour_tables():
    yield {"run": trace(ColourBandit(k=3, colours=2), PerContext(UCB()), steps=40)}


def credits():
    yield {"run": trace(LinearBandit(3, 4, irrelevant=1), LinUCB(), steps=20)}
    yield {"run": trace(LinearBandit(10, 5, noise=9), LinUCB(1, 0.1), steps=30)}


def bands():
    yield {"run": trace(LINES, LinUCB(2), steps=30), "step": 12}
    yield {"run": trace(LinearBandit(2, 2, 9, intercept=True), LinUCB(4, 0.1), steps=5)}


def regions():
    yield {"runs": [trace(PLANE, agent, steps=30) for agent in (LinUCB(), LinearThompson())]}


def images():
    yield {"rows": {"a": rng.normal(size=(2, 9)), "b": rng.normal(size=(3, 4))}, "titles": "xy"}
    yield {"rows": {"a name that is far too long": np.zeros((10, 4))}, "titles": range(10)}


def replays():
    outcomes = {name: Estimate(mean, 0.1) for name, mean in [("a", 1), ("b", -2)]}
    yield {"outcomes": outcomes, "online": Estimate(0.5, 0.01)}


def violins():
    yield {"samples": sample_arms(GaussianBandit(k=3), seed=1)}
    yield {"samples": sample_arms(BernoulliBandit(values=[0, 0.5]))}


GALLERY = {
    "bands": bands,
    "bounds": bounds,
    "casino": casinos,
    "coin": coins,
    "colour_tables": colour_tables,
    "credit": credits,
    "curves": curves,
    "densities": densities,
    "estimates": estimates,
    "images": images,
    "matching": matchings,
    "mean_and_noise": means_and_noises,
    "preferences": preferences,
    "pulls": pulls,
    "regions": regions,
    "replays": replays,
    "study": studies,
    "testbed": violins,
    "thompson_round": rounds,
}
