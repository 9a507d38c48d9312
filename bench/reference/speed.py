#!/usr/bin/env python3
"""Times epochs of a PyTorch reference model on random data, and prints one JSON line.

An epoch is one training step and one evaluation pass over the whole graph.
"""

import argparse
import json
import resource
import statistics
import time
import warnings

import torch

from graph import Graph
from models import MODELS, Settings


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="difformer-attn", choices=MODELS)
    parser.add_argument("--rows", type=int, default=8104)
    parser.add_argument("--features", type=int, default=119)
    parser.add_argument("--degree", type=int, default=20, help="mean neighbours of a node")
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--labels", type=int, default=200)
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("--warm-up", type=int, default=2, help="epochs before the timed ones")
    parser.add_argument("--compile", action="store_true", help="use torch.compile")
    return parser.parse_args()


def main() -> None:
    args = read_arguments()
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # as kith does

    features, labels = torch.randn(args.rows, args.features), torch.randint(2, (args.labels,))
    edges = torch.randint(args.rows, (2, args.rows * args.degree // 2))
    graph = Graph(edges, args.rows, features.dtype)
    train = torch.arange(args.labels)
    model = MODELS[args.model](features, graph, train, Settings(layers=args.layers))
    model.evaluate()  # makes the parameters
    adam = torch.optim.Adam(model.parameters.values(), 1e-3, weight_decay=0.01)
    learn = torch.compile(model.learn) if args.compile else model.learn
    evaluate = torch.compile(model.evaluate) if args.compile else model.evaluate

    seconds = []
    for _ in range(args.warm_up + args.epochs):
        start = time.perf_counter()
        adam.zero_grad()
        learn(labels)[0].backward()
        adam.step()
        evaluate()
        seconds.append(time.perf_counter() - start)
    result = {
        "model": args.model,
        "ms_per_epoch": round(1e3 * statistics.median(seconds[args.warm_up :]), 2),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
