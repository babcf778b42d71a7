"""Every name, member and argument of release 0.1.0 (commit ad044bd) is still there."""

import json
from pathlib import Path

import pytest

from rlcore import bandits, montecarlo
from tests.released.surface import accepts, breaks, parameters, surface

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text(encoding="utf-8"))


def test_all_that_was_released_is_still_offered():
    lines = breaks(RELEASED, surface())
    assert not lines, "\n".join(lines)


def test_the_comparison_can_fail(monkeypatch):
    abstract = bandits.Agent.__abstractmethods__ | {"memory"}
    monkeypatch.setattr(bandits.Agent, "__abstractmethods__", abstract)
    monkeypatch.setattr(montecarlo, "__all__", set(montecarlo.__all__) - {"fourier"})
    monkeypatch.setattr(montecarlo, "improve", lambda q, *, epsilon=0.1: q)
    monkeypatch.setattr(bandits.UCB, "label", lambda self: "a method, not a property")
    broken = {line.split()[0] for line in breaks(RELEASED, surface())}
    assert broken >= {
        "rlcore.bandits.Agent.memory",
        "rlcore.bandits.UCB.label",
        "rlcore.montecarlo.fourier",
        "rlcore.montecarlo.improve",
    }


@pytest.mark.parametrize(
    ("new", "compatible"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a, b=1, d=3, *, e=4, c=2: 0, True),
        (lambda a=0, b=1, c=2, **more: 0, True),
        (lambda a, *, c=2: 0, False),
        (lambda a, b=1: 0, False),
        (lambda x, b=1, *, c=2: 0, False),
        (lambda a, b=5, *, c=2: 0, False),
        (lambda a, b, *, c=2: 0, False),
        (lambda a, b=1, *, c: 0, False),
        (lambda a, d=3, b=1, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, b=1, /, *, c=2: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
    ],
)
def test_only_optional_additions_are_allowed(new, compatible):
    assert accepts(parameters(new), parameters(lambda a, b=1, *, c=2: 0)) == compatible
