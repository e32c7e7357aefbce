"""Upgrade a live cluster from an earlier release to this one, and roll it back.

The control plane and Helm are real, and the cloud is simulated. The old operator is killed in a launch and a staged
drain, and the new one in another drain. Prints a line for each check, and exits 1 if any fails.
"""

import argparse
import shutil
import signal
import sys
from pathlib import Path

from . import CATALOG, ROOT, upgrade_stored
from .arguments import existing_file
from .control_plane import control_plane
from .duel import leave
from .measure import add_tenon_argument, open_bench
from .upgrade_cluster import VALUES, Cluster
from .upgrade_story import Story


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--from", dest="old", type=existing_file, required=True, metavar="PATH", help="the old binary")
    parser.add_argument("--from-chart", type=Path, required=True, metavar="FOLDER", help="the old chart")
    add_tenon_argument(parser)
    parser.add_argument("--store", type=Path, metavar="JSON", help="save the objects that the old operator leaves")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the logs there")
    parser.set_defaults(catalog=CATALOG)
    options = parser.parse_args()
    if not (options.from_chart / "Chart.yaml").is_file():
        parser.error(f"there is no Chart.yaml in {options.from_chart}")
    return options


def upgrade_and_roll_back(options: argparse.Namespace, new: Path, cluster: Cluster) -> int:
    story = Story(cluster)
    cluster.helm("install", options.from_chart.absolute(), "--create-namespace", VALUES)
    cluster.start_operator("old", options.old)
    left = story.until_mid_flight()
    if options.store:
        upgrade_stored.save(cluster.plane, options.store)

    cluster.helm("upgrade", ROOT / "deploy" / "chart", "--reset-then-reuse-values")
    # With a longer boot, it finds the old operator's instance still without a Node.
    cluster.start_operator("upgraded", new, "--sim-instant", "--sim-boot-time=15s")
    story.after_upgrade(left)
    left = story.until_marked()

    cluster.helm("rollback")
    cluster.start_operator("rolled-back", options.old)
    story.after_rollback(left)
    return story.failures


def main() -> None:
    options = parse_arguments()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, leave)
    with open_bench(options) as bench, control_plane(bench.scratch) as plane:
        try:
            failures = upgrade_and_roll_back(options, bench.tenon, Cluster(plane))
        finally:
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                for log in bench.scratch.glob("*.log"):
                    shutil.copy(log, options.keep)
    if failures:
        sys.exit(f"error: {failures} of the checks failed")
