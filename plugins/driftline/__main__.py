"""The `driftline` process."""

import sys

from driftline.cli import main


def run() -> None:
    # No command uses scikit-learn, and LightGBM's optional import of it takes half of a small check's time.
    sys.modules["sklearn"] = None  # type: ignore[assignment]
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # cron's locale may know only ASCII
    main()


if __name__ == "__main__":
    run()
