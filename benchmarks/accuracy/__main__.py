"""Measure how often the validator is right, and print the Markdown tables of docs/accuracy.md."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from statistics import median

from benchmarks.accuracy import coverage, detection, false_alarms
from benchmarks.accuracy.defects import DEFECTS

Seeds = Callable[[int], range]
"""From the usual number of runs to their seeds."""

_RUNS_BY_ROWS = {1_000: 50, 10_000: 50, 100_000: 25, 1_000_000: 5}


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _marked(figure: str, missed: bool) -> str:
    return f"**{figure}, a miss**" if missed else figure


def coverage_table(seeds: Seeds) -> Iterator[str]:
    def cell(share: float, defaulters: float) -> str:
        if defaulters < coverage.ENOUGH_DEFAULTS:
            return f"({share:.1%})"
        return _marked(f"{share:.1%}", not coverage.LEAST <= share <= coverage.MOST)

    yield _row("Design", "Defaulted borrowers", "Gini", "Gini difference", "Of them swapped", "Profit difference")
    yield "|---|--:|--:|--:|--:|--:|"
    for design in coverage.DESIGNS:
        for defaulters in (30, 100, 300, 3000):
            found = coverage.coverage(design, defaulters, seeds(2000))
            ginis = (cell(share, defaulters) for share in (found.gini, found.gini_difference))
            profit = cell(found.profit_difference, found.swapped_defaults)
            yield _row(design.capitalize(), f"{defaulters:,}", *ginis, f"{found.swapped_defaults:,.0f}", profit)


def defect_table(seeds: Seeds) -> Iterator[str]:
    yield _row("Defect", "Check", "Limit", "Caught", "As red")
    yield "|---|---|---|--:|--:|"
    for defect in DEFECTS:
        found = detection.ratings(defect, seeds(200))
        caught = found.total() - found[None]
        share = _marked(f"{caught} of {found.total()}", caught < detection.TARGET * found.total())
        yield _row(defect.plant.__doc__, f"`{defect.check}`", f"`{defect.limit}`", share, found["red"])


def false_alarm_table(seeds: Seeds) -> Iterator[str]:
    yield _row("Rows", "Default rate", "Runs", "With a red", "Median ambers", "Most ambers", "Findings, in all runs")
    yield "|--:|--:|--:|--:|--:|--:|---|"
    for rows, usual_runs in _RUNS_BY_ROWS.items():
        for default_rate in (0.005, 0.05, 0.3):
            runs = false_alarms.alarms(rows, default_rate, seeds(usual_runs))
            reds = sum(any(one.rating == "red" for one in run) for run in runs)
            ambers = [sum(one.rating == "amber" for one in run) for run in runs]
            kinds = Counter(f"{'red ' * (one.rating == 'red')}`{one.limit}`" for run in runs for one in run)
            yield _row(
                f"{rows:,}",
                f"{default_rate:.1%}",
                len(runs),
                _marked(str(reds), reds > false_alarms.MOST_RED * len(runs)),
                _marked(f"{median(ambers):g}", median(ambers) > false_alarms.MOST_AMBER),
                max(ambers),
                ", ".join(f"{kind} {times}" for kind, times in kinds.most_common()),
            )


TABLES = {"defects": defect_table, "false-alarms": false_alarm_table, "coverage": coverage_table}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=f"any of: {', '.join(TABLES)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of runs (default: 1)")
    parser.add_argument("--first-seed", type=int, default=10_000, help="seeds under 10,000 are for development")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.tables if name not in TABLES]:
        parser.error(f"unknown table {', '.join(unknown)}; choose from {', '.join(TABLES)}")

    def seeds(runs: int) -> range:
        return range(arguments.first_seed, arguments.first_seed + max(1, round(runs * arguments.scale)))

    for name in arguments.tables:
        for line in TABLES[name](seeds):
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
