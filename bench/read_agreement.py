#!/usr/bin/env python3
"""Whether kith reads published clinical files as pandas and pyreadstat do, cell for cell.

    bench/read_agreement.py COHORTS

COHORTS holds nhanes_xpt/ (any NHANES .XPT files, from wwwn.cdc.gov/nchs/nhanes) and as_found/ (the
UCI repository's ilpd.csv, hcvdat0.csv, kidney_disease.csv and CTG.xls). The kidney table is also
written as SPSS, Stata and Excel files. It needs pandas, pyreadstat, xlrd and openpyxl.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
from common import new_parser, print_heading, print_row

Case = tuple[Path, list[str], pd.DataFrame]  # the file, its sheet if any, and the peer's reading


def read_csv(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    table = table.rename(columns={"Unnamed: 0": "column_1"})
    return table.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)


def published(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.glob("as_found/*.csv")):
        yield path, [], read_csv(path)
    workbook = folder / "as_found/CTG.xls"
    for sheet, header in {"Raw Data": 0, "Data": 1}.items():
        table = pd.read_excel(workbook, sheet, header=header).dropna(axis=1, how="all")
        yield workbook, [sheet], table[table["NSP"].notna()]  # without its empty and summary rows
    for path in sorted(folder.glob("nhanes_xpt/*")):
        yield path, [], pyreadstat.read_xport(path, encoding="windows-1252")[0]
        # pandas turns the format's zero into the smallest number that the format has.
        table = pd.read_sas(path, format="xport", encoding="utf-8")
        yield path, [], table.map(lambda cell: 0.0 if cell == 16.0**-65 else cell)


def rewritten(table: pd.DataFrame, folder: Path) -> Iterator[Case]:
    codes = {"normal": 1, "abnormal": 2}
    coded = table.assign(rbc=table["rbc"].map(codes))
    labels = {"rbc": {code: name for name, code in codes.items()}}
    sav, dta, xlsx = (folder / f"kidney.{ending}" for ending in ("sav", "dta", "xlsx"))
    pyreadstat.write_sav(
        coded.fillna({"bp": 999}), sav, variable_value_labels=labels, missing_ranges={"bp": [999]}
    )
    yield sav, [], pyreadstat.read_sav(sav, apply_value_formats=True)[0]
    pyreadstat.write_dta(coded, dta, variable_value_labels=labels)
    yield dta, [], pyreadstat.read_dta(dta, apply_value_formats=True)[0]
    table.to_excel(xlsx, index=False)
    yield xlsx, [], pd.read_excel(xlsx)


def count_differences(ours: pd.DataFrame, theirs: pd.DataFrame) -> int:
    if list(ours.columns) != list(theirs.columns) or len(ours) != len(theirs):
        return theirs.size
    count = 0
    for name in theirs.columns:
        left, right = ours[name], theirs[name]
        if pd.api.types.is_datetime64_any_dtype(right):
            left = pd.to_datetime(left)
        elif pd.api.types.is_numeric_dtype(right):
            left = left.map(lambda cell: float(cell or "nan"))
        left, right = (column.astype(object).replace("", np.nan) for column in (left, right))
        count += sum(
            a != b and not (pd.isna(a) and pd.isna(b)) for a, b in zip(left, right, strict=True)
        )
    return count


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("cohorts", type=Path)
    args = parser.parse_args()

    print_heading("file", "cells", "that differ")
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        kidney = read_csv(args.cohorts / "as_found/kidney_disease.csv")
        for path, sheet, theirs in [*published(args.cohorts), *rewritten(kidney, Path(folder))]:
            cells = Path(folder, "cells.csv")
            subprocess.check_call([args.program.parent / "bench/read_table", path, cells, *sheet])
            ours = pd.read_csv(cells, dtype=str, keep_default_na=False)
            differing = count_differences(ours, theirs)
            print_row(" ".join([path.name, *sheet]), theirs.size, differing)
            wrong += differing
    sys.exit(int(wrong > 0))


if __name__ == "__main__":
    main()
