"""The commands on a table of patients that need no estimator."""

from typing import Any

from ._cohort import Cohort, dense_if_measurements
from ._job import Job
from ._labels import Labels, MinusOne
from ._options import with_options_of
from ._results import Restore, Result, indexed_by
from ._tables import in_pandas


def _job_on_cohort(command: str, data: Any, label: Any, options: Any) -> tuple[Job, Restore]:
    minus_one: MinusOne = options.pop("minus_one", "auto")
    if label is not None and not isinstance(label, str):
        label = Labels(label, minus_one)
    parts = {name: options.pop(name, None) for name in ("id", "edges", "features")}
    cohort = Cohort(dense_if_measurements(in_pandas(data)), label, **parts)
    job = Job(command)
    cohort.give_to(job)
    job.set(options)
    return job, indexed_by(cohort.ids)


@with_options_of("study")
def study(data: Any, label: Any, *, client: Any = None, **options: Any) -> Result:
    """Compares models, and counts of labels. Returns results.csv: a row for each run and metric.

    `data` is a DataFrame, an array, a sparse matrix, a path or several paths. `label` names a
    column or a comparison, or holds the labels. `edges` and `features` are as for
    `Classifier.fit`, and `minus_one` as for `Classifier`. `.tables["comparison"]` has the means.

    With a Dask `client`, its workers do the runs, each on one thread unless `threads` is given.
    """
    job, restore = _job_on_cohort("study", data, label, options)
    if client is None:
        return Result._of(job.run(), "results", restore)
    from ._cluster import run_on_cluster  # Dask is optional

    outcome = run_on_cluster(job, client, int(options.get("threads") or 1))
    return Result._of(outcome, "results", restore)


@with_options_of("advise")
def advise(data: Any, label: Any, **options: Any) -> Result:
    """Whether the signal lies in the features or the links. The advice itself is in `.text`.

    `data`, `label`, `edges`, `features` and `minus_one` are as for `study`.
    """
    job, restore = _job_on_cohort("advise", data, label, options)
    return Result._of(job.run(), "advice", restore)


@with_options_of("synth")
def synth(**options: Any) -> Result:
    """A made-up cohort to try kith on. Some patients have a diagnosis in `fatty_liver`."""
    job = Job("synth")
    job.add_input("", "cohort")
    job.set(options)
    return Result._of(job.run(), "cohort", indexed_by(None))
