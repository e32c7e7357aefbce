"""The upgrade test's cluster at one moment, and the questions that the checks put to it."""

from dataclasses import dataclass

from . import Json
from .control_plane import Api

OUTDATED = "tenon.dev/outdated"


def by_name(items: list[Json]) -> dict[str, Json]:
    return {item["metadata"]["name"]: item for item in items}


def holds(item: Json, condition: str) -> bool:
    return any(it["type"] == condition and it["status"] == "True" for it in item["status"].get("conditions", []))


@dataclass(frozen=True)
class View:
    claims: dict[str, Json]
    nodes: dict[str, Json]
    pods: dict[str, Json]
    deployments: dict[str, Json]

    @staticmethod
    def read(api: Api) -> "View":
        claims: list[Json] = [{"status": {}} | claim for claim in api.items("/apis/tenon.dev/v1/nodeclaims")]
        rest = (api.items(path) for path in ("/api/v1/nodes", "/api/v1/pods", "/apis/apps/v1/deployments"))
        return View(by_name(claims), *map(by_name, rest))

    # A simulated node has its claim's name.
    def taints(self, node: str) -> set[str]:
        return {taint["key"] for taint in self.nodes.get(node, {}).get("spec", {}).get("taints", [])}

    def tainted(self, key: str) -> set[str]:
        return {node for node in self.nodes if key in self.taints(node)}

    def annotated(self, key: str) -> set[str]:
        return {name for name, pod in self.pods.items() if key in pod["metadata"].get("annotations", {})}

    def of_pool(self, pool: str) -> set[str]:
        return {name for name, claim in self.claims.items() if claim["spec"]["nodePool"] == pool}

    def drifted(self) -> set[str]:
        return {name for name, claim in self.claims.items() if "driftedSince" in claim["status"]} | self.tainted(
            OUTDATED
        )

    def stage(self, claim: str) -> str | None:
        stage: str | None = self.claims.get(claim, {}).get("status", {}).get("departure", {}).get("stage")
        return stage

    def booting(self) -> set[str]:
        """The claims that have an instance, and no Node yet."""
        return {name for name, claim in self.claims.items() if "providerID" in claim["status"]} - set(self.nodes)

    def running(self, app: str) -> dict[str, str]:
        """The nodes of an app's Ready pods, by pod."""
        return {
            name: pod["spec"]["nodeName"]
            for name, pod in self.pods.items()
            if pod["metadata"].get("labels", {}).get("app") == app
            and holds(pod, "Ready")
            and "deletionTimestamp" not in pod["metadata"]
        }

    def short_apps(self) -> set[str]:
        return {name for name, it in self.deployments.items() if len(self.running(name)) != it["spec"]["replicas"]}

    def unmatched(self) -> set[str]:
        """The claims and Nodes that are not one Ready pair with one instance."""
        claimed = {(name, it["status"].get("providerID")) for name, it in self.claims.items() if holds(it, "Ready")}
        joined = {(name, it["spec"]["providerID"]) for name, it in self.nodes.items()}
        one_for_each_instance = {instance: name for name, instance in claimed & joined}
        return {*self.claims, *self.nodes} - set(one_for_each_instance.values())

    def describe(self) -> str:
        lines = []
        for name in sorted({*self.claims, *self.nodes}):
            status = self.claims.get(name, {}).get("status", {})
            pods = [pod for pod, it in self.pods.items() if it["spec"].get("nodeName") == name]
            facts = [status.get("instanceType"), self.stage(name), "drifted" if name in self.drifted() else None]
            lines.append(" ".join(["   ", name, *filter(None, facts), *sorted(self.taints(name)), *pods]))
        return "\n".join(lines)
