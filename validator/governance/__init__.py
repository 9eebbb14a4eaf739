"""The hand-over: the review, the evidence, the signatures and next year's comparison. See `docs/handover.md`."""
