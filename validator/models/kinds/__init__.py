"""The kinds of model, each behind the `Predictor` interface."""
