"""Save what the old operator has stored, for the quick test in tests/surface."""

import json
from datetime import UTC, datetime
from pathlib import Path

from . import Json
from .control_plane import ControlPlane
from .upgrade_cluster import NAMESPACE
from .upgrade_objects import NAMESPACES

# `tenon` is the category of Tenon's own resources.
EVERYWHERE = "tenon,namespaces,nodes,pods,poddisruptionbudgets,daemonsets,deployments,replicasets"
NOISE = ("managedFields", "resourceVersion")


def is_wanted(item: Json) -> bool:
    match item["kind"]:
        case "Namespace":
            return item["metadata"]["name"] in (*NAMESPACES.values(), "kube-system", NAMESPACE)
        case "ConfigMap":
            # The operator's copy of the module is as large as all the rest, and tests/surface/v1 has the original.
            return "binaryData" not in item
        case _:
            return bool(item["metadata"].get("namespace") != NAMESPACE)


def trimmed(item: Json) -> Json:
    return item | {"metadata": {key: value for key, value in item["metadata"].items() if key not in NOISE}}


def save(plane: ControlPlane, path: Path) -> None:
    """One object a line. The List's annotation is the time to take for now."""
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    queries = [(EVERYWHERE, "--all-namespaces"), ("configmaps", f"--namespace={NAMESPACE}")]
    items = [item for query in queries for item in json.loads(plane.kubectl("get", *query, "-o", "json"))["items"]]
    lines = ",\n".join(json.dumps(trimmed(item), separators=(",", ":")) for item in items if is_wanted(item))
    metadata = json.dumps({"annotations": {"stored-at": now}})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'{{"apiVersion": "v1", "kind": "List", "metadata": {metadata}, "items": [\n{lines}\n]}}\n')
