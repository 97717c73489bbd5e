"""The one training pipeline, which `fit` and a run both call."""
