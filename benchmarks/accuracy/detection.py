"""How often each planted defect is reported by the right check."""

from collections import Counter
from collections.abc import Iterable
from zlib import crc32

from benchmarks.accuracy.defects import DEFAULT_RATE, Defect
from benchmarks.accuracy.lender import Lender

TARGET = 0.95


def planted(defect: Defect, seed: int) -> Lender:
    lender = Lender.sound(defect.rows, DEFAULT_RATE, (seed, crc32(defect.name.encode())))
    defect.plant(lender)
    return lender


def ratings(defect: Defect, seeds: Iterable[int]) -> Counter[str | None]:
    """None counts the misses."""
    return Counter(defect.rating(planted(defect, seed)) for seed in seeds)
