#!/usr/bin/env python3
"""GNNExplainer on DIFFormer-attn, per patient, beside PyTorch Geometric's, as a Markdown table.

    bench/masks.py --degrees 2,20

Both sides learn a mask for each of 119 random features, on one random graph of 8,104 rows. kith's
time is that of the whole of `kith explain`, files included, over the number of patients. PyTorch
Geometric runs the whole graph in every step, so a few of its steps are timed and scaled to 100.
Exits with 1 if a ratio is below the floor.
"""

import sys
import tempfile
import timeit
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from common import new_parser, print_heading, print_row, run_kith
from torch import Tensor, nn
from torch_geometric.explain import Explainer, GNNExplainer

sys.path.insert(0, str(Path(__file__).with_name("reference")))

from graph import Graph  # noqa: E402
from models import MODELS, Settings  # noqa: E402

MODEL = "difformer-attn"
ROWS, FEATURES, LABELS, STEPS, FLOOR = 8104, 119, 200, 100, 100


class Frozen(nn.Module):
    """The reference model, with its graph prepared once and no gradient to its weights."""

    def __init__(self, features: Tensor, edges: Tensor) -> None:
        super().__init__()
        graph = Graph(edges, ROWS, features.dtype)
        self.network = MODELS[MODEL](features, graph, torch.arange(LABELS), Settings())
        self.network.evaluate()  # makes the parameters
        for parameter in self.network.parameters.values():
            parameter.requires_grad = False

    def forward(self, x: Tensor, _edges: Tensor) -> Tensor:
        self.network.features = x
        logits: Tensor = self.network.logits()
        return logits


def geometric_seconds(features: Tensor, edges: Tensor, steps: int) -> float:
    explainer = Explainer(
        Frozen(features, edges),
        GNNExplainer(epochs=steps),
        explanation_type="phenomenon",  # spares it the pass that finds the predicted class
        node_mask_type="common_attributes",
        model_config={
            "mode": "multiclass_classification",
            "task_level": "node",
            "return_type": "raw",
        },
    )
    target = torch.zeros(ROWS, dtype=torch.long)
    times = timeit.repeat(
        lambda: explainer(features, edges, target=target, index=0), number=1, repeat=2
    )
    return min(times) * STEPS / steps


def kith_seconds(program: Path, features: Tensor, edges: Tensor, counts: list[int]) -> list[float]:
    table = pd.DataFrame(features.numpy().round(3)).add_prefix("x")
    labels = pd.Series(np.arange(LABELS) % 2, dtype="Int64")
    with tempfile.TemporaryDirectory() as folder:

        def run(words: str, output: str) -> None:
            words += " t.csv --id id --edges edges.txt --no-report"
            run_kith(program, *words.split(), output=output, cwd=Path(folder))

        def per_patient(count: int) -> float:
            words = "explain fit/model.kith --method gnnexplainer"
            words += f" --steps {STEPS} --patients {','.join(map(str, range(count)))}"
            return min(timeit.repeat(lambda: run(words, "why"), number=1, repeat=2)) / count

        table.assign(id=table.index, y=labels).to_csv(Path(folder, "t.csv"), index=False)
        np.savetxt(Path(folder, "edges.txt"), edges.T.numpy(), fmt="%d")
        run(f"fit --label y --model {MODEL} --preset paper --epochs 3 --folds 1", "fit")
        return [per_patient(count) for count in counts]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--degrees", default="2,20", help="mean neighbours of a patient")
    parser.add_argument("--patients", type=int, default=40, help="that kith explains in one run")
    parser.add_argument("--peer-steps", type=int, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # as kith does

    peer = f"PyTorch Geometric, s (from {args.peer_steps} steps)"
    alone_title = "kith, ms for a run with one patient"
    print_heading("degree", "kith, ms a patient", peer, "ratio", "floor", alone_title, texts=0)
    missed = False
    for degree in map(int, args.degrees.split(",")):
        features, edges = torch.randn(ROWS, FEATURES), torch.randint(ROWS, (2, ROWS * degree // 2))
        ours, alone = kith_seconds(args.program, features, edges, [args.patients, 1])
        theirs = geometric_seconds(features, edges, args.peer_steps)
        missed |= theirs / ours < FLOOR
        times = [f"{1e3 * ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:,.0f}"]
        print_row(degree, *times, FLOOR, f"{1e3 * alone:.0f}")
    sys.exit(missed)


if __name__ == "__main__":
    main()
