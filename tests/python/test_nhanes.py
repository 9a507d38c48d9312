"""examples/nhanes on a made-up survey, from a folder and from a mock of the CDC's site."""

import csv
import functools
import http.server
import math
import os
import struct
import subprocess
import sys
import threading

import pytest
from places import PROGRAM, SOURCE

EXAMPLE = SOURCE / "examples/nhanes"
PUBLISHED = SOURCE.parent / "shared/data/cohorts"
PEOPLE = 120

# Person 0 is a child and person 1 has no complete scan. Any other variable is 1 or 2.
VARIABLES = {
    "SEQN": lambda person: 1000 + person,
    "RIDAGEYR": lambda person: 17 + person * 7 % 61 + (person > 0),
    "LUAXSTAT": lambda person: 2 if person == 1 else 1,
    "LUXCAPM": lambda person: 284 + person % 2,
    "MCQ220": lambda person: {2: 1, 3: 9}.get(person, 2),
}


def ibm_float(number):
    exponent = math.floor(math.log(number, 16)) + 1
    return struct.pack(">Q", (64 + exponent) << 56 | int(number * 16 ** (14 - exponent)))


def transport_file(names):
    """SAS transport, version 5, as SAS's technical note TS-140 lays it out."""

    def padded(data):
        return data + b" " * (-len(data) % 80)

    def header(kind, digits="0" * 30):
        return f"HEADER RECORD*******{kind:8}HEADER RECORD!!!!!!!{digits}  ".encode()

    def about(name, kind):
        day = "01JAN20:00:00:00"
        return f"SAS     {name:8}{kind:8}9.4     Linux   {'':24}{day}{day:80}".encode()

    def value(name, person):
        usual = 1 + (person * sum(name.encode()) // 7) % 2
        return VARIABLES[name](person) if name in VARIABLES else usual

    columns = b"".join(
        struct.pack(">4h56s20xl52x", 1, 0, 8, place + 1, name.ljust(56).encode(), 8 * place)
        for place, name in enumerate(names)
    )
    cells = b"".join(ibm_float(value(name, person)) for person in range(PEOPLE) for name in names)
    return b"".join(
        [
            header("LIBRARY") + about("SAS", "SASLIB"),
            header("MEMBER", "000000000000000001600000000140") + header("DSCRPTR"),
            about("TABLE", "SASDATA") + header("NAMESTR", f"{len(names):010}" + "0" * 20),
            padded(columns) + header("OBS") + padded(cells),
        ]
    )


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def write_survey(folder):
    tables = {"P_LUX": ["SEQN", "LUAXSTAT"]}
    for recipe in rows_of(EXAMPLE / "columns.csv"):
        tables.setdefault(recipe["table"], ["SEQN"]).extend(recipe["variables"].split())
    folder.mkdir()
    for table, names in tables.items():
        (folder / f"{table}.xpt").write_bytes(transport_file(list(dict.fromkeys(names))))


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path):
    write_survey(tmp_path / "site")
    return tmp_path / "site"


@pytest.fixture
def address(site):
    handler = functools.partial(QuietHandler, directory=site)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def run_example(folder, *arguments, status=0):
    result = subprocess.run(
        [sys.executable, EXAMPLE / "run.py", "--kith", PROGRAM, "-o", "out", *arguments],
        cwd=folder,
        env=os.environ | {"no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def test_a_folder_gives_the_cohort_and_its_study(site, tmp_path):
    short = "--study table1 --models lr --labels-per-class 2 --repeats 1 --epochs 1 --threads 1"
    run_example(tmp_path, site, *short.split())
    cohort = rows_of(tmp_path / "out/cohort.csv")
    assert len(cohort) == PEOPLE - 2
    first = [(row["id"], row["fatty_liver"], row["cancer_history"]) for row in cohort[:3]]
    assert first == [("1002", "0", "1"), ("1003", "1", ""), ("1004", "0", "0")]
    results = rows_of(tmp_path / "out/table1/results.csv")
    assert ("lr", "auc") in [(row["model"], row["metric"]) for row in results]


def test_a_download_keeps_whole_files_and_resumes(site, address, tmp_path):
    fetch = f"xpt --download --study none --site {address}".split()
    survey = {path.name: path.read_bytes() for path in site.iterdir()}

    (site / "P_LUX.xpt").write_text("<html>Page not found</html>")
    assert "P_LUX.xpt: it is not a SAS transport" in run_example(tmp_path, *fetch, status=1)
    assert list(tmp_path.glob("xpt/P_LUX*")) == []
    (site / "P_LUX.xpt").write_bytes(survey["P_LUX.xpt"])
    assert "Downloading P_DEMO" not in run_example(tmp_path, *fetch)
    assert {path.name: path.read_bytes() for path in tmp_path.glob("xpt/*")} == survey


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the published files are not here")
def test_the_published_files_give_the_published_table(tmp_path):
    run_example(tmp_path, PUBLISHED / "nhanes_xpt", "--study", "none")
    ours, theirs = rows_of(tmp_path / "out/cohort.csv"), rows_of(PUBLISHED / "nhanes_liver.csv")
    for name in ("id", "age", "sex", "hba1c", "systolic_bp", "fatty_liver"):
        assert [row[name] for row in ours] == [row[name] for row in theirs], name
