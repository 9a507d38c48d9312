#!/usr/bin/env python3
"""How well `kith fit` calibrates its risks and reports on them, as a Markdown table.

    bench/calibration.py
    bench/calibration.py nhanes_liver.csv --label fatty_liver -- --id id --drop 'bmi,waist_cm'

Each draw hides most labels of a fully labelled table, runs the program, and checks its claims
against the hidden ones. Without a table it makes up a cohort; examples/nhanes builds the NHANES
one. Options after -- go to kith.
"""

import csv
import io
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from common import new_parser, print_heading, print_row, read_rows, run_kith


@dataclass(frozen=True)
class Table:
    header: str
    lines: list[str]  # without the label
    truth: np.ndarray
    referral: np.ndarray  # a column that decides who is examined


Choice = Callable[[Table, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Scenario:
    choose: Choice
    given: bool = False  # the true prevalence is passed to kith
    shuffled: bool = False


def by_class(controls: int, cases: int) -> Choice:
    return lambda table, rng: np.concatenate(
        [
            rng.choice(np.flatnonzero(table.truth == k), count, replace=False)
            for k, count in enumerate((controls, cases))
        ]
    )


def referred(table: Table, rng: np.random.Generator) -> np.ndarray:
    high = np.flatnonzero(table.referral > np.nanmedian(table.referral))
    return rng.choice(high, min(200, len(high)), replace=False)


SCENARIOS = {
    "100+100, given": Scenario(by_class(100, 100), given=True),
    "100+100": Scenario(by_class(100, 100)),
    "130+70": Scenario(by_class(130, 70)),
    "2+2": Scenario(by_class(2, 2)),
    "20+20": Scenario(by_class(20, 20)),
    "random 200": Scenario(lambda table, rng: rng.permutation(len(table.truth))[:200]),
    "random 90%": Scenario(lambda t, rng: rng.permutation(len(t.truth))[len(t.truth) // 10 :]),
    "referred 200": Scenario(referred),
    "shuffled 50+50": Scenario(by_class(50, 50), shuffled=True),
}


def read_table(path: Path, label: str, positive: str, referral: str) -> Table:
    def joined(cells: list[str]) -> str:
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(cells[:at] + cells[at + 1 :])
        return line.getvalue()

    with path.open(newline="") as file:
        names, *rows = csv.reader(file)
    at, by = names.index(label), names.index(referral)
    return Table(
        joined(names),
        [joined(row) for row in rows],
        np.array([row[at].strip() == positive for row in rows], int),
        np.array([row[by] or "nan" for row in rows], float),
    )


def auc(truth: np.ndarray, risk: np.ndarray) -> float:
    controls, cases = np.sort(risk[truth == 0]), risk[truth == 1]
    below = np.searchsorted(controls, cases, "left") + np.searchsorted(controls, cases, "right")
    return float(below.mean() / 2 / len(controls))


def calibration_slope(truth: np.ndarray, risk: np.ndarray) -> float:
    risk = risk.clip(1e-9, 1 - 1e-9)
    x, weights = np.c_[np.ones(len(risk)), np.log(risk / (1 - risk))], np.zeros(2)
    for _ in range(25):
        p = 0.5 + 0.5 * np.tanh(x @ weights / 2)
        weights += np.linalg.solve(x.T * (p * (1 - p)) @ x + 1e-9 * np.eye(2), x.T @ (truth - p))
    return float(weights[1])


def run_draw(
    command: list[Any], table: Table, scenario: Scenario, draw: int, folder: Path
) -> dict[str, float]:
    rng = np.random.default_rng(draw)
    if scenario.shuffled:
        table = Table(table.header, table.lines, rng.permutation(table.truth), table.referral)
    labels = np.full(len(table.truth), "")
    shown = scenario.choose(table, rng)
    labels[shown] = table.truth[shown]
    lines = map(",".join, zip(table.lines, labels, strict=True))
    (folder / "table.csv").write_text("\n".join([f"{table.header},label", *lines, ""]))

    prevalence = float(table.truth.mean())
    options = ["--label", "label", "--seed", draw, *["--prevalence", prevalence] * scenario.given]
    summary = run_kith(*command, folder / "table.csv", *options, output=folder / "out")
    risk = np.array([row["risk"] for row in read_rows(folder / "out/predictions.csv")], float)

    hidden = table.truth[labels == ""], risk[labels == ""]
    metrics, estimate, real_auc = summary["metrics"], summary["prevalence"], auc(*hidden)
    found = {
        "slope": calibration_slope(*hidden),
        "miss": risk.mean() - prevalence,
        "real auc": real_auc,
        "differ": summary["labelled_rows_differ"],
    }
    if estimate["low"] is not None:
        found["covered"] = estimate["low"] <= prevalence <= estimate["high"]
    if "auc" in metrics:
        found["auc"] = metrics["auc"]
    if "auc" in metrics and len(shown) < len(risk) / 4:  # else the hidden rows are too few to tell
        found["auc covered"] = metrics["auc_low"] <= real_auc <= metrics["auc_high"]
    return found


def summarise(draws: list[dict[str, float]]) -> dict[str, str]:
    def mean(key: str, form: str) -> str:
        values = [draw[key] for draw in draws if key in draw]
        return format(np.mean(values), form) if values else "-"

    slopes, misses = (np.array([draw[key] for draw in draws]) for key in ("slope", "miss"))
    return {
        "median slope": f"{np.median(slopes):.2f}",
        "slope 0.8 to 1.25": f"{np.mean((slopes >= 0.8) & (slopes <= 1.25)):.0%}",
        "mean risk: error": f"{abs(misses).mean():.3f}",
        "bias": f"{misses.mean():+.3f}",
        "prevalence covered": mean("covered", ".0%"),
        "AUC reported": mean("auc", ".3f"),
        "AUC real": mean("real auc", ".3f"),
        "AUC covered": mean("auc covered", ".0%"),
        "flagged": mean("differ", ".0%"),
    }


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("table", type=Path, nargs="?")
    parser.add_argument("--label", default="fatty_liver")
    parser.add_argument("--positive", default="1")
    parser.add_argument("--referral", default="glucose", help="its upper half is referred")
    parser.add_argument("--draws", type=int, default=50)
    parser.add_argument("--only", action="append", choices=SCENARIOS)
    end = [*sys.argv, "--"].index("--")
    args = parser.parse_args(sys.argv[1:end])
    command = [args.program, "fit", "--no-report", *sys.argv[end + 1 :]]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if not args.table:
            run_kith(args.program, "synth", "cohort", "--rows=3000", "--labels=3000", output=folder)
        path = args.table or folder / "cohort.csv"
        table = read_table(path, args.label, args.positive, args.referral)
        print(f"{len(table.truth)} rows, prevalence {table.truth.mean():.3f}, {args.draws} draws\n")
        for i, title in enumerate(args.only or SCENARIOS):
            scenario = SCENARIOS[title]
            row = summarise(
                [run_draw(command, table, scenario, draw, folder) for draw in range(args.draws)]
            )
            if i == 0:
                print_heading("labels", *row)
            print_row(title, *row.values())


if __name__ == "__main__":
    main()
