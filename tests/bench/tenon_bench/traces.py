"""Cut a load of a given size out of a real trace."""

import csv
import random
from pathlib import Path

from .demand import DAY, HOUR, Load, TracedPod
from .manifests import WITH_GPUS, daemons, pool, scenario
from .measure import StepError

LENGTH = 3 * DAY


def read_trace(path: Path) -> list[TracedPod]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.DictReader(file, restval="")
        try:
            pods = [
                TracedPod(
                    name=row["name"],
                    namespace=row.get("namespace") or "default",
                    cpu_milli=int(row["cpu_milli"]),
                    memory_mib=int(row["memory_mib"]),
                    num_gpu=int(row.get("num_gpu") or 0),
                    creation_time=float(row["creation_time"]),
                    deletion_time=float(row["deletion_time"]) if row.get("deletion_time") else None,
                )
                for row in rows
            ]
        except KeyError as column:
            raise StepError(f"{path} needs a column {column}, with commas between the columns") from None
        except (ValueError, csv.Error) as error:
            raise StepError(f"{path}, line {rows.line_num}: requests and times must be numbers: {error}") from None
    if not pods:
        raise StepError(f"{path} has no pods")
    return pods


def write_trace(pods: list[TracedPod], path: Path) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([TracedPod._fields, *pods])


def window(pods: list[TracedPod], start: float) -> list[TracedPod]:
    """The pods that run in the LENGTH after `start`, with times counted from there."""
    inside = []
    for pod in pods:
        created = max(0, pod.creation_time - start)
        deleted = LENGTH if pod.deletion_time is None else pod.deletion_time - start
        if created < min(deleted, LENGTH):
            inside.append(pod._replace(creation_time=created, deletion_time=deleted if deleted < LENGTH else None))
    return inside


def traced(pods: list[TracedPod], count: int, rng: random.Random) -> Load:
    """Three days from the arrival of a random pod, so that busy times are likelier, thinned to `count` pods at once."""
    arrivals = sorted(pod.creation_time for pod in pods)
    first, last = arrivals[0], arrivals[-1]
    # The pods of the first moment did not arrive then: they were there when the recording began.
    inside = window(pods, rng.choice([at for at in arrivals if first < at <= last - LENGTH] or [first]))
    mean_running = sum((pod.deletion_time or LENGTH) - pod.creation_time for pod in inside) / LENGTH
    kept = [pod for pod in inside if rng.random() * mean_running < count]
    return Load([*pool(WITH_GPUS), *daemons()], scenario("trace", f"{LENGTH // HOUR}h", []), kept)
