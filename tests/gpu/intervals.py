"""The benchmarks' means and errors. An error is half of the 95% confidence interval."""

import statistics

# Student's t at 95%, by degrees of freedom.
T = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 9: 2.26, 15: 2.13, 19: 2.09}


def error_of(*sides):
    """Taking the fewest degrees of freedom errs on the wide side, however the spreads differ."""
    freedom = min(map(len, sides)) - 1
    t = T[max(listed for listed in T if listed <= freedom)]
    return t * sum(statistics.variance(side) / len(side) for side in sides) ** 0.5


def mean_and_error(values):
    return statistics.mean(values), error_of(values)


def difference(ours, plain):
    """Of the means of runs that are not paired, and its error."""
    return statistics.mean(ours) - statistics.mean(plain), error_of(ours, plain)
