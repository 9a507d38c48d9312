"""The commands on a table of patients that need no estimator."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ._cohort import Cohort, dense_if_measurements
from ._job import Job, Outcome
from ._labels import Labels, MinusOne
from ._options import with_options_of
from ._results import Result, indexed_by


def cohort_of(data: Any, label: Any, options: dict[str, Any]) -> Cohort:
    """Takes out of `options` those that describe the patients."""
    minus_one: MinusOne = options.pop("minus_one", "auto")
    if label is not None and not isinstance(label, str):
        label = Labels(label, minus_one)
    parts = {name: options.pop(name, None) for name in ("id", "edges", "features")}
    return Cohort(dense_if_measurements(data), label, **parts)


def run_on_cohort(
    command: str,
    main: str,
    cohort: Cohort,
    options: dict[str, Any],
    run: Callable[[Job], Outcome] = Job.run,
) -> Result:
    job = Job(command)
    cohort.give_to(job)
    job.set(options)
    return Result._of(run(job), main, indexed_by(cohort.ids))


@with_options_of("study")
def study(data: Any, label: Any, *, client: Any = None, **options: Any) -> Result:
    """Compares models, and counts of labels. Returns results.csv: a row for each run and metric.

    `data` is a DataFrame, an array, a sparse matrix, a path or several paths. `label` names a
    column or a comparison, or holds the labels. `.tables["comparison"]` has the means.

    With a Dask `client`, its workers do the runs, each on one thread unless `threads` is given.
    """
    cohort = cohort_of(data, label, options)
    if client is None:
        return run_on_cohort("study", "results", cohort, options)
    from ._cluster import run_on_cluster  # Dask is optional

    run = partial(run_on_cluster, client=client, threads=int(options.get("threads") or 1))
    return run_on_cohort("study", "results", cohort, options, run)


@with_options_of("advise")
def advise(data: Any, label: Any, **options: Any) -> Result:
    """Whether the signal lies in the features or the links. The advice itself is in `.text`.

    `data` and `label` are as for `study`, and `edges` and `features` as for `Classifier.fit`.
    """
    return run_on_cohort("advise", "advice", cohort_of(data, label, options), options)


@with_options_of("synth")
def synth(**options: Any) -> Result:
    """A made-up cohort to try kith on. Some patients have a diagnosis in `fatty_liver`."""
    job = Job("synth")
    job.add_input("", "cohort")
    job.set(options)
    return Result._of(job.run(), "cohort", indexed_by(None))
