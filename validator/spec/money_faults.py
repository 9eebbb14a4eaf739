"""Keys of the economics, the rule and the live test that are each well formed but do not fit together."""

from collections.abc import Iterator

from validator.errors import did_you_mean
from validator.spec.economics import PRICE_KEYS, Economics
from validator.spec.rule import Review, Rule
from validator.spec.schema import Spec

_RULE_KEYS = {"approval_rate": ["rate"], "cutoff": ["pd", "score"], "expected_profit": [], "column": ["column"]}
"""For each kind of rule, the keys of which it takes exactly one."""
_OF_THE_FORMULA = {*PRICE_KEYS, "product", "default_curve", "prepayment_rate", "discount_rate"}
"""The keys that mean nothing where profit is only recorded."""
_ROUNDING_OF_SHARES = 0.011


def money_faults(spec: Spec) -> Iterator[str]:
    """A complaint for each fault in the keys that decide who is approved and what that earns, each once."""
    faults = [*_arm_faults(spec)]
    for name in spec.models:
        if economics := spec.economics_of(name):
            faults += _economics_faults(spec, name, economics)
        elif spec.models[name].economics:
            faults.append(f"[models.{name}.economics] changes [economics], which is not given.")
        if rule := spec.rule_of(name):
            faults += _rule_faults(spec, name, rule)
    if spec.economics and not faults:
        faults += _unlike_models(spec)
    yield from dict.fromkeys(faults)


def _arm_faults(spec: Spec) -> Iterator[str]:
    """Complaints about the intended shares of a live test."""
    shares = spec.data.arm_shares
    if spec.data.arm and len(spec.models) == 1:
        yield "data.arm compares models in a live test, but the spec has only one. Add the other."
    elif shares and not spec.data.arm:
        yield "data.arm_shares needs data.arm, the column that names the model which decided each applicant."
    elif strangers := [name for name in shares if name not in spec.models]:
        hint = did_you_mean(strangers[0], list(spec.models)) or f" The models are: {', '.join(spec.models)}."
        yield f"data.arm_shares names '{strangers[0]}', which is no model.{hint}"
    elif shares and abs(sum(shares.values()) - 1) > _ROUNDING_OF_SHARES:
        yield f"data.arm_shares should add up to 1, but add up to {sum(shares.values()):g}. Give every arm's share."


def _economics_faults(spec: Spec, name: str, economics: Economics) -> Iterator[str]:
    """Complaints if the model's economics lack what they need to price a loan, or hold what they cannot use."""
    model = spec.models[name]
    place = f"models.{name}.economics" if model.economics else "economics"
    given = {key for key in economics.model_fields_set if getattr(economics, key) is not None}
    if economics.realised_profit and economics.interest_rate is None and economics.lgd is None:
        if unused := sorted(given & _OF_THE_FORMULA - {"funding_rate", "operating_cost"}):
            yield f"[{place}] has {' and '.join(unused)}, which needs interest_rate and lgd."
        return
    is_revolving = economics.product == "revolving"
    needed = {
        "economics.interest_rate": economics.interest_rate,
        "economics.lgd": economics.lgd,
        "data.amount": spec.data.amount or economics.amount,
        "economics.life_months" if is_revolving else "data.term_months": spec.data.term_months or economics.life_months,
    }
    needed |= {"economics.utilisation": economics.utilisation, "economics.ccf": economics.ccf} if is_revolving else {}
    if absent := [key for key, value in needed.items() if value is None]:
        yield f"[{place}] cannot price a loan without {' and '.join(absent)}."
    if not is_revolving and given & {"utilisation", "ccf"}:
        yield f'[{place}]: utilisation and ccf are for a card or a line. Add product = "revolving" to [economics].'
    if spec.data.term_months and economics.life_months:
        yield "give data.term_months or economics.life_months, not both."
    prices = [getattr(economics, key) for key in PRICE_KEYS] + [price for _, price in economics.declined]
    if model.has_score and not model.has_pd and any(isinstance(price, list) for price in prices):
        yield (
            f"[{place}] has a grid on PD, but models.{name} has only a score. "
            f"Add models.{name}.central_tendency, or give it columns under [models.{name}.economics]."
        )
    curve, horizon = economics.default_curve, spec.data.horizon
    if curve and horizon and any(month >= horizon and not so_far for month, so_far in curve):
        yield "economics.default_curve has no default within data.horizon, so it cannot carry the target past it."


def _unlike_models(spec: Spec) -> Iterator[str]:
    """A complaint if some models have a formula, or a recorded profit, that another cannot be set against."""
    own = [economics for name in spec.model_names if (economics := spec.economics_of(name))]
    if len({economics.has_formula for economics in own}) > 1:
        yield "give interest_rate and lgd for every model or for none, so that their profits can be compared."
    if len({economics.realised_profit is None for economics in own}) > 1:
        yield "give realised_profit for every model or for none, so that their profits can be compared."


def _rule_faults(spec: Spec, name: str, rule: Rule) -> Iterator[str]:
    """Complaints about a decision rule whose keys do not suit its kind, or its model."""
    model = spec.models[name]
    place = f"models.{name}.rule" if model.rule else "rule"
    allowed = _RULE_KEYS[rule.kind]
    given = [key for key in ("rate", "pd", "score", "column") if getattr(rule, key) is not None]
    if len(given) != min(1, len(allowed)) or not set(given) <= set(allowed):
        wanted = "the key " + " or ".join(f"'{key}'" for key in allowed) if allowed else "no other key"
        yield f'[{place}] of kind "{rule.kind}" takes {wanted}, but has {" and ".join(given) or "none"}.'
    else:
        yield from _segment_faults(place, rule)
        if rule.review:
            yield from _review_faults(place, rule, rule.review, is_higher_safer=model.higher_is == "safer")
    if rule.decides_on_pd and model.has_score and not model.has_pd:
        yield (
            f"[{place}] decides on PD, but models.{name} has only a score. "
            f"Add models.{name}.central_tendency, or give it its own [models.{name}.rule]."
        )
    if rule.score is not None and not model.has_score:
        yield f"[{place}] cuts off at a score, but models.{name} has none. Give it its own [models.{name}.rule]."
    if rule.kind == "expected_profit" and not ((economics := spec.economics_of(name)) and economics.has_formula):
        yield f'[{place}] of kind "expected_profit" needs [economics] with interest_rate and lgd.'


def _segment_faults(place: str, rule: Rule) -> Iterator[str]:
    """Complaints about cut-offs that differ by segment."""
    cutoffs = [*(rule.cutoffs or {}).values(), *((rule.review and rule.review.cutoffs) or {}).values()]
    if cutoffs and rule.kind != "cutoff":
        yield f'[{place}] has cutoffs, which are for the kind "cutoff".'
    elif bool(cutoffs) != bool(rule.segment):
        yield f'[{place}]: segment = "COLUMN" and cutoffs = {{ LABEL = CUTOFF }} go together. Give both, or neither.'
    elif rule.pd is not None and (odd := [cutoff for cutoff in cutoffs if not 0 <= cutoff <= 1]):
        yield f"[{place}] cuts off at a PD, so its cutoffs are fractions too, but one is {odd[0]:g}."


def _review_faults(place: str, rule: Rule, review: Review, *, is_higher_safer: bool) -> Iterator[str]:
    """A complaint about a band for manual review that does not lie beyond the cut-off, or lacks its acceptance rate."""
    key = "score" if rule.pd is None else "pd"
    if rule.kind == "column":
        if review.cutoff is not None:
            yield f"[{place}.review] takes no pd or score: the column says who is reviewed."
    elif rule.cutoff is None:
        yield f'[{place}.review] is for the kinds "cutoff" and "column".'
    elif review.cutoff is None or getattr(review, key) is None or None not in (review.pd, review.score):
        yield f"[{place}.review] takes the key '{key}', like its rule: the riskiest that is still reviewed."
    elif review.acceptance_rate is None:
        yield f"[{place}.review] needs acceptance_rate, the share of the reviewed applicants that are approved."
    elif (review.cutoff - rule.cutoff) * (-1 if key == "score" and is_higher_safer else 1) < 0:
        yield f"{place}.review.{key} = {review.cutoff:g} should lie on the risky side of the cut-off, {rule.cutoff:g}."
