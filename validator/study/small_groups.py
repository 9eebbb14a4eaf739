"""The portfolio without small samples and small periods, so that no check ever meets one."""

from dataclasses import replace

import numpy as np

from validator.people import FEWEST_PEOPLE
from validator.portfolio import Portfolio
from validator.results import SAMPLE_PHRASES, SAMPLE_TITLES, Message, count, say, say_count


def without_small_samples(portfolio: Portfolio) -> Portfolio:
    """The portfolio without any sample, and without the outcomes of any sample, that too few people stand behind.

    A table of too few people in all has no crowd in which to hide anyone, and keeps its totals. One of a few rows is
    a worked example, and keeps everything.
    """
    people, fewest = portfolio.people, count(portfolio.people.fewest)
    if portfolio.rows + sum(step.rows for step in portfolio.exclusions) < FEWEST_PEOPLE:
        return replace(portfolio, people=replace(people, fewest=1))
    if people.are_few(slice(None)):
        return portfolio
    small = {name: rows for name, rows in portfolio.samples.items() if people.are_few(rows)}
    if len(small) == len(portfolio.samples):
        note = say("Each sample holds fewer than {fewest} people, so all are taken as one.", fewest=fewest)
        portfolio = replace(portfolio, samples={"all": slice(0, portfolio.rows)}, notes=(*portfolio.notes, note))
    elif small:
        note = say("{sample}: fewer than {fewest} people, so it is left out. Rows: {rows}.", fewest=fewest)
        notes = [
            *portfolio.notes,
            *(
                note.given(sample=SAMPLE_TITLES[name], rows=count(rows.stop - rows.start))
                for name, rows in small.items()
            ),
        ]
        kept = {name: np.arange(rows.start, rows.stop) for name, rows in portfolio.samples.items() if name not in small}
        portfolio = replace(portfolio.take(kept), exclusions=portfolio.exclusions, notes=notes)
    return _without_few_outcomes(portfolio)


def _without_few_outcomes(portfolio: Portfolio) -> Portfolio:
    """The portfolio with no outcome in any sample where too few people have one."""
    outcome, notes = portfolio.outcome, list(portfolio.notes)
    for name, rows in portfolio.samples.items():
        if portfolio.people.are_few(rows.start + np.flatnonzero(~np.isnan(outcome[rows]))):
            outcome = outcome.copy()
            outcome[rows] = np.nan
            wording = say("{sample}: fewer than {fewest} people have an outcome, so these count as unknown.")
            notes.append(wording.given(sample=SAMPLE_TITLES[name], fewest=count(portfolio.people.fewest)))
    return replace(portfolio, outcome=outcome, notes=notes)


def without_small_periods(portfolio: Portfolio) -> Portfolio:
    """The portfolio with each sample's loans counted in a neighbouring period wherever their own holds too few.

    Every span of periods, in any sample or in several, then differs from every other by enough people. The loans
    keep their own dates.
    """
    if not (calendar := portfolio.calendar):
        return portfolio
    codes, periods, is_known = calendar.codes.copy(), len(calendar.labels), ~np.isnan(portfolio.outcome)
    with_outcome = (rows.start + np.flatnonzero(is_known[rows]) for rows in portfolio.samples.values())
    for rows in (*with_outcome, slice(None)):
        codes[rows] = portfolio.people.pooled([(rows, codes[rows])], periods, ordered=periods)[codes[rows]]
    if not (moved := int((codes != calendar.codes).sum())):
        return portfolio
    pooled, immature = replace(calendar, codes=codes).take(np.arange(len(codes))), portfolio.immature
    if immature:
        young = pooled.codes[codes >= immature.first_period]
        immature = replace(immature, first_period=int(young.min())) if len(young) else None
    note = say_count(
        "{count} loan is counted in a neighbouring period, as its own holds fewer than {fewest} people of its sample.",
        "{count} loans are counted in a neighbouring period, as their own holds fewer than {fewest} people of their "
        "sample.",
        moved,
        fewest=count(portfolio.people.fewest),
    )
    return replace(portfolio, calendar=pooled, immature=immature, notes=(*portfolio.notes, note))


def lost_holdout(whole: Portfolio, shown: Portfolio, headline: str) -> Message | None:
    """A warning, if the sample that should be under review was left out, or lost its outcomes, for its size."""
    names = list(whole.samples)
    for name in reversed(names[names.index(headline) :] if headline in names else []):
        if name not in shown.samples:
            wording = say(
                "There are too few people in {sample} to show, and the earlier loans give no pass in its place."
            )
        elif np.isnan(shown.outcome[shown.samples[name]]).all() > np.isnan(whole.outcome[whole.samples[name]]).all():
            wording = say("Too few people in {sample} have an outcome for any to be shown, so nothing gets a pass.")
        else:
            continue
        return wording.given(sample=SAMPLE_PHRASES[name])
    return None
