"""Build and run the two planners.

A child's peak RSS starts at its parent's. So this process never holds a workload or a plan: other
processes generate, summarise and check them, and files carry them.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from . import BENCH, CATALOG, ROOT, Json
from .arguments import existing_file, positive

TARGET = ROOT / "target" / "bench"

Command = Sequence[str | Path]


class StepError(Exception):
    """A program could not be run, or failed."""


@dataclass(frozen=True)
class Result:
    solve_ms: float
    load_ms: float
    rss_mib: float
    nodes: float
    placed: float
    unschedulable: float
    cost: float
    digest: str  # of Tenon's plan without its timings
    timed_out: bool

    @staticmethod
    def of(summary: Json, rss_mib: float) -> "Result":
        return Result(
            solve_ms=summary["solveMs"],
            load_ms=summary.get("loadMs", 0),
            rss_mib=rss_mib,
            nodes=summary["nodes"],
            placed=summary.get("placed", 0),
            unschedulable=summary["unschedulable"],
            cost=summary["costPerHour"],
            digest=summary.get("digest", ""),
            timed_out=summary.get("timedOut", False),
        )


@dataclass(frozen=True)
class Verdict:
    ok: bool
    text: str


def medians(runs: list[Result]) -> Result:
    """Karpenter's plan differs from run to run, so its size and cost are medians too."""
    return replace(
        runs[-1],
        solve_ms=median(run.solve_ms for run in runs),
        load_ms=median(run.load_ms for run in runs),
        rss_mib=median(run.rss_mib for run in runs),
        nodes=median(run.nodes for run in runs),
        unschedulable=median(run.unschedulable for run in runs),
        cost=median(run.cost for run in runs),
    )


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def execute(command: Command, output: Path, variables: Mapping[str, str] | None = None) -> float:
    """Run a command with its stdout in a file, and return its peak RSS in MiB."""
    with output.open("wb") as stdout:
        child = subprocess.Popen(command, stdout=stdout, env={**os.environ, **(variables or {})})
    try:
        _, status, usage = os.wait4(child.pid, 0)
    except KeyboardInterrupt:
        child.kill()
        child.wait()
        raise
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise StepError(f"`{' '.join(map(str, command))}` ended with status {child.returncode}")
    return usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def capture(command: Command, directory: Path = BENCH, stdin: str | None = None) -> str:
    finished = subprocess.run(command, cwd=directory, input=stdin, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode:
        raise StepError(f"`{' '.join(map(str, command))}` ended with status {finished.returncode}")
    return finished.stdout.strip()


def build_tenon() -> Path:
    progress("building Tenon")
    capture(["cargo", "build", "--release", "--package", "tenon"], ROOT)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "tenon"


def build_karpenter() -> Path:
    progress("building Karpenter's scheduler")
    capture(["go", "build", "-o", TARGET / "karpenter", "."], BENCH / "karpenter")
    return TARGET / "karpenter"


def catalog_flag(catalog: Path) -> Command:
    return [] if catalog == CATALOG else ["--catalog", catalog]


class Bench:
    """Runs the planners and tools on one workload at a time."""

    def __init__(self, tenon: Path, catalog: Path, scratch: Path) -> None:
        self.tenon = tenon
        self.catalog = catalog
        self.scratch = scratch
        self.workload = scratch / "workload.json"
        self.plan = scratch / "plan.json"
        self.output = scratch / "output.json"

    def tool(self, name: str, *arguments: str | Path) -> Command:
        return [sys.executable, BENCH / name, "--catalog", self.catalog, *arguments]

    def generate(self, *arguments: str) -> None:
        progress(f"workload {' '.join(arguments)}")
        execute(self.tool("workload", *arguments), self.workload)

    def run_tenon(self, variables: Mapping[str, str] | None = None) -> Result:
        catalog = catalog_flag(self.catalog)
        rss = execute([self.tenon, "plan", "-f", self.workload, "-o", "json", *catalog], self.plan, variables)
        return Result.of(json.loads(capture([sys.executable, "-m", "tenon_bench.summarise", self.plan])), rss)

    def run_karpenter(self, program: Path, timeout_seconds: int) -> Result:
        command: Command = [program, "-catalog", self.catalog, "-timeout", f"{timeout_seconds}s", self.workload]
        rss = execute(command, self.output)
        return Result.of(json.loads(self.output.read_bytes()), rss)

    def check(self, runs: list[Result]) -> Verdict:
        """Check Tenon's latest plan, and that all of `runs` gave that plan. Faults go to stderr."""
        try:
            summary = json.loads(capture(self.tool("check-plan", self.workload, self.plan)))
        except StepError:
            return Verdict(False, "**invalid**")
        if len({run.digest for run in runs}) > 1:
            return Verdict(False, "**differs between runs**")
        return Verdict(True, "valid; spread checked only in part" if summary["orderDependentRules"] else "valid")

    def bound(self) -> float:
        return float(capture(self.tool("cost-bound", self.workload)))


def add_tenon_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tenon", type=existing_file, metavar="PATH", help="use this binary instead of building one")


def add_run_arguments(parser: argparse.ArgumentParser, repeats: int) -> None:
    add_tenon_argument(parser)
    parser.add_argument(
        "--repeats", type=positive, default=repeats, metavar="N", help="runs for each median (default: %(default)s)"
    )


@contextmanager
def open_bench(options: argparse.Namespace) -> Iterator[Bench]:
    """Provide Tenon and a scratch folder, and turn a failed step into a message and exit status 1."""
    try:
        TARGET.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=TARGET) as scratch:
            yield Bench(options.tenon or build_tenon(), options.catalog, Path(scratch))
    except (StepError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
