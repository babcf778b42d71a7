"""An agent whose rewards arrive late, as the outcomes of a public programme do."""

from dataclasses import dataclass

from rlcore import _checks
from rlcore.bandits.interface import (
    MAX_MEMORY,
    Agent,
    AnyAgent,
    Context,
    Setting,
    check_agent,
    started,
)
from rlcore.batch import Floats, Ints


@dataclass
class InCohorts(Agent):
    """Wraps any agent. The agent chooses for one person at a time, but it learns the rewards only
    when a whole cohort of `size` people is complete."""

    agent: AnyAgent
    size: int
    _title = "{agent}, in cohorts of {size}"

    def __post_init__(self) -> None:
        check_agent(self.agent)
        self.size = _checks.count("size", self.size, MAX_MEMORY)
        if getattr(type(self.agent), "instruct", Agent.instruct) is not Agent.instruct:
            raise TypeError(f"agent must learn from rewards alone, not be {self.agent.label}")

    def start(self, setting: Setting) -> None:
        numbers = self.size * setting.runs * (2 + setting.features)
        _checks.at_most("size × runs × (2 + features)", numbers, MAX_MEMORY)
        self.learner = started(self.agent, setting)
        self.x: Context | None = None
        self.cohort: list[tuple[Context | None, Ints, Floats]] = []

    def observe(self, x: Context) -> None:
        self.x = x.copy()
        self.learner.observe(x)

    def choose(self) -> Ints:
        # The agent chooses by its own rule, from what it learned before this cohort.
        return self.learner.choose()

    def update(self, A: Ints, R: Floats) -> None:
        # The reward waits until the cohort is complete.
        self.cohort.append((self.x, A.copy(), R.copy()))
        if len(self.cohort) < self.size:
            return
        # Then the agent learns from each person of the cohort, in order.
        for x, arm, reward in self.cohort:
            if x is not None and self.size > 1:
                # An update may use what the agent works out when it sees that person's context.
                self.learner.observe(x)
                self.learner.choose()
            self.learner.update(arm, reward)
        self.cohort = []

    def memory(self) -> dict[str, Floats]:
        return self.learner.memory()

    def work_per_step(self, k: int, clues: int, features: int) -> int:
        return self.agent.work_per_step(k, clues, features)

    def _default_family(self) -> str:
        return self.agent.family
