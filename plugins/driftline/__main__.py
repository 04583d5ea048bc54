"""The `driftline` process."""

import sys

from driftline.cli import main


def run() -> None:
    # No command uses scikit-learn, and LightGBM's optional import of it takes half of a small check's time.
    sys.modules["sklearn"] = None  # type: ignore[assignment]
    main()


if __name__ == "__main__":
    run()
