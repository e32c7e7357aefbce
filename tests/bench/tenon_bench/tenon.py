"""Ask a Tenon binary for plans and simulations of manifests that are held in memory."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from . import Json
from .manifests import as_list, with_spec
from .measure import capture, catalog_flag


@dataclass(frozen=True)
class Tenon:
    program: Path
    catalog: Path

    def ask(self, subcommand: str, items: Iterable[Json], *flags: str | Path) -> Json:
        command = [self.program, subcommand, "-f", "-", "-o", "json", *catalog_flag(self.catalog), *flags]
        answer: Json = json.loads(capture(command, stdin=as_list(items)))
        return answer

    def fresh_cost(self, items: Iterable[Json]) -> float:
        """Dollars an hour for these workloads in the cheapest cluster that can be bought anew."""
        # A pool that never consolidates pays no premium for nodes that are easy to empty.
        never = {"consolidateAfter": "Never"}
        fixed = [with_spec(item, disruption=never) if item["kind"] == "NodePool" else item for item in items]
        return float(self.ask("plan", fixed)["costPerHour"]["after"])

    def instant_flag(self, subcommand: str) -> list[str]:
        """The first release has no such flag, and its simulated nodes are always instant."""
        return ["--sim-instant"] if "--sim-instant" in capture([self.program, subcommand, "--help"]) else []
