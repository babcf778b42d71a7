"""The public surface of whichever rlcore is on the path, and what a later one lacks of it.

A surface maps each dotted name to its parameters, or to None if it is not called. To record a
release, run this file with that release on PYTHONPATH, and keep what it prints as surface.json.
"""

import argparse
import importlib
import inspect
import json
import pkgutil
from contextlib import suppress
from unittest import mock

import pandas as pd

import rlcore
from rlcore import bandits, bayes, commands, contextual, exact, labs, plots, tasks
from rlcore import montecarlo as mc
from rlcore.exercises.checker import EXERCISES

PROTOCOLS = {"__getitem__", "__iter__", "__len__"}
LAB_MEMBERS = {
    *("buttons", "close", "controls", "error", "experiment", "headline", "image", "name"),
    *("picture", "presets", "seed", "settings", "settled", "status", "widget"),
}
ABSTRACT = "must be overridden"


def parameters(function):
    """As in a `def`: ["a", "b=1", "*", "c=2"]."""
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
    ]
    words, kinds = [str(parameter) for parameter in bare], [parameter.kind for parameter in bare]
    if inspect.Parameter.KEYWORD_ONLY in kinds and inspect.Parameter.VAR_POSITIONAL not in kinds:
        words.insert(kinds.index(inspect.Parameter.KEYWORD_ONLY), "*")
    if count := kinds.count(inspect.Parameter.POSITIONAL_ONLY):
        words.insert(count, "/")
    return words


def members(path, thing):
    """The public methods and attributes of a class or an instance."""
    owner = thing if inspect.isclass(thing) else type(thing)
    found = {}
    for name in dir(thing):
        if not name.startswith("_") or name in PROTOCOLS:
            member = getattr(owner, name, None)
            called = inspect.isfunction(member) or inspect.ismethod(member)
            found[f"{path}.{name}"] = parameters(member) if called else None
    return found


def offered(path, thing):
    """A name in an `__all__`, with the members of a class."""
    found = {path: parameters(thing) if callable(thing) else None}
    if inspect.isclass(thing):
        found |= members(path, thing)
        abstract = getattr(thing, "__abstractmethods__", ())
        found |= {f"{path}.{name} {ABSTRACT}": None for name in abstract}
    return found


def typical_instances():
    """Objects as a user meets them, by the name of their class or of where they come from."""
    testbed, coins = bandits.GaussianBandit(), bandits.BernoulliBandit()
    linear, colours = contextual.LinearBandit(), contextual.ColourBandit()
    labelled = contextual.ClassificationBandit([[0.0, 1.0], [1.0, 0.0]], [0, 1])
    played = [
        *[(testbed, agent()) for agent in (bandits.EpsilonGreedy, bandits.UCB, bandits.Softmax)],
        (testbed, bandits.GradientBandit()),
        (testbed, bandits.GaussianThompson()),
        (coins, bandits.BetaThompson()),
        (colours, contextual.PerContext(bandits.UCB())),
        (linear, contextual.LinearEpsilonGreedy()),
        (linear, contextual.LinearSoftmax()),
        (linear, contextual.LinearGradient()),
        (linear, contextual.LinearThompson()),
        (linear, contextual.LinUCB()),
        (labelled, contextual.Supervised()),
    ]
    results = [bandits.simulate(problem, agent, steps=2, runs=3) for problem, agent in played]
    log = contextual.Log(pd.DataFrame({"a": list("ABBA"), "r": [1, 0, 1, 1]}), arm="a", reward="r")
    game, walk = tasks.Blackjack(), tasks.RandomWalk()
    policy = walk.uniform_policy()
    learned = mc.on_policy(game, epsilon=0.1, episodes=50)
    picture = plots.Picture(lambda ax: ax.plot([0, 1]), "A line.")
    things = [
        *(result.problem for result in results),
        *(result.agent for result in results),
        *(results[0], results[0].regret, results[0].mean_reward),
        bandits.Setting(2, 3, None),
        bandits.trace(testbed, bandits.UCB(), steps=2),
        *(bayes.Beta(1, 1), bayes.Normal(0, 1, 1), bayes.NormalInverseGamma(0, 1, 2, 1)),
        *(log, contextual.replay(log, bandits.UCB())),
        *(game, game.deal(cards=[10, 6, 9, 5]), walk, tasks.Treatment(), tasks.RiskyGrid()),
        tasks.TabularTask({"s": {"go": [(1.0, None, 1.0)]}}, start="s"),
        exact.evaluate(walk, policy),
        mc.sample(walk, policy, episodes=2),
        mc.predict(walk, policy, episodes=2),
        mc.repeat(walk, policy, episodes=2, repetitions=2),
        mc.gradient(walk, policy, mc.aggregation(walk, 1), alpha=0.01, episodes=2),
        *(learned, mc.NeuralNet([0.0, 1.0]), picture),
        *(labs.Slider(0, 1), labs.Choice(["a", "b"]), labs.Switch(), labs.Buttons(["a", "b"])),
        labs.Row(0, 1, ["a", "b"]),
    ]
    public = {
        getattr(module, name): f"{module.__name__}.{name}"
        for module in modules()
        for name in module.__all__
        if inspect.isclass(getattr(module, name))
    }
    named = {next(public[c] for c in type(t).__mro__ if c in public): t for t in things}
    return named | {"Learned.history[0]": learned.history[0], "Task.model": walk.model}


def modules():
    names = [module.name for module in pkgutil.iter_modules(rlcore.__path__, "rlcore.")]
    found = [importlib.import_module(name) for name in names if "._" not in name]
    return [module for module in (rlcore, *found) if hasattr(module, "__all__")]


def lab_surface():
    @labs.lab(n=(1, 3))
    def line(n=2, seed=0):
        return plots.Picture(lambda ax: ax.plot([0, n]), "A line.")

    found = {k: v for k, v in members("Lab", line).items() if k.split(".")[1] in LAB_MEMBERS}
    found |= {f"Lab.buttons[{text!r}]": None for text in line.buttons}
    line.close()
    return found


def command_surface():
    """Each sub-command's arguments as its parameters, and each option as a name of its own."""
    parsers = []

    def intercept(parser, *_):
        parsers.append(("$ rlcore", parser))
        raise SystemExit

    with mock.patch.object(argparse.ArgumentParser, "parse_args", intercept), suppress(SystemExit):
        commands.main(["--version"])
    found = {}
    for path, parser in parsers:
        found[path] = []
        for action in parser._actions:
            word = action.dest if action.required else f"{action.dest}={action.default}"
            if isinstance(action, argparse._SubParsersAction):
                parsers += [(f"{path} {name}", sub) for name, sub in action.choices.items()]
            elif not action.option_strings:
                found[path].append(f"{action.dest}=[]" if action.nargs == "*" else word)
            elif action.required:
                found[path].append(word)
            value = [] if action.nargs == 0 else [word]
            found |= {f"{path} {option}": value for option in action.option_strings}
    return found


def surface():
    found = {}
    for module in modules():
        for name in module.__all__:
            found |= offered(f"{module.__name__}.{name}", getattr(module, name))
    for path, thing in typical_instances().items():
        found |= members(path, thing)
    study = bandits.parameter_study(bandits.GaussianBandit(), [bandits.UCB()], steps=2, runs=3)
    found |= {f"parameter_study()[{column!r}]": None for column in study}
    for name, exercise in EXERCISES.items():
        found[f"exercise {name}"] = parameters(exercise.solution)
    return dict(sorted((found | lab_surface() | command_surface()).items()))


def _split(words):
    """The parameters that can be given by position, and the rest."""
    star = next((i for i, word in enumerate(words) if word.startswith("*")), len(words))
    return words[:star], [word for word in words[star:] if word != "*"]


def accepts(new, old):
    """Whether every call that suited the old parameters means the same with the new ones."""

    def same(now, before):  # A parameter may gain a default.
        return before in (now, now.partition("=")[0])

    (old_places, old_names), (places, names) = _split(old), _split(new)
    if len(places) < len(old_places) or not all(map(same, places, old_places)):
        return False
    rest = places[len(old_places) :] + names
    kept = all(any(same(now, before) for now in rest) for before in old_names)
    optional = all("=" in now or now.startswith("*") or now in old_names for now in rest)
    return kept and optional and "/" not in rest


def breaks(old, new):
    """A line for each way in which code that was written for `old` could fail on `new`."""
    lines = []
    for path, before in old.items():
        if path.endswith(ABSTRACT):
            continue
        if path not in new:
            lines.append(f"{path} is gone")
        elif before != (now := new[path]) and (None in (before, now) or not accepts(now, before)):
            lines.append(f"{path} took {before}, and now takes {now}")
    added = [path for path in new if path.endswith(ABSTRACT) and path not in old]
    return lines + [path for path in added if path.rpartition(".")[0] in old]


if __name__ == "__main__":
    rows = [f"{json.dumps(path)}: {json.dumps(words)}" for path, words in surface().items()]
    print("{\n" + ",\n".join(rows) + "\n}")
