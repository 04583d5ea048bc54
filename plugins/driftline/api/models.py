"""Loading a monitor's model."""

from driftline.monitoring.registry import registered
from driftline.store.history import Store
from driftline.training.model import Model


def load_champion(monitor: str, version: int | None = None) -> Model:
    """The monitor's champion, or another of its versions, from the store that the environment names."""
    with Store() as store:
        return registered(store.known_history(monitor), version).model
