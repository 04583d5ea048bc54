"""Real data for the demo and the examples. README.md in this folder describes and credits it."""

from pathlib import Path

FLIGHTS = Path(__file__).parent / "flights.parquet"
