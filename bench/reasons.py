#!/usr/bin/env python3
"""Whether kith's reasons are right, as Markdown tables.

    bench/reasons.py planted
    bench/reasons.py subtypes
    bench/reasons.py faithful nhanes/cohort.csv --models auto,difformer-attn
    bench/reasons.py shareable nhanes/cohort.csv

The table needs a 0/1 label in every row; examples/nhanes builds the NHANES one.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from common import new_parser, print_heading, print_row, run_kith, summary_in
from sklearn.metrics import adjusted_rand_score

TOP = 5


@dataclass(frozen=True)
class Kith:
    """Runs the program in a scratch folder, on tables with the columns `id` and `y`."""

    program: Path
    folder: Path

    def run(self, command: str, output: str, table: pd.DataFrame) -> Path:
        table.to_csv(self.folder / "table.csv", index=False)
        words = [*command.split(), "table.csv", "--id", "id"]
        run_kith(self.program, *words, output=output, cwd=self.folder)
        return self.folder / output

    def fit(self, table: pd.DataFrame, options: str) -> Path:
        return self.run(f"fit --label y {options}", "fit", table)


def reasons_in(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / "explanations.csv").drop(
        columns=["id", "baseline"], errors="ignore"
    )


def logits_in(folder: Path) -> np.ndarray:
    risks = pd.read_csv(folder / "predictions.csv").risk.to_numpy()
    return np.asarray(np.log(risks) - np.log1p(-risks))


def made_up(values: np.ndarray, ill: np.ndarray, labels: int) -> pd.DataFrame:
    table = pd.DataFrame(values.round(3)).add_prefix("x")
    known = pd.Series(ill).astype("Int64").where(table.index < labels)
    return table.assign(id=table.index, y=known)


def with_few_labels(table: pd.DataFrame, per_class: int) -> pd.DataFrame:
    shown = table.groupby("y").sample(per_class, random_state=0).index
    return table.assign(y=table.y.astype("Int64").where(table.index.isin(shown)))


def planted(kith: Kith, seeds: int) -> None:
    """1,000 patients and 400 labels. The log-odds are the sum of 5 columns among 100."""
    runs = [
        ("auto", "shapley"),
        ("difformer-attn", "shapley"),
        ("difformer-attn", "gnnexplainer"),
    ]
    found: dict[tuple[str, str], list[int]] = {run: [] for run in runs}
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        values, causes = random.normal(size=(1000, 100)), random.choice(100, TOP, replace=False)
        odds = values[:, causes] @ random.choice([-1, 1], TOP)
        table = made_up(values, odds > random.logistic(size=1000), 400)
        for model, method in runs:
            if method == "shapley":
                kith.fit(table, f"--model {model} --folds 1 --no-report")
            why = kith.run(f"explain fit/model.kith --method {method}", "why", table.tail(50))
            top = reasons_in(why).abs().mean().nlargest(TOP).index
            found[model, method].append(sum(f"x{cause}" in top for cause in causes))
    print_heading("model", "method", "planted columns in the top 5, by seed")
    for (model, method), counts in found.items():
        print_row(f"`{model}`", f"`{method}`", ", ".join(map(str, counts)))


def subtypes(kith: Kith, seeds: int) -> None:
    """Half of 1,200 patients are well. The rest are high in one of two sets of 5 columns of 100."""
    print_heading("shift, SD", "adjusted Rand index: all", "least", "the ill alone", "least")
    for shift in (1.5, 2, 3):
        indices = []
        for seed in range(seeds):
            random = np.random.default_rng(seed)
            kinds, values = random.choice([0, 0, 1, 2], 1200), random.normal(size=(1200, 100))
            values += shift * (np.arange(100) // TOP == kinds[:, None] - 1)
            folder = kith.fit(made_up(values, kinds > 0, 400), "--folds 1")
            groups = pd.read_csv(folder / "patient_groups.csv").group
            subsets = (kinds >= 0, kinds > 0)
            indices.append([adjusted_rand_score(kinds[rows], groups[rows]) for rows in subsets])
        figures = np.stack([np.mean(indices, 0), np.min(indices, 0)]).T.flatten()
        print_row(shift, *(f"{figure:.2f}" for figure in figures))


def faithful(kith: Kith, table: pd.DataFrame, models: list[str]) -> None:
    """300 new patients' top 5 columns, or 5 random ones, get the median or the commonest value."""
    print_heading(
        "model", "top 5 move the logit", "random 5", "ratio", "worst sum", "baselines' range"
    )
    random = np.random.default_rng(0)
    new = table.sample(300, random_state=0)
    cohort = with_few_labels(table.drop(index=new.index), 100)
    typical = cohort.mode().iloc[0].to_dict() | cohort.median(numeric_only=True).to_dict()
    for model in models:
        kith.fit(cohort, f"--model {model} --folds 1 --no-report")
        folder = kith.run("predict fit/model.kith", "new", new)
        reasons, logits = reasons_in(folder), logits_in(folder)
        baselines = pd.read_csv(folder / "explanations.csv").baseline
        miss = (reasons.sum(axis=1) + baselines - logits).abs().max()
        moves = []
        for weights in (reasons.abs().to_numpy(), random.random(reasons.shape)):
            chosen = (-weights).argsort().argsort() < TOP
            changed = {
                name: new[name].mask(rows, typical[name])
                for name, rows in zip(reasons.columns, chosen.T, strict=True)
            }
            moved = kith.run("predict fit/model.kith --no-report", "new", new.assign(**changed))
            moves.append(np.abs(logits_in(moved) - logits).mean())
        figures = [*(f"{move:.3f}" for move in moves), f"{moves[0] / moves[1]:.1f}"]
        print_row(f"`{model}`", *figures, f"{miss:.0e}", f"{np.ptp(baselines):.1g}")


def shareable(kith: Kith, table: pd.DataFrame, models: list[str]) -> None:
    """A model and its shareable copy are fitted on half of the table, and judged on the rest."""
    print_heading("model", "labels", "stated cost", "95% interval", "AUC, other half", "true cost")
    new = table.sample(frac=0.5, random_state=0)
    cohort = table.drop(index=new.index)
    for model in models:
        for labelled in (with_few_labels(cohort, 100), cohort):
            stated = summary_in(kith.fit(labelled, f"--model {model} --shareable --no-report"))
            aucs = [
                summary_in(kith.run(f"predict fit/{name}.kith --label y --no-report", "new", new))[
                    "metrics"
                ]["auc"]
                for name in ("model", "shareable")
            ]
            cost, low, high = (
                stated["shareable"][key] for key in ("cost", "cost_low", "cost_high")
            )
            figures = [f"{cost:.3f}", f"{low:.3f} to {high:.3f}", f"{aucs[0]:.3f}"]
            print_row(f"`{model}`", labelled.y.count(), *figures, f"{aucs[0] - aucs[1]:.3f}")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("check", choices=["planted", "subtypes", "faithful", "shareable"])
    parser.add_argument("table", type=Path, nargs="?")
    parser.add_argument("--label", default="fatty_liver")
    parser.add_argument("--id", default="id")
    parser.add_argument("--models", default="auto")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        kith = Kith(args.program, Path(folder))
        if args.check in ("planted", "subtypes"):
            return (planted if args.check == "planted" else subtypes)(kith, args.seeds)
        if not args.table:
            parser.error(f"{args.check} needs a table")
        table = pd.read_csv(args.table).rename(columns={args.label: "y", args.id: "id"}).copy()
        (faithful if args.check == "faithful" else shareable)(kith, table, args.models.split(","))


if __name__ == "__main__":
    main()
