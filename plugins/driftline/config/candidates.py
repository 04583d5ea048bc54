"""The names of the models that training can try. docs/training.md describes each."""

CANDIDATES: tuple[str, ...] = (
    "blend",
    "lightgbm",
    "deep",
    "linear",
    "recent",
    "adversarial_weights",
    "drop_drifting",
    "adversarial_split",
)
