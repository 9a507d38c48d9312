#!/usr/bin/env python3
"""The studies of Kim, Wang and Choe 2024, on the US health survey NHANES.

    run.py xpt --download -o nhanes
    run.py nhanes_liver.csv --study depth -o nhanes --repeats 5

Any other option, such as --repeats or --shard, goes to kith study.
"""

import argparse
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import survey

# What nearly gives the answer away: the inputs of the fatty liver index and the liver tests, which
# the paper withholds, and their stand-ins in this survey.
WITHHELD = (
    "bmi,waist_cm,height_cm,weight_kg,triglycerides,ggt,ast,alt,alp,albumin,"
    "hip_cm,arm_circumference_cm,weight_year_ago_kg,fasting_triglycerides"
)
FLAGS = ("cancer_history", "metabolic_syndrome")

DEPTH_MODELS = "mlp,gcn,gat,nodeformer,difformer,difformer-attn,difformer-nograph"
STUDIES: dict[str, dict[str, str]] = {
    "table1": {},
    "no-metabolic-syndrome": {"--exclude": "metabolic_syndrome=1", "--labels-per-class": "10"},
    "depth": {"--models": DEPTH_MODELS, "--layers": "2,4,6,8", "--labels-per-class": "10"},
}


def default_program() -> str:
    built = Path(__file__).resolve().parents[2] / "build" / "kith"
    return str(built) if built.exists() else "kith"


def write_cohort(cohort: pd.DataFrame, path: Path) -> None:
    """Whole or not at all, since shards may write it at once, and for its owner alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        cohort.to_csv(file, index=False, float_format="%.10g")
    Path(file.name).replace(path)


def setting(columns: list[str]) -> list[str]:
    """The options that put kith in the paper's place."""
    dropped = [column for column in (*WITHHELD.split(","), *FLAGS) if column in columns]
    options = ["--label", "fatty_liver", "--id", "id", "--drop", ",".join(dropped)]
    options += ["--preset", "paper", "--graph", "kernel"]
    if "cancer_history" in columns:
        options += ["--exclude", "cancer_history=1"]
    return options


def call(command: list[str]) -> None:
    print(f"\n$ {shlex.join(command)}", flush=True)
    if status := subprocess.run(command, check=False).returncode:
        sys.exit(status)


def study_options(name: str, columns: list[str], given: list[str]) -> list[str]:
    options = setting(columns)
    # kith adds up the values of a list, so the user's must take the place of the study's own.
    replaced = {word.partition("=")[0] for word in given} - {"--exclude"}
    for option, value in STUDIES[name].items():
        if option not in replaced:
            options += [option, value]
    return options + given


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "source", type=Path, help="a folder of the CDC's XPT files, or a ready table"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        help="gets the table, and a folder for each study",
    )
    parser.add_argument(
        "--study", action="append", choices=[*STUDIES, "none"], help="may be repeated; default: all"
    )
    parser.add_argument(
        "--download", action="store_true", help="fetch the files that the folder lacks"
    )
    parser.add_argument("--site", default=survey.CDC, help="where to fetch them from")
    parser.add_argument("--kith", default=default_program(), help="the program")
    args, given = parser.parse_known_args()

    studies = [name for name in args.study or STUDIES if name != "none"]
    if studies and not shutil.which(args.kith):
        sys.exit(f"cannot find {args.kith}; run make, or name the program with --kith")
    if args.download and not args.source.is_file():
        survey.download(args.source, args.site)
    if not args.source.exists():
        sys.exit(f"{args.source} does not exist; add --download to fetch the survey into it")
    table = args.output / "cohort.csv"
    cohort = survey.build_cohort(args.source) if args.source.is_dir() else pd.read_csv(args.source)
    cohort = cohort.copy().assign(metabolic_syndrome=survey.metabolic_syndrome(cohort))
    write_cohort(cohort, table)
    print(
        f"{table}: {len(cohort)} adults, {cohort.metabolic_syndrome.sum()} with metabolic syndrome"
    )

    for name in studies:
        command = [args.kith, "study", str(table), "-o", str(args.output / name)]
        call(command + study_options(name, list(cohort.columns), given))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C needs no traceback
    main()
