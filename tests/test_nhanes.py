"""examples/nhanes on a made-up survey, from a folder and from a mock of the CDC's site.

    test_nhanes.py KITH

It skips without pandas.
"""

import csv
import functools
import http.server
import importlib.util
import math
import os
import struct
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples/nhanes"
PUBLISHED = ROOT.parent / "shared/data/cohorts"
SKIPPED = 77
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


class Example(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.site = self.folder / "site"
        write_survey(self.site)

    def run_example(self, *arguments, status=0):
        result = subprocess.run(
            [sys.executable, "-B", EXAMPLE / "run.py", "--kith", PROGRAM, "-o", "out", *arguments],
            cwd=self.folder,
            env=os.environ | {"no_proxy": "127.0.0.1"},
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stdout + result.stderr

    def test_a_folder_gives_the_cohort_and_its_study(self):
        short = "--study table1 --models lr --labels-per-class 2 --repeats 1 --epochs 1 --threads 1"
        self.run_example("site", *short.split())
        cohort = rows_of(self.folder / "out/cohort.csv")
        self.assertEqual(len(cohort), PEOPLE - 2)
        self.assertEqual(
            [(row["id"], row["fatty_liver"], row["cancer_history"]) for row in cohort[:3]],
            [("1002", "0", "1"), ("1003", "1", ""), ("1004", "0", "0")],
        )
        results = rows_of(self.folder / "out/table1/results.csv")
        self.assertIn(("lr", "auc"), [(row["model"], row["metric"]) for row in results])

    def test_a_download_keeps_whole_files_and_resumes(self):
        handler = functools.partial(QuietHandler, directory=self.site)
        server = http.server.HTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        fetch = f"xpt --download --study none --site http://127.0.0.1:{server.server_port}".split()
        survey = {path.name: path.read_bytes() for path in self.site.iterdir()}

        (self.site / "P_LUX.xpt").write_text("<html>Page not found</html>")
        self.assertIn("P_LUX.xpt: it is not a SAS transport", self.run_example(*fetch, status=1))
        self.assertEqual(list(self.folder.glob("xpt/P_LUX*")), [])
        (self.site / "P_LUX.xpt").write_bytes(survey["P_LUX.xpt"])
        self.assertNotIn("Downloading P_DEMO", self.run_example(*fetch))
        self.assertEqual({p.name: p.read_bytes() for p in self.folder.glob("xpt/*")}, survey)

    @unittest.skipUnless(PUBLISHED.is_dir(), "the published files are not here")
    def test_the_published_files_give_the_published_table(self):
        self.run_example(PUBLISHED / "nhanes_xpt", "--study", "none")
        ours = rows_of(self.folder / "out/cohort.csv")
        theirs = rows_of(PUBLISHED / "nhanes_liver.csv")
        for name in ("id", "age", "sex", "hba1c", "systolic_bp", "fatty_liver"):
            self.assertTrue([row[name] for row in ours] == [row[name] for row in theirs], name)


if __name__ == "__main__":
    if not importlib.util.find_spec("pandas"):
        sys.exit(SKIPPED)
    PROGRAM = Path(sys.argv.pop(1)).resolve()
    unittest.main()
