"""Count a duel's figures from the API server's events, so that neither controller reports on itself."""

from collections.abc import Mapping
from statistics import mean

from . import Json

INSTANCE_TYPE = "node.kubernetes.io/instance-type"
CURVE_STEP_SECONDS = 30


class Tally:
    """A node costs money while its Node exists. A pod waits from its creation until it is bound or deleted."""

    def __init__(self, prices: Mapping[str, float]) -> None:
        self.prices = prices
        self.nodes: dict[str, tuple[float, float]] = {}  # each one's price, and when it joined
        self.gone: list[tuple[float, float, float]] = []  # the same, and when it left
        self.waiting: dict[str, float] = {}
        self.waits: list[float] = []
        self.evicted: set[str] = set()

    def node(self, now: float, change: str, node: Json) -> None:
        meta = node["metadata"]
        if change == "ADDED":
            self.nodes[meta["name"]] = self.prices[meta["labels"][INSTANCE_TYPE]], now
        elif change == "DELETED":
            self.gone.append((*self.nodes.pop(meta["name"]), now))

    def pod(self, now: float, change: str, pod: Json) -> None:
        if pod["metadata"]["namespace"] == "kube-system":
            return
        uid = pod["metadata"]["uid"]
        if change == "ADDED":
            self.waiting[uid] = now
        if uid in self.waiting and ("nodeName" in pod["spec"] or change == "DELETED"):
            self.waits.append(now - self.waiting.pop(uid))
        if any(condition["type"] == "DisruptionTarget" for condition in pod["status"].get("conditions", [])):
            self.evicted.add(uid)

    def figures(self, end: int) -> Json:
        """For the time from 0 to `end`. A pod that still waits then counts with its wait so far."""
        lives = [*self.gone, *((price, joined, end) for price, joined in self.nodes.values())]
        waits = sorted([*self.waits, *(end - since for since in self.waiting.values())]) or [0]
        curve = {
            moment: round(sum(price for price, joined, left in lives if joined <= moment < left), 2)
            for moment in range(0, end, CURVE_STEP_SECONDS)
        }
        return {
            "meanPerHour": round(sum(price * (left - joined) for price, joined, left in lives) / end, 2),
            "endPerHour": round(sum(price for price, _ in self.nodes.values()), 2),
            "evictions": len(self.evicted),
            "launched": len(lives),
            "nodes": len(self.nodes),
            "pods": len(self.waits) + len(self.waiting),
            "pendingAtEnd": len(self.waiting),
            "waitSeconds": {
                "mean": round(mean(waits), 1),
                "p99": round(waits[len(waits) * 99 // 100], 1),
                "max": round(waits[-1], 1),
            },
            "curve": curve,
        }
