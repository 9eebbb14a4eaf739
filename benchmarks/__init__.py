"""Whole-process timings on synthetic loans. Run `python -m benchmarks --help` from the project's root."""
