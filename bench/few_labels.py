#!/usr/bin/env python3
"""The AUC of kith's default model beside scikit-learn and LightGBM, as Markdown tables.

    bench/few_labels.py --data COHORTS [--only few] [--draws 50]

COHORTS holds nhanes_liver.csv, which examples/nhanes builds, and a folder as_found with four
tables of the UCI Machine Learning Repository: ilpd.csv (doi:10.24432/C5D02C), hcvdat0.csv
(C5D612), CTG.xls (C51S4N) and kidney_disease.csv (C5G020). It needs pandas, scikit-learn, lightgbm
and xlrd.

Every method gets the same labels, and is scored on all the other rows.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import SOURCE, new_parser, print_heading, print_row, run_kith
from lightgbm import LGBMClassifier
from scipy import sparse, stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.neighbors import kneighbors_graph

# The columns that Kim, Wang and Choe 2024 withhold, and their stand-ins in NHANES.
WITHHELD = (
    "id,bmi,waist_cm,height_cm,weight_kg,triglycerides,ggt,ast,alt,alp,albumin,hip_cm,"
    "arm_circumference_cm,weight_year_ago_kg,fasting_triglycerides,cancer_history"
)
RAISED, LOWERED = "hba1c,glucose,uric_acid,hs_crp", "hdl"


def standardise(x: np.ndarray) -> np.ndarray:
    return (x - x.mean(0)) / x.std(0)


class Cohort:
    """A table, its true classes, and the views of it that need no label."""

    def __init__(self, table: pd.DataFrame, label: Any) -> None:
        self.classes = np.unique(np.asarray(label), return_inverse=True)[1]
        self.lines = table.to_csv(index=False).splitlines()
        table = pd.get_dummies(table.loc[:, table.isna().mean() <= 0.5], dtype=float)
        table = table.loc[:, table.nunique() > 1]
        self.scaled = standardise(table.fillna(table.median()).to_numpy(float))

    @cached_property
    def normal(self) -> np.ndarray:
        quantiles = (stats.rankdata(self.scaled, axis=0) - 0.5) / len(self.scaled)
        clipped = standardise(stats.norm.ppf(quantiles)).clip(-3, 3)
        return clipped - clipped.mean(0)

    @cached_property
    def diffused(self) -> np.ndarray:
        correlations = np.corrcoef(self.normal.T)
        reach = (np.minimum(abs(correlations), 0.3) ** 2).sum(0) - 0.09 + 1e-3
        weighted = self.normal * np.sqrt(reach / (correlations**2).sum(0))
        graph = kneighbors_graph(weighted, 20)
        graph = graph.maximum(graph.T) + sparse.eye(len(weighted))
        return np.hstack([weighted, graph @ weighted / np.asarray(graph.sum(1))])


# From a cohort and its labelled rows to every row's score: of class 1, or of each of several.
Method = Callable[[Cohort, np.ndarray], np.ndarray]


def two_ridges(cohort: Cohort, rows: np.ndarray) -> np.ndarray:
    """The plain recipe that `diffusion` refines."""

    def ridge(x: np.ndarray) -> np.ndarray:
        known, y = x[rows] - x[rows].mean(0), cohort.classes[rows]
        gram = known.T @ known + 3 * x.var(0).sum() * np.eye(x.shape[1])
        return x @ np.linalg.solve(gram, known.T @ (y - y.mean()))

    first = standardise(ridge(cohort.diffused))
    relevance = np.sqrt(abs(standardise(cohort.normal).T @ first) / len(first))
    return ridge(cohort.diffused * np.tile(relevance, 2))


def peer(model: Any, cohort: Cohort, rows: np.ndarray) -> np.ndarray:
    risks = model.fit(cohort.scaled[rows], cohort.classes[rows]).predict_proba(cohort.scaled)
    return risks[:, 1] if risks.shape[1] == 2 else risks


SMALL_TREES = {"learning_rate": 0.03, "n_estimators": 200, "num_leaves": 8, "min_child_samples": 3}
PEERS: dict[str, Method] = {
    "logistic": partial(peer, LogisticRegression(max_iter=1000)),
    "logistic, shrunk": partial(peer, LogisticRegression(C=0.01, max_iter=1000)),
    "random forest": partial(peer, RandomForestClassifier(200, random_state=0)),
    "LightGBM": partial(peer, LGBMClassifier(verbose=-1, n_jobs=1)),
    "LightGBM, small trees": partial(
        peer, LGBMClassifier(**SMALL_TREES, colsample_bytree=0.3, verbose=-1, n_jobs=1)
    ),
}


def run_on_labels(
    command: list[Any], cohort: Cohort, rows: np.ndarray, result: str
) -> pd.DataFrame:
    labels = np.full(len(cohort.classes), "", object)
    labels[rows] = cohort.classes[rows].astype(str)
    lines = map(",".join, zip(cohort.lines, ["label", *labels], strict=True))
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        table.write_text("\n".join([*lines, ""]))
        run_kith(*command, table, "--label", "label", output=folder)
        return pd.read_csv(Path(folder, result))


def kith(program: Path, *options: str) -> Method:
    """Of two classes, calibration changes no ranking, so one fold will do."""

    def fit(cohort: Cohort, rows: np.ndarray) -> np.ndarray:
        folds = ["--folds", "1"] * int(cohort.classes.max() == 1)
        command = [program, "fit", "--no-report", *folds, *options]
        found = run_on_labels(command, cohort, rows, "predictions.csv")
        return (found["risk"] if "risk" in found else found.filter(regex="^p_")).to_numpy()

    return fit


def mean_auc(method: Method, cohort: Cohort, draws: list[np.ndarray]) -> float:
    """Several classes give the mean of each against the rest."""
    aucs = []
    for rows in draws:
        truth, scores = np.delete(cohort.classes, rows), np.delete(method(cohort, rows), rows, 0)
        columns = {1: scores} if scores.ndim == 1 else dict(enumerate(scores.T))
        aucs += [roc_auc_score(truth == k, column) for k, column in columns.items()]
    return 100 * float(np.mean(aucs))


def per_class(cohort: Cohort, size: int, draws: int) -> list[np.ndarray]:
    members = [np.flatnonzero(cohort.classes == k) for k in np.unique(cohort.classes)]
    generators = (np.random.default_rng([size, draw]) for draw in range(draws))
    return [np.concatenate([rng.choice(m, size, False) for m in members]) for rng in generators]


def at_random(cohort: Cohort, size: int, draws: int) -> list[np.ndarray]:
    count = len(cohort.classes)
    return [np.random.default_rng([size, d]).choice(count, size, False) for d in range(draws)]


def print_figures(*cells: object) -> None:
    print_row(*(f"{cell:.1f}" if isinstance(cell, float) else cell for cell in cells))


def print_curves(methods: dict[str, Method], args: argparse.Namespace) -> None:
    cohort = read_nhanes(args.data)
    draws = [per_class(cohort, size, args.draws) for size in args.sizes]
    print_heading("labels per class", *args.sizes)
    for name, method in methods.items():
        print_figures(name, *(mean_auc(method, cohort, each) for each in draws))


def read_nhanes(data: Path) -> Cohort:
    table = pd.read_csv(data / "nhanes_liver.csv")
    table = table[table.cancer_history != 1].drop(columns=WITHHELD.split(","))
    return Cohort(table.drop(columns="fatty_liver"), table.fatty_liver)


def few(args: argparse.Namespace) -> None:
    methods = {f"`{name}`": kith(args.program, "--model", name) for name in args.models}
    print_curves({**methods, "two ridges": two_ridges}, args)


def peers(args: argparse.Namespace) -> None:
    print_curves(PEERS, args)


def priors(args: argparse.Namespace) -> None:
    methods = {
        "`--higher` and `--lower`": kith(args.program, "--higher", RAISED, "--lower", LOWERED),
        "the same, reversed": kith(args.program, "--lower", RAISED, "--higher", LOWERED),
    }
    healthy = kith(args.program, "--positive", "0")
    methods["the healthy as positive"] = lambda cohort, rows: -healthy(cohort, rows)
    print_curves(methods, args)


def suggest(args: argparse.Namespace) -> None:
    cohort, suggested = read_nhanes(args.data), []
    for draw in range(args.draws):
        rows = np.zeros(0, int)
        command = [args.program, "suggest", "--count", "10", "--seed", str(draw)]
        for _ in range(4):
            rows = np.r_[rows, run_on_labels(command, cohort, rows, "suggestions.csv")["id"] - 1]
        suggested.append(rows)
    print_heading("40 labels", "AUC of `auto`")
    print_figures(
        "at random", mean_auc(kith(args.program), cohort, at_random(cohort, 40, args.draws))
    )
    print_figures("suggested, 10 at a time", mean_auc(kith(args.program), cohort, suggested))


def made_up(rule: Callable[[np.ndarray], np.ndarray]) -> Cohort:
    """Correlated columns, every third one skewed. Column 0 is related to no other."""
    rng = np.random.default_rng(1)
    loadings = rng.normal(size=(8, 50)) * (rng.random((8, 50)) < 0.25)
    loadings[:, 0] = 0
    z = standardise(rng.normal(size=(8000, 8)) @ loadings + rng.normal(size=(8000, 50)))
    table = pd.DataFrame(np.where(np.arange(50) % 3 == 2, np.exp(z / 2), z).round(4))
    return Cohort(table.add_prefix("x"), rule(z.T) + rng.logistic(size=len(z)) > 0)


RULES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "one isolated column": lambda z: 2 * z[0] - 1,
    "products of columns": lambda z: 1.5 * z[1] * z[2] - z[3] * z[4] + z[5] / 2,
    "joint thresholds": lambda z: (
        3 * ((z[1] > 0) & (z[2] < 0.5) & (z[3] > -1)) + 2 * ((z[4] > 0.5) ^ (z[5] > 0)) - 2.5
    ),
}


def read_as_found(folder: Path) -> Iterator[tuple[str, Cohort]]:
    """Without the columns that give the label away."""
    table = pd.read_csv(folder / "ilpd.csv")
    yield "Indian liver patients", Cohort(table.drop(columns="Selector"), table.Selector == 1)
    table = pd.read_csv(folder / "hcvdat0.csv", index_col=0)
    stage = table.pop("Category")
    yield "hepatitis C, 5 classes", Cohort(table, stage)
    yield "hepatitis C or not", Cohort(table, stage.str[0] != "0")
    # Only patients lack ALP, and trees can find those whom the median has filled in.
    yield "the same without ALP", Cohort(table.drop(columns="ALP"), stage.str[0] != "0")
    table = pd.read_excel(folder / "CTG.xls", "Raw Data").dropna(subset="NSP")
    yield "cardiotocography, 3 classes", Cohort(table.loc[:, "LBE":"Tendency"], table.NSP)
    table = pd.read_csv(folder / "kidney_disease.csv", index_col=0).replace(r"\s", "", regex=True)
    ill = table.pop("classification") == "ckd"
    yield "chronic kidney disease", Cohort(table, ill)


def start_comparison(program: Path) -> Callable[[str, Cohort, list[np.ndarray]], None]:
    def compare(name: str, cohort: Cohort, draws: list[np.ndarray]) -> None:
        ours, *others = (mean_auc(m, cohort, draws) for m in (kith(program), *PEERS.values()))
        print_figures(name, len(draws[0]), ours, *others, f"{ours - max(others):+.1f}")

    print_heading("cohort", "labels", "`auto`", *PEERS, "beyond the best")
    return compare


def elsewhere(args: argparse.Namespace) -> None:
    compare = start_comparison(args.program)
    for name, cohort in read_as_found(args.data / "as_found"):
        for size in args.sizes:
            if 2 * size <= np.bincount(cohort.classes).min():
                compare(name, cohort, per_class(cohort, size, args.draws))


def many(args: argparse.Namespace) -> None:
    compare = start_comparison(args.program)
    nhanes = read_nhanes(args.data)
    for size in (1000, 5000):
        compare("NHANES", nhanes, at_random(nhanes, size, 3))
    for name, rule in RULES.items():
        cohort = made_up(rule)
        compare(name, cohort, at_random(cohort, 3000, 3))
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=7)
    for name, cohort in read_as_found(args.data / "as_found"):
        compare(name, cohort, [rows for rows, _ in folds.split(cohort.scaled, cohort.classes)])


def main() -> None:
    parts = {part.__name__: part for part in (few, peers, priors, suggest, elsewhere, many)}
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=SOURCE.parent / "shared/data/cohorts")
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--draws", type=int, default=50)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 2, 5, 10, 20, 50, 100])
    parser.add_argument("--models", nargs="+", default=["auto", "diffusion"])
    args = parser.parse_args()
    for name in args.only or parts:
        parts[name](args)
        print()


if __name__ == "__main__":
    main()
