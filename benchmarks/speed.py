"""Time a check beside its rivals, in CPU seconds on one thread. Compare the ratios of one run, not seconds.

python -m benchmarks.speed [--rivals deepchecks textbook] [--shapes small wide] [--parts checks startup]
"""

import argparse
import gc
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import driftline
from benchmarks.peers import ENVIRONMENT, PEERS, answers, command
from benchmarks.tables import MOVED, SHAPES, windows, with_times

RIVALS = (*PEERS, "textbook")
REPEATS = 5


def save(folder: Path, name: str, frames: tuple[pd.DataFrame, pd.DataFrame]) -> list[Path]:
    files = [folder / f"{name}-{side}.parquet" for side in ("reference", "current")]
    for frame, file in zip(frames, files, strict=True):
        frame.to_parquet(file)
    return files


def fastest(name: str, files: list[Path], repeats: int) -> dict:
    answer = min(answers(name, *files * repeats), key=lambda answer: answer["seconds"])
    if answer["error"]:
        sys.exit(f"{name} failed: {answer['error']}")
    return answer


def checks(folder: Path, shapes: list[str], rivals: list[str]) -> None:
    print(
        "\n| shape | check | CPU seconds | times Driftline's | flags exactly the moved columns |\n|---|---|---|---|---|"
    )
    for shape in shapes:
        frames = windows(shape)
        plain, timed = save(folder, shape, frames), save(folder, f"{shape}-timed", with_times(*frames))
        runs = {"driftline": fastest("driftline", plain, REPEATS)}
        runs["driftline, with a time column"] = fastest("driftline", timed, REPEATS)
        for rival in rivals:
            # Repeating sheds warm-up and noise, which a run of a minute does not need.
            runs[rival] = fastest(rival, plain, REPEATS if shape == "small" or rival == "deepchecks" else 1)
        for name, run in runs.items():
            ratio = run["seconds"] / runs["driftline"]["seconds"]
            exact = ("yes" if sorted(run["columns"]) == MOVED else "NO") if name.startswith("driftline") else ""
            print(f"| {shape} | {name} | {run['seconds']:.3f} | {ratio:.1f} | {exact} |", flush=True)


def startup(folder: Path, rivals: list[str]) -> None:
    def seconds(arguments: list) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run = subprocess.run(arguments, env=ENVIRONMENT, capture_output=True, text=True)
        if run.returncode not in (0, 1) or not run.stdout:  # `driftline check` exits with 1 on drift
            sys.exit(run.stderr)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    files = save(folder, "small", windows("small"))
    commands = {"driftline check": [Path(sys.executable).with_name("driftline"), "check", *files]}
    commands |= {rival: command(rival, *files) for rival in rivals}
    runs = {name: min(seconds(arguments) for _ in range(3)) for name, arguments in commands.items()}
    print("\n| whole process, on small | CPU seconds | times Driftline's |\n|---|---|---|")
    for name, run in runs.items():
        print(f"| {name} | {run:.2f} | {run / runs['driftline check']:.1f} |", flush=True)


def megabytes(field: str) -> float:
    """From Linux's account of this process, which also counts what LightGBM and Arrow allocate."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def scaling() -> None:
    print("\n| tall | time column | CPU seconds | peak MB beyond the frames |\n|---|---|---|---|")
    driftline.check(*windows("small"))
    for scale in (1, 10):
        plain = windows("tall", scale)
        for time_column in (None, "ts"):
            frames = with_times(*plain) if time_column else plain
            gc.collect()
            Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
            resident, start = megabytes("VmRSS"), time.process_time()
            driftline.check(*frames, time_column=time_column)
            seconds, peak = time.process_time() - start, megabytes("VmHWM") - resident
            print(f"| {scale}x its rows | {'yes' if time_column else 'no'} | {seconds:.2f} | {peak:.0f} |", flush=True)


def main() -> None:
    parts = ("checks", "startup", "scaling")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rivals", nargs="*", choices=RIVALS, default=RIVALS)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        if "checks" in arguments.parts:
            checks(Path(folder), arguments.shapes, arguments.rivals)
        if "startup" in arguments.parts:
            startup(Path(folder), [rival for rival in arguments.rivals if rival in PEERS])
        if "scaling" in arguments.parts:
            scaling()


if __name__ == "__main__":
    main()
