"""What a monitor would have done over past data."""

from dataclasses import dataclass

from driftline.results.history import Incident, Night, Notice, Retraining


@dataclass(frozen=True)
class PolicyRun:
    """One retraining policy over the replayed nights."""

    name: str  # "default", "never", "always" or "schedule"
    aucs: tuple[float | None, ...]  # one a night, from the labels that came later
    retrainings: int  # attempts after the first model, promoted or not

    @property
    def auc(self) -> float | None:
        known = [auc for auc in self.aucs if auc is not None]
        return sum(known) / len(known) if known else None


@dataclass(frozen=True)
class ReplayResult:
    monitor: str
    history: tuple[Night, ...]
    incidents: tuple[Incident, ...]
    notices: tuple[Notice, ...]
    retrainings: tuple[Retraining, ...]  # the first model's too
    runs: tuple[PolicyRun, ...]  # empty for a monitor that only checks
