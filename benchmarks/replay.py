"""The default retraining policy against never, always and an even schedule, and the label-free estimate's error.

python -m benchmarks.replay DATA_FOLDER
"""

import argparse
import time
from pathlib import Path

import pandas as pd

import driftline

TABLES = ["nyc_flights", "kick", "hotel_bookings", "elec2"]


def measure(path: Path, rivals: bool) -> dict[str, float]:
    """Weekly checks from the day by which 30% of the rows have arrived, with labels a week late."""
    frame, began = pd.read_parquet(path), time.process_time()
    start = frame["ts"].iloc[int(0.3 * len(frame))].normalize()
    run = driftline.replay(frame, "ts", "label", start, "7D", "7D", ["lightgbm"], rivals=rivals)
    nights = run.nights.dropna(subset=["estimated_auc", "auc_default"])
    return {
        "weeks": len(run.nights),
        **run.policies["auc"],
        **run.policies["retrainings"].add_suffix(" tries"),
        "promoted": sum(attempt.outcome == "promoted" for attempt in run.retrainings[1:]),
        "estimate error": (nights["estimated_auc"] - nights["auc_default"]).abs().mean(),
        "unchanged error": (nights["expected_auc"] - nights["auc_default"]).abs().mean(),
        "cpu seconds": time.process_time() - began,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="holds one Parquet file a table, with the columns ts and label")
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--rivals", action=argparse.BooleanOptionalAction, default=True)
    args = parser.parse_args()
    figures = pd.DataFrame({name: measure(args.data / f"{name}.parquet", args.rivals) for name in args.tables})
    print(figures.round(4).to_string())
    if args.rivals:
        total = figures.sum(axis="columns")
        for policy in ("default", "schedule"):
            share = (total[policy] - total["never"]) / (total["always"] - total["never"])
            tries = total[f"{policy} tries"] / total["always tries"]
            print(f"{policy}: {share:.1%} of what always gains over never, with {tries:.1%} of its retrainings")


if __name__ == "__main__":
    main()
