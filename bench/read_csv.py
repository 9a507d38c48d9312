#!/usr/bin/env python3
"""Reading a large CSV beside pandas.read_csv: time, and peak memory against the matrix.

The tables are made up. Each time is the best of a few runs, each in a process of its own.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import new_parser, print_heading

RUNS = 3
# The peak is counted from after the import, which flatters pandas.
PEER = """
import json, re, sys, time, pandas
def peak(): return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before, start = peak(), time.perf_counter()
pandas.read_csv(sys.argv[1])
print(json.dumps({"table": time.perf_counter() - start, "peak": peak() - before}))
"""


def made_up(columns: int, decimals: int | None) -> pd.DataFrame:
    """About 200,000 cells of skewed measurements with gaps, and a few columns of words."""
    random = np.random.default_rng(0)
    rows = 200_000 // columns
    values = random.lognormal(random.uniform(0, 5, columns), 0.4, (rows, columns))
    values[random.random(values.shape) < 0.06] = np.nan
    table = pd.DataFrame(values).add_prefix("test_")
    if decimals is not None:
        table = table.round({name: i % (decimals + 1) for i, name in enumerate(table.columns)})
    for name in table.columns[:3]:
        table[name] = random.choice(["never", "former"], rows)
    return table


def write_repeated(table: pd.DataFrame, path: Path, megabytes: int) -> None:
    header, body = table.to_csv(index=False).split("\n", 1)
    with path.open("w") as file:
        file.write(header + "\n")
        file.writelines([body] * round(megabytes * 1e6 / len(body)))


def best_of(command: list[str]) -> dict[str, float]:
    runs = [json.loads(subprocess.check_output(command)) for _ in range(RUNS)]
    return {key: min(run[key] for run in runs) for key in runs[0]}


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    args = parser.parse_args()

    shapes = {"check-ups": (120, 3), "wide": (5000, 3), "17 digits": (120, None)}
    peaks = ("pandas' peak", "kith's peak")
    print_heading("table", "pandas", "kith", "ratio", "kith, to the matrix", *peaks)
    for title, shape in shapes.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            write_repeated(made_up(*shape), path, args.megabytes)
            kith = best_of([str(args.program.parent / "bench/read_table"), str(path)])
            peer = best_of([sys.executable, "-c", PEER, str(path)])
        name = f"{title}, {kith['rows']} x {kith['features']}"
        matrix = 4 * kith["rows"] * kith["features"]
        print(
            f"| {name} | {peer['table']:.2f} s | {kith['table']:.2f} s "
            f"| {peer['table'] / kith['table']:.1f}x | {kith['matrix']:.2f} s "
            f"| {peer['peak'] / 1e6:.0f} MB "
            f"| {kith['peak'] / 1e6:.0f} MB, {kith['peak'] / matrix:.1f}x the float32 matrix |"
        )


if __name__ == "__main__":
    main()
