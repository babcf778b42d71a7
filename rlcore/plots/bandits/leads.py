"""Who leads, and by how much, in words."""

import math
from collections.abc import Sequence

from rlcore.estimates import Estimate


def who_leads(leader: str, reward: float, leads: Sequence[tuple[str, Estimate]]) -> list[str]:
    """A line about the leader, who earns `reward`, from its paired lead over each rival, nearest
    first. There is none if there is no rival, or if the error is unknown."""
    if not leads or any(math.isnan(lead.sem) for _, lead in leads):
        return []
    rounding = 1e-12 * abs(reward)
    level = [name for name, lead in leads if abs(lead.mean) + lead.sem <= rounding]
    behind = [(name, lead) for name, lead in leads if abs(lead.mean) + lead.sem > rounding]
    first = " and ".join(f"“{name}”" for name in (leader, *level))
    if not behind:
        return [f"A tie: {first} earn the same in every run."]
    second, lead = behind[0]
    if lead.mean <= 2 * lead.sem:
        return [f"{first} against “{second}” is too close to call: the gap is {lead} a step."]
    return [f"{first} {'are level, and lead' if level else 'leads'} “{second}” by {lead} a step."]
