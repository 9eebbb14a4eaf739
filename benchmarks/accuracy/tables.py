"""The Markdown tables of docs/accuracy.md, a line at a time."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import partial
from itertools import islice, product
from statistics import mean, median
from typing import Any

from benchmarks.accuracy import coverage, false_alarms, money
from benchmarks.accuracy.situation import Judgement, Situation
from benchmarks.accuracy.verdicts import TARGETS, Target, judge

_RUNS_BY_ROWS = {1_000: 50, 10_000: 50, 100_000: 25, 1_000_000: 5}
"""The usual number of runs for each size of the tidy lender."""


@dataclass(frozen=True)
class Plan:
    """Which runs to make, and where."""

    first_seed: int
    scale: float = 1
    """Multiplies the usual number of runs."""
    patterns: tuple[str, ...] = ("*",)
    """The names of the situations to run, with wildcards."""
    map: Callable[..., Iterator[Any]] = map
    """Runs a function over arguments, in this process or in several."""
    name_seeds: bool = False
    """Whether to add each situation's name, and the seeds that went against its target."""

    def seeds(self, usual_runs: int) -> range:
        """The seeds for a row."""
        return range(self.first_seed, self.first_seed + max(1, round(usual_runs * self.scale)))

    def wants(self, name: str) -> bool:
        """Whether the row of this name is to be run."""
        return any(fnmatch(name, pattern) for pattern in self.patterns)

    def chosen(self, target: Target) -> list[Situation]:
        """The target's situations that are to be run."""
        return [row for row in target.situations if self.wants(row.name)]


def _row(*cells: object) -> str:
    """A table's row."""
    return f"| {' | '.join(map(str, cells))} |"


def _marked(figure: str, missed: bool) -> str:
    """A figure, which stands out if it misses its target."""
    return f"**{figure}, a miss**" if missed else figure


def _is_against(target: Target, run: Judgement | None) -> bool:
    """Whether a run goes against the target. One that crashed always does."""
    return run is None or run.met != bool(target.least)


def _times(target: Target, runs: list[Judgement | None]) -> int:
    """In how many runs the target's event happened."""
    against = sum(_is_against(target, run) for run in runs)
    return len(runs) - against if target.least else against


def verdict_tables(plan: Plan) -> Iterator[str]:
    """A table for each target, by situation, and then one that sums them up."""
    totals = []
    for target in filter(plan.chosen, TARGETS):
        yield from (
            f"### {target.title}",
            "",
            _row("Situation", target.event, "What the dossiers said"),
            "|---|--:|---|",
        )
        situations, every_run, rows_met = plan.chosen(target), [], 0
        tasks = [(situation.name, seed) for situation in situations for seed in plan.seeds(situation.runs)]
        finished = plan.map(judge, *zip(*tasks, strict=True))
        for situation in situations:
            seeds = plan.seeds(situation.runs)
            runs = list(islice(finished, len(seeds)))
            times = _times(target, runs)
            is_met = target.is_met(times, len(runs))
            every_run, rows_met = every_run + runs, rows_met + is_met
            remarks = Counter(remark for run in runs for remark in (run.remarks if run else ("crashed",)))
            said = ", ".join(f"{remark} {count}" for remark, count in remarks.most_common())
            against = [seed for seed, run in zip(seeds, runs, strict=True) if _is_against(target, run)]
            name = f"{situation.name} {against}" if plan.name_seeds else situation.description
            yield _row(name, _marked(f"{times} of {len(runs)}", not is_met), said)
        yield ""
        times = _times(target, every_run)
        measured = f"{times / len(every_run):.1%} of {len(every_run):,} runs"
        met = f"{rows_met} of {len(situations)}" if target.wanted != "none" else ""
        measured = _marked(measured, not target.is_met(times, len(every_run)))
        totals.append(_row(f"{target.title}: {target.event.lower()}", target.wanted, measured, met))
    yield from (_row("Claim", "Target", "Measured", "Situations that meet it"), "|---|---|--:|--:|", *totals)


def coverage_table(plan: Plan) -> Iterator[str]:
    """How often the printed intervals hold the truth."""

    def cell(share: float, defaulters: float) -> str:
        if defaulters < coverage.ENOUGH_DEFAULTS:
            return f"({share:.1%})"
        return _marked(f"{share:.1%}", not coverage.LEAST <= share <= coverage.MOST)

    yield _row("Design", "Defaulted borrowers", "Gini", "Gini difference", "Of them swapped", "Profit difference")
    yield "|---|--:|--:|--:|--:|--:|"
    cells = list(product(coverage.DESIGNS, (30, 100, 300, 3000)))
    measure = partial(coverage.coverage, seeds=plan.seeds(2000))
    for (design, defaulters), found in zip(cells, plan.map(measure, *zip(*cells, strict=True)), strict=True):
        ginis = (cell(share, defaulters) for share in (found.gini, found.gini_difference))
        profit = cell(found.profit_difference, found.swapped_defaults)
        yield _row(design.capitalize(), f"{defaulters:,}", *ginis, f"{found.swapped_defaults:,.0f}", profit)


def money_tables(plan: Plan) -> Iterator[str]:
    """How often the printed interval of the gain holds the truth, and what repeated looks and unseen declines do."""
    yield _row("Situation", "Runs", "Holds the truth", "Wrong sign, with confidence", "Error, of the champion's profit")
    yield "|---|--:|--:|--:|--:|"
    rows = [(name, case, None) for name, case in money.CASES.items()]
    on_swapped = replace(money.CASES["live"], description="The same, on the swapped applicants alone")
    rows.insert(list(money.CASES).index("live") + 1, ("live_swapped", on_swapped, "swapped_profit_difference"))
    for _, case, metric in (row for row in rows if plan.wants(row[0])):
        runs = list(plan.map(partial(money.run, case, metric=metric), plan.seeds(case.runs)))
        held, wrong = mean(run.holds_truth for run in runs), mean(run.has_wrong_sign for run in runs)
        cells = _marked(f"{held:.1%}", held < money.LEAST_HELD), _marked(f"{wrong:.1%}", wrong > money.MOST_WRONG_SIGN)
        yield _row(case.description, len(runs), *cells, _median_error(runs))
    if plan.wants("looks"):
        looks = list(plan.map(money.look_every_month, plan.seeds(100)))
        yield from ("", _row("Twelve monthly looks at no true gain", "Runs with a false gain at any look"), "|---|--:|")
        yield _row("The dossier's rating", f"{sum(look.by_validator for look in looks)} of {len(looks)}")
        yield _row("An ordinary 95% interval", f"{sum(look.by_ordinary_interval for look in looks)} of {len(looks)}")
    if plan.wants("unseen"):
        yield from ("", *_false_assumption_table(plan))


def _median_error(runs: list[money.Run]) -> str:
    """The median by which the printed gain exceeds the true one, as a share of the champion's true profit."""
    errors = [(run.gain.value - run.truth) / abs(run.champions_profit) for run in runs if run.gain.value is not None]
    return f"{median(errors):+.1%}"


def _false_assumption_table(plan: Plan) -> Iterator[str]:
    """How far reject inference misses where its assumption is false, and what is then proposed."""
    yield _row(
        "The champion's rule",
        "Weight on the unseen risk",
        "Holds the truth",
        "Error, of the champion's profit",
        "No true gain: promoted on condition of a live test",
        "Promoted without that condition",
    )
    yield "|---|--:|--:|--:|--:|--:|"
    for case in money.FALSE_ASSUMPTION:
        runs = list(plan.map(partial(money.run, case), plan.seeds(case.runs)))
        no_better = [run for run in runs if run.truth <= 0]
        yield _row(
            case.description,
            f"{case.unseen_weight:g}",
            f"{mean(run.holds_truth for run in runs):.0%}",
            _median_error(runs),
            f"{sum(run.verdict.startswith('promote') for run in no_better)} of {len(no_better)}",
            f"{sum(run.verdict.startswith('promote') and not run.asks_for_live_test for run in runs)} of {len(runs)}",
        )


def false_alarm_table(plan: Plan) -> Iterator[str]:
    """What is found against the tidy lender's true model."""
    yield _row("Rows", "Default rate", "Runs", "With a red", "Median ambers", "Most ambers", "Findings, in all runs")
    yield "|--:|--:|--:|--:|--:|--:|---|"
    for rows, usual_runs in _RUNS_BY_ROWS.items():
        for default_rate in (0.005, 0.05, 0.3):
            runs = list(plan.map(partial(false_alarms.alarms, rows, default_rate), plan.seeds(usual_runs)))
            reds = sum(any(found.rating == "red" for found in run) for run in runs)
            ambers = [sum(found.rating == "amber" for found in run) for run in runs]
            kinds = Counter(f"{'red ' * (found.rating == 'red')}`{found.limit}`" for run in runs for found in run)
            yield _row(
                f"{rows:,}",
                f"{default_rate:.1%}",
                len(runs),
                _marked(str(reds), reds > false_alarms.MOST_RED * len(runs)),
                _marked(f"{median(ambers):g}", median(ambers) > false_alarms.MOST_AMBER),
                max(ambers),
                ", ".join(f"{kind} {times}" for kind, times in kinds.most_common()),
            )
