"""Measure how often the validator is right, and print the Markdown tables of docs/accuracy.md."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.accuracy.judges import front_page
from benchmarks.accuracy.tables import Plan, coverage_table, false_alarm_table, money_tables, verdict_tables
from benchmarks.accuracy.verdicts import SITUATIONS
from validator.language import Language

TABLES = {
    "verdicts": verdict_tables,
    "money": money_tables,
    "false-alarms": false_alarm_table,
    "coverage": coverage_table,
}
"""What prints each table, by its name on the command line."""


def show(name: str, seed: int) -> None:
    """Prints one run of a situation: its judgement, its front page and its findings."""
    situation = SITUATIONS[name]
    lender = situation.lender(seed)
    results = lender.validate(situation.only)
    print(situation.description, lender.setting, situation.judge(results, lender), "", front_page(results), sep="\n")
    for finding in results.findings:
        print(f"\n{finding.rating} {finding.id}:", *map(Language().text, finding.observations))


def main() -> None:
    """Runs the command line."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=f"any of: {', '.join(TABLES)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of runs (default: 1)")
    parser.add_argument("--first-seed", type=int, default=30_000, help="lower seeds are for development")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes (default: one for each core)")
    parser.add_argument(
        "--only", nargs="+", metavar="NAME", help="situations, with wildcards; lists the seeds that miss"
    )
    parser.add_argument("--show", nargs=2, metavar=("NAME", "SEED"), help="print the front page of one run")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.tables if name not in TABLES]:
        parser.error(f"unknown table {', '.join(unknown)}; choose from {', '.join(TABLES)}")
    if arguments.show:
        name, seed = arguments.show
        if name not in SITUATIONS or not seed.isdigit():
            parser.error(f"--show takes a seed after one of: {', '.join(SITUATIONS)}")
        show(name, int(seed))
        return

    # New processes read these as they load their numerical libraries.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with ProcessPoolExecutor(arguments.jobs, get_context("spawn")) as pool:
        plan = Plan(
            arguments.first_seed, arguments.scale, tuple(arguments.only or ["*"]), pool.map, bool(arguments.only)
        )
        for name in arguments.tables:
            for line in TABLES[name](plan):
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
