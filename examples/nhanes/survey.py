"""One row for each adult of NHANES 2017-March 2020 who had a complete liver scan."""

import csv
import shutil
import sys
import urllib.request
from pathlib import Path
from typing import Any

import pandas as pd

CDC = "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles"
XPT_START = b"HEADER RECORD*******LIBRARY"
NEEDED = ("P_DEMO", "P_LUX")
STEATOSIS_DB_PER_M = 285  # Siddiqui et al., Clin Gastroenterol Hepatol 2019
KG_PER_POUND = 0.45359237

# Answers outside these codes are "refused" and "don't know", and become missing.
YES_NO = {1: 1, 2: 0}
ETHNICITIES = {
    1: "mexican_american",
    2: "other_hispanic",
    3: "white",
    4: "black",
    6: "asian",
    7: "other",
}
DAYS_A_YEAR = dict(enumerate([0, 365, 300, 182, 104, 52, 30, 12, 9, 4.5, 1.5]))

# Functions from a column's survey variables, in the order of columns.csv, to the column.
RULES: dict[str, Any] = {
    "number": lambda x: x,
    "mean": lambda *readings: pd.concat(readings, axis=1).mean(axis=1).round(1),
    "yes_no": lambda x: x.map(YES_NO),
    "first_of_three": lambda x: x.map({1: 1, 2: 0, 3: 0}),
    "zero_to_three": lambda x: x.where(x <= 3),
    "one_to_five": lambda x: x.where(x <= 5),
    "minutes": lambda x: x.where(x <= 24 * 60),
    "pounds": lambda x: (x.where(x < 7777) * KG_PER_POUND).round(1),
    "sex": lambda x: x.map({1: "male", 2: "female"}),
    "ethnicity": lambda x: x.map(ETHNICITIES),
    # The antigen is tested only after a positive core antibody.
    "antigen": lambda x, core: x.map(YES_NO).mask(core == 2, 0),
    "drinking_days": lambda x, ever, days: x.map(DAYS_A_YEAR).mask((ever == 2) | (days == 0), 0),
    "drinks": lambda x, ever, days: x.where(x <= 15).mask((ever == 2) | (days == 0), 0),
    "smoking": lambda ever, now: now.map({1: "current", 2: "current", 3: "former"}).mask(
        ever == 2, "never"
    ),
    "fatty_liver": lambda cap: (cap >= STEATOSIS_DB_PER_M).astype(int),
}


def recipes() -> list[dict[str, str]]:
    with Path(__file__).with_name("columns.csv").open() as file:
        return list(csv.DictReader(file))


def table_names() -> list[str]:
    return list(dict.fromkeys(recipe["table"] for recipe in recipes()))


def find_files(folder: Path) -> dict[str, Path]:
    return {path.stem.upper(): path for path in folder.iterdir() if path.suffix.lower() == ".xpt"}


def fetch(url: str, target: Path) -> None:
    """A web page or a cut transfer never takes the file's name."""
    partial = target.with_suffix(".part")
    try:
        with urllib.request.urlopen(url, timeout=60) as reply, partial.open("wb") as file:
            start = reply.read(len(XPT_START))
            if start != XPT_START:
                raise OSError("it is not a SAS transport file")
            file.write(start)
            shutil.copyfileobj(reply, file)
            if file.tell() != int(reply.headers.get("Content-Length", file.tell())):
                raise OSError("the transfer was cut short")
        partial.replace(target)
    except OSError as problem:
        sys.exit(f"cannot download {url}: {problem}")
    finally:
        partial.unlink(missing_ok=True)


def download(folder: Path, site: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    present = find_files(folder)
    for name in table_names():
        if name not in present:
            print(f"Downloading {name}", flush=True)
            fetch(f"{site.rstrip('/')}/{name}.xpt", folder / f"{name}.xpt")


def read_table(path: Path) -> pd.DataFrame:
    table = pd.read_sas(path, format="xport").select_dtypes("number")
    table = table.round(10)  # pandas reads a zero as 5.4e-79
    return table.set_index(table["SEQN"].astype(int))


def build_cohort(folder: Path) -> pd.DataFrame:
    """Leaves out the columns of any table that the folder lacks."""
    files = find_files(folder)
    lacking = [name for name in table_names() if name not in files]
    if needed := [name for name in NEEDED if name in lacking]:
        sys.exit(f"{folder} lacks {' and '.join(needed)}; add --download to fetch the files")
    if lacking:
        print(f"Going on without {', '.join(lacking)}; --download fetches them.")
    tables = {name: read_table(files[name]) for name in table_names() if name in files}

    scans = tables["P_LUX"].join(tables["P_DEMO"]["RIDAGEYR"])
    people = scans.query("LUAXSTAT == 1 and LUXCAPM.notna() and RIDAGEYR >= 18").index
    columns = {}
    for recipe in recipes():
        if recipe["table"] in tables:
            table = tables[recipe["table"]]
            variables = (table[name].reindex(people) for name in recipe["variables"].split())
            columns[recipe["name"]] = RULES[recipe["rule"]](*variables)
    return pd.DataFrame(columns).rename_axis("id").reset_index()


def metabolic_syndrome(cohort: pd.DataFrame) -> pd.Series:
    """Three of the five signs of NCEP ATP III, as revised by Grundy et al., Circulation 2005.

    A sign that was not measured counts as absent. A diagnosis stands in for drug treatment.
    """

    def column(name: str) -> pd.Series:
        return cohort.get(name, pd.Series(float("nan"), index=cohort.index))

    male = column("sex") == "male"
    fasted_glucose = column("glucose").where(column("fasting_hours") >= 8)
    signs = [
        column("waist_cm") >= male.map({True: 102, False: 88}),
        column("fasting_triglycerides").fillna(column("triglycerides")) >= 150,
        column("hdl") < male.map({True: 40, False: 50}),
        (column("systolic_bp") >= 130)
        | (column("diastolic_bp") >= 85)
        | (column("hypertension_history") == 1),
        (column("fasting_glucose").fillna(fasted_glucose) >= 100)
        | (column("diabetes_history") == 1),
    ]
    return (pd.concat(signs, axis=1).sum(axis=1) >= 3).astype(int)
