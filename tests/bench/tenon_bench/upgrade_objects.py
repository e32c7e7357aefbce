"""What the upgrade test's cluster is made of. It uses only fields that the first release knows."""

from datetime import UTC, datetime, timedelta

from . import HOST, ZONE, Json
from .manifests import affinity, allow, controller, daemons, disruption_budget, pod_spec

GENERAL, BATCH = "general", "batch"
# Far from the cheapest for its pods, so only the module can be the reason for it.
FILTERED_TYPE = "r5.xlarge"
MODULE = "filter.wasm"
BATCH_TAINT = {"key": "example.com/batch", "value": "true", "effect": "NoSchedule"}
NAMESPACES = {"web": "shop", "ledger": "bank", "reports": "shop", "search": "lab"}


def resource(kind: str, name: str, spec: Json, **metadata: str) -> Json:
    return {"apiVersion": "tenon.dev/v1", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def node_class() -> Json:
    """Many fields, since a release that digests any of them differently makes every node drift."""
    discovered = [{"tags": {"karpenter.sh/discovery": "shop"}}]
    disk = {"deviceName": "/dev/xvda", "ebs": {"volumeSize": "80Gi", "volumeType": "gp3", "encrypted": True}}
    spec = {
        "role": "node",
        "amiSelectorTerms": [{"alias": "al2023@latest"}],
        "subnetSelectorTerms": discovered,
        "securityGroupSelectorTerms": discovered,
        "blockDeviceMappings": [disk],
        "kubelet": {"maxPods": 40, "systemReserved": {"cpu": "100m", "memory": "100Mi"}},
        "metadataOptions": {"httpTokens": "required", "httpPutResponseHopLimit": 2},
        "tags": {"team": "platform"},
        "userData": "#!/bin/sh\necho hello\n",
    }
    return resource("EC2NodeClass", "default", spec)


def pool(name: str, capacity_type: str, taints: list[Json]) -> Json:
    requirements = [
        allow("karpenter.sh/capacity-type", [capacity_type]),
        allow("kubernetes.io/arch", ["amd64"]),
        allow("karpenter.k8s.aws/instance-category", ["c", "m", "r"]),
        allow("karpenter.k8s.aws/instance-cpu", ["4"]),
        allow(ZONE, ["us-east-1a"]),
    ]
    template = {
        "metadata": {"labels": {"example.com/tier": name}, "annotations": {"example.com/owner": "platform"}},
        "spec": {
            "nodeClassRef": {"group": "tenon.dev", "kind": "EC2NodeClass", "name": "default"},
            "requirements": requirements,
            "taints": taints,
        },
    }
    # Consolidation waits, so that any node that comes or goes is the upgrade's doing.
    spec = {"template": template, "limits": {"cpu": "100"}, "disruption": {"consolidateAfter": "1h"}}
    return resource("NodePool", name, spec)


def window(opens_in_hours: int) -> Json:
    """The ledger's daily window of three hours."""
    opens = datetime.now(UTC) + timedelta(hours=opens_in_hours)
    config = {"allow": [f"0 {opens.hour} * * * 3h"]}
    spec = {"module": "builtin:maintenance-window", "config": config}
    return resource("TeamPolicy", "hours", spec, namespace=NAMESPACES["ledger"])


def deadline() -> Json:
    """Drains the batch nodes without an edit of their pool, so deleting it leaves them current."""
    by = datetime.now(UTC) + timedelta(days=7)
    selector = {"matchLabels": {"tenon.dev/nodepool": BATCH}}
    spec = {"nodeSelector": selector, "pace": "1", "deadline": f"{by:%Y-%m-%dT%H:%M:%SZ}"}
    return resource("NodeDeadline", "patch", spec)


def app(name: str, replicas: int, spec: Json) -> Json:
    return controller("Deployment", NAMESPACES[name], name, {"app": name}, spec, replicas=replicas)


def batch_pod(selector: Json) -> Json:
    return pod_spec(500, 512, nodeSelector=selector, tolerations=[BATCH_TAINT])


def foundations() -> list[Json]:
    names = sorted(set(NAMESPACES.values()))
    namespaces: list[Json] = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}} for name in names]
    filtering = {"module": f"file:{MODULE}", "config": {"allow": [FILTERED_TYPE]}}
    policies = [window(6), resource("TeamPolicy", "compiled", filtering, namespace=NAMESPACES["search"])]
    pools = [pool(GENERAL, "on-demand", []), pool(BATCH, "spot", [BATCH_TAINT])]
    return [*namespaces, node_class(), *pools, *policies, daemons()[0]]


def apps() -> list[Json]:
    """Two web pods fill a node, and each search pod needs a new one. The ledger and the reports share one."""
    web = app("web", 4, pod_spec(1500, 1024))
    search = app("search", 0, pod_spec(1000, 1024, **affinity("podAntiAffinity", {"app": "search"}, HOST)))
    batch = [app(name, 1, batch_pod({"example.com/tier": BATCH})) for name in ("ledger", "reports")]
    return [web, disruption_budget(web, 1), search, *batch]
