"""The training maths: time-ordered splits, the undersampled ensemble, models and their metrics."""
