"""Small files under the names that the reference pages use in their examples."""

import shutil

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
from places import SOURCE

import kith

FIXTURES = SOURCE / "tests/fixtures/tables"


def patients(seed, random):
    table = kith.synth(rows=240, labels=160, seed=seed).reset_index(drop=True)
    table.index = pd.RangeIndex(1, 241, name="id")
    table["fli"] = table["bmi"] + random.normal(0, 5, 240).round(1)
    table["cap"] = (9 * table["bmi"] + random.normal(20, 60, 240)).round()
    table["cancer"] = random.choice(["no", "no", "no", "yes"], 240)
    return table


def write_patients(folder, random):
    table = patients(0, random)
    for name in ("cohort", "visits"):
        table.assign(disease=table["fatty_liver"]).to_csv(folder / f"{name}.csv")
    for name in ("new", "other"):
        patients(1, random).to_csv(folder / f"{name}.csv")
    # kith tells a file's format by its content, and other tests read the real formats.
    table = table.rename_axis("SEQN")
    table[["age", "sex"]].to_csv(folder / "demographics.xpt")
    table[["alt", "ggt"]].to_csv(folder / "labs.csv")
    table[["cap"]].to_csv(folder / "scans.xlsx")
    shutil.copy(FIXTURES / "labelled.sav", folder / "clinic.sav")


def write_notes(folder, random):
    ill = np.arange(120) % 2
    words = np.array(["cough", "fever", "chest", "pain", "knee", "rash", "tired", "well"])
    notes = [" ".join(random.choice(words[2 - 2 * case : 8 - 2 * case], 6)) for case in ill]
    table = pd.DataFrame({"note": notes, "pneumonia": ill}).rename_axis("id")
    table["pneumonia"] = table["pneumonia"].astype("Int64").head(90)
    for name in ("notes", "new_notes"):
        table.to_csv(folder / f"{name}.csv")


def write_graphs(folder, random):
    blocks = np.arange(150) % 3
    chances = np.where(blocks[:, None] == blocks, 0.15, 0.01)
    edges = np.argwhere(np.triu(random.random((150, 150)) < chances, 1))
    np.savetxt(folder / "edges.tsv", edges, "%d", "\t")
    nodes = pd.DataFrame({"label": blocks, "split": np.repeat(["train", "val", "test"], 50)})
    nodes.rename_axis("id").to_csv(folder / "nodes.csv")
    features = random.random((150, 12)) < np.where(blocks[:, None] == np.arange(12) % 3, 0.5, 0.2)
    scipy.io.mmwrite(folder / "features.mtx", scipy.sparse.coo_matrix(features.astype(float)))
    names = np.array(["TP53", "MDM2", *(f"G{number}" for number in range(148))])
    for name in ("interactions", "citations"):
        np.savetxt(folder / f"{name}.tsv", names[edges], "%s", "\t")
    functions = np.array(["repair", "growth", "transport"])[blocks]
    np.savetxt(folder / "functions.tsv", np.c_[names, functions], "%s", "\t")
    np.savetxt(folder / "labels.tsv", np.c_[np.arange(150), functions], "%s", "\t")


def write_drugs(folder, random):
    drugs = ["metformin", "warfarin", *(f"drug{number}" for number in range(28))]
    kinds = random.integers(3, size=300)
    patients, taken, found = (3 * random.integers(10, size=300) + kinds for _ in range(3))
    events = pd.DataFrame(
        {
            "patient": [f"P{number:03}" for number in patients],
            "drug": [drugs[number] for number in taken],
            "disease": [f"disease{number}" for number in found],
        }
    )
    events.to_csv(folder / "events.csv", index=False)
    events.head(5).to_csv(folder / "suspects.csv", index=False)
    pairs = events[["drug", "disease"]]
    pairs.to_csv(folder / "drug_disease.tsv", sep="\t", index=False)
    pairs.head(5).to_csv(folder / "candidates.csv", index=False)


def write_samples(folder):
    random = np.random.default_rng(0)
    for write in (write_patients, write_notes, write_graphs, write_drugs):
        write(folder, random)
