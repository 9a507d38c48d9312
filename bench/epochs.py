#!/usr/bin/env python3
"""Epoch time and peak memory of each neural model beside PyTorch, as a Markdown table.

    bench/epochs.py --models difformer-attn,gat --layers 2,8

Both sides run on 8,104 x 119 random features with 200 training and 500 validation rows. They take
turns, and each figure is the best of its rounds' medians. Exits with 1 if a ratio is below
its floor.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from common import new_parser, print_heading

REFERENCE = Path(__file__).parent / "reference/speed.py"
GEOMETRIC = ("mlp", "gcn", "gat", "difformer", "difformer-attn")
OTHERS = ("lr", "dgc", "grand++", "difformer-nograph", "nodeformer", "difformer-a")
WITHOUT_LAYERS = ("lr", "dgc", "grand++")
WITHOUT_GRAPH = ("lr", "mlp", "difformer-nograph")
SECONDS_PER_SIDE = 1.5


@dataclass(frozen=True)
class Case:
    model: str
    degree: int
    layers: int

    @property
    def floor(self) -> int:
        if self.layers > 2:
            return 5
        if self.model == "difformer-attn":
            return 15 if self.degree >= 20 else 10
        return {"gcn": 8, "gat": 10, "difformer": 10}.get(self.model, 5)


@dataclass(frozen=True, order=True)
class Timing:
    milliseconds: float
    megabytes: int


def measure(*command: object) -> Timing:
    result = json.loads(subprocess.check_output(list(map(str, command))))
    return Timing(result["ms_per_epoch"], result["peak_mb"])


def time_kith(program: Path, case: Case, epochs: int) -> Timing:
    return measure(program.parent / "bench/epoch", case.model, case.degree, case.layers, epochs)


def time_torch(case: Case, epochs: int, geometric: Path | None) -> Timing:
    script = geometric if geometric and case.model in GEOMETRIC else REFERENCE
    options = ["--model", case.model, "--degree", case.degree, "--layers", case.layers]
    if script == REFERENCE and epochs == 1:
        options += ["--warm-up", 1]
    return measure(sys.executable, script, *options, "--epochs", epochs)


def compare(case: Case, args: argparse.Namespace) -> tuple[Timing, Timing]:
    trial = time_kith(args.program, case, 1).milliseconds
    epochs = min(max(round(1e3 * SECONDS_PER_SIDE / trial), 1), 500)
    turns = [
        (
            time_kith(args.program, case, epochs),
            time_torch(case, max(epochs // 10, 1), args.geometric),
        )
        for _ in range(args.rounds)
    ]
    return min(ours for ours, _ in turns), min(theirs for _, theirs in turns)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--models", default=",".join(GEOMETRIC + OTHERS))
    parser.add_argument("--degrees", default="2,20")
    parser.add_argument("--layers", default="2,8")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument(
        "--geometric",
        type=Path,
        help="a script in PyTorch Geometric with the options of bench/reference/speed.py, "
        f"to use in its place for {', '.join(GEOMETRIC)}",
    )
    args = parser.parse_args()
    degrees, depths = ([int(n) for n in text.split(",")] for text in (args.degrees, args.layers))

    times = ("kith ms", "PyTorch ms", "ratio", "floor")
    print_heading("model", "layers", "degree", *times, "kith MB", "PyTorch MB")
    missed = False
    for model in args.models.split(","):
        for layers in [2] if model in WITHOUT_LAYERS else depths:
            for degree in degrees[:1] if model in WITHOUT_GRAPH else degrees:
                case = Case(model, degree, layers)
                ours, theirs = compare(case, args)
                ratio = theirs.milliseconds / ours.milliseconds
                missed |= ratio < case.floor
                print(
                    f"| `{model}` | {'' if model in WITHOUT_LAYERS else layers} "
                    f"| {'' if model in WITHOUT_GRAPH else degree} | {ours.milliseconds:,.2f} "
                    f"| {theirs.milliseconds:,.1f} | {ratio:.1f} | {case.floor} "
                    f"| {ours.megabytes:,} | {theirs.megabytes:,} |",
                    flush=True,
                )
    sys.exit(missed)


if __name__ == "__main__":
    main()
