"""What the journal says stood at a given time: the champion, a hold, and the accepted changes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from driftline.results.check import Change, Status
from driftline.results.history import Action, ActionKind, Flag, Night, Window
from driftline.store.history import History

# After these, a column's earlier values mean something else, so a model must not learn from them.
REDEFINING = (Change.GONE, Change.RESCALED, Change.RETYPED, Change.OUT_OF_RANGE)


@dataclass(frozen=True)
class Journal:
    actions: tuple[Action, ...]

    @classmethod
    def of(cls, history: History, window: Window | None = None) -> "Journal":
        """The journal as it stood for a window, or as it stands now."""
        return cls(tuple(action for action in history.journal.all() if not window or action.effective < window.end))

    @property
    def champion(self) -> int | None:
        return next(reversed(self.succession), None)

    @property
    def succession(self) -> list[int]:
        """The champions so far, less those that were rolled back. The last is in service."""
        versions: list[int] = []
        for action in self._of_kind(ActionKind.PROMOTE, ActionKind.ROLLBACK):
            assert action.version is not None
            if action.kind is ActionKind.ROLLBACK:
                reigns = [turn for turn, version in enumerate(versions[:-1]) if version == action.version]
                del versions[max(reigns, default=-1) :]
            versions.append(action.version)
        return versions

    @property
    def held(self) -> bool:
        """Whether a rollback holds automatic promotion."""
        switches = self._of_kind(ActionKind.ROLLBACK, ActionKind.RELEASE)
        return bool(switches) and switches[-1].kind is ActionKind.ROLLBACK

    @property
    def retired(self) -> set[str]:
        return {str(action.column) for action in self._of_kind(ActionKind.RETIRE)}

    @property
    def normal_since(self) -> dict[str, datetime]:
        """For each accepted column, when its new normal began."""
        return {str(action.column): action.effective for action in self._of_kind(ActionKind.ACCEPT)}

    @property
    def redefinitions(self) -> list[Action]:
        """For each column, the latest accept that outdates a model which learned from it before."""
        return list({action.column: action for action in self.actions if action.change in REDEFINING}.values())

    def accepted_spans(self, column: str) -> list[Window]:
        """For each accept of this column, the nights that had shown the change."""
        return [Window(each.effective, each.through) for each in self.actions if each.column == column and each.through]

    def excuses(self, column: str, window: Window) -> bool:
        """Whether an accept covers this column in this window. A later fault of the column is a new one."""
        return any(span.start < window.end <= span.end for span in self.accepted_spans(column))

    def open_flags(self, night: Night) -> list[Flag]:
        return [flag for flag in night.flags if not self.excuses(flag.column, night.window)]

    def broken_windows(self, nights: Iterable[Night], segment: str | None = None) -> list[Window]:
        """The windows whose rows stay out of references and training."""
        return [
            night.window
            for night in nights
            if night.status is Status.BROKEN
            and any(
                flag.status is Status.BROKEN and (segment is None or flag.segment in (None, segment))
                for flag in self.open_flags(night)
            )
        ]

    def _of_kind(self, *kinds: ActionKind) -> list[Action]:
        return [action for action in self.actions if action.kind in kinds]
