from datetime import date

import pytest

from validator.language import Language, Phrase
from validator.results import Figure, Unit, count, exact, index, money, p_value, percent, say, say_count

ENGLISH = Language()
GAIN = Figure(value=22.7e6, low=-6.2e6, high=52.2e6, unit=Unit.MONEY)


def spaced(text):
    return text.replace("\N{NO-BREAK SPACE}", " ")


@pytest.mark.parametrize(
    ("figure", "expected"),
    [
        (count(6425), "6,425"),
        (percent(0.198), "19.8%"),
        (percent(0.0004), "0.04%"),
        (percent(0.99996), "99.996%"),
        (index(-0.0001), "0.000"),
        (index(float("nan")), "n/a"),
        (Figure(value=0.2496, unit=Unit.INDEX, edges=(0.1, 0.25)), "0.2496"),
        (Figure(value=0.2504, unit=Unit.INDEX, edges=(0.1, 0.25)), "0.2504"),
        (Figure(value=0.031, unit=Unit.POINTS, signed=True), "+3.1"),
        (p_value(0.0002), "< 0.001"),
        (p_value(0.9998), "> 0.999"),
        (exact(0.0125), "0.0125"),
        (money(-22_740_000), "−22.7 m"),
        (money(2_344_000_000), "2,344 m"),
        (money(950), "950"),
        (money(0), "0"),
    ],
)
def test_figures_are_rounded_without_hiding_their_side_of_a_limit(figure, expected):
    assert spaced(ENGLISH.text(figure)) == expected


def test_money_can_share_the_scale_of_a_larger_amount():
    assert spaced(ENGLISH.figure(money(400_000), largest=22e6)) == "0.4 m"


def test_the_sums_in_a_sentence_share_a_unit_unless_one_would_lose_its_digits():
    wording = say("{small} of {large}", large=money(7_070_000))
    assert spaced(ENGLISH.text(wording.given(small=money(654_000)))) == "0.65 m of 7.07 m"
    assert spaced(ENGLISH.text(wording.given(small=money(12_500)))) == "12.5 k of 7.07 m"


def test_a_sentence_names_the_currency_and_the_confidence_level():
    sentence = Language("en", 0.9, "EUR").text(say("It earns {gain:full} more.", gain=GAIN))
    assert spaced(sentence) == "It earns EUR 22.7 m (90% interval −6.2 m to 52.2 m) more."


@pytest.mark.parametrize(
    ("values", "unit", "expected"),
    [
        ([0, 0.1, 0.2], Unit.PERCENT, ["0%", "10%", "20%"]),
        ([0.005, 0.01], Unit.PERCENT, ["0.5%", "1.0%"]),
        ([-0.05, 0, 0.30000000000000004], Unit.INDEX, ["−0.05", "0.00", "0.30"]),
        ([0, 5e5, 1e6], Unit.MONEY, ["0", "0.5 m", "1.0 m"]),
    ],
)
def test_ticks_share_a_scale_and_the_fewest_decimals(values, unit, expected):
    assert [spaced(tick) for tick in ENGLISH.ticks(values, unit)] == expected


def test_the_users_text_is_marked_and_never_filled_in():
    phrases = [phrase for phrase in ENGLISH.phrases(say("{model} wins", model="{model}")) if phrase.text]
    assert phrases == [Phrase("{model}", is_name=True), Phrase(" wins")]


def test_a_control_character_is_spelt_out():
    assert ENGLISH.text("a\x07b") == "a\\x07b"


def test_lists_plurals_and_dates_are_british():
    assert ENGLISH.text(say("{names}", names=["a", "b", "c"])) == "a, b and c"
    assert [ENGLISH.text(say_count("{count} bin", "{count} bins", n)) for n in (1, 2)] == ["1 bin", "2 bins"]
    assert ENGLISH.date(date(2026, 3, 31)) == "31 March 2026"


def test_digits_follow_the_language():
    assert spaced(Language("ru").digits(1234.5, 1)) == "1 234,5"
