"""What the marker allows a test, and what to say when the test has used more."""

from collections import Counter

import pytest

from warplint._pytest import wording
from warplint._pytest.spans import Usage

Budget = dict[str, int]

_NOUNS = {
    "warnings": ("warning", "warnings"),
    "waits": ("wait for the GPU", "waits for the GPU"),
    "launches": ("launch", "launches"),
}
_EXAMPLE = "as in @pytest.mark.warplint(warnings=0, waits=0, launches=10)"
_MOST_LINES = 10


def budget_of(item: pytest.Item) -> Budget:
    """A test's own marker overrides those of its class and module, one limit at a time."""
    limits: dict[str, int | None] = {}
    for marker in reversed(list(item.iter_markers("warplint"))):
        if marker.args or not marker.kwargs:
            raise ValueError(f"the warplint marker takes named limits, {_EXAMPLE}")
        limits.update(marker.kwargs)
    for name, limit in limits.items():
        if name not in _NOUNS:
            raise ValueError(
                f"the warplint marker has no limit named {name!r}; use them {_EXAMPLE}"
            )
        if limit is not None and (type(limit) is not int or limit < 0):
            raise ValueError(f"the warplint marker needs a count or None for {name}, not {limit!r}")
    return {name: limit for name, limit in limits.items() if limit is not None}


def _by_line(usage: Usage, name: str) -> list[str]:
    counts: Counter[tuple[str, str]] = Counter()
    for site in usage.sites:
        if site["file"]:
            place = f"at {wording.relative(site['file'])}:{site['line']}"
        elif site["library"]:
            place = f"in {wording.library_name(site['library'])}, with no Python line"
        else:
            place = "with no known line, as in a backward pass"
        counts[place, wording.source(site["file"], site["line"])] += site[name]
    ranked = (+counts).most_common()
    lines = []
    for (place, source), count in ranked[:_MOST_LINES]:
        lines += [f"  {count} {place}", *([f"      {source}"] if source else [])]
    if ranked[_MOST_LINES:]:
        lines.append(f"  and {sum(count for _, count in ranked[_MOST_LINES:])} on other lines")
    return lines


def excess(budget: Budget, usage: Usage) -> str:
    """Empty if the test has kept to its budget."""
    if budget and usage.uncounted or "warnings" in budget and usage.unjudged:
        return f"the budget could not be checked: {usage.uncounted or usage.unjudged}"
    used = {"warnings": len(usage.findings), "waits": usage.waits, "launches": usage.launches}
    lines = []
    for name, count in used.items():
        if count <= budget.get(name, count):
            continue
        lines.append(f"{count} {_NOUNS[name][count != 1]}, but the budget is {budget[name]}")
        if name == "warnings":
            lines += [wording.describe(finding) for finding in usage.findings]
        else:
            lines += _by_line(usage, name)
    return "\n".join(lines)
