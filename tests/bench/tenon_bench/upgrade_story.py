"""The steps of the upgrade test, and what must hold after each."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from . import HOST, ROOT
from . import upgrade_objects as objects
from .manifests import pod
from .measure import StepError
from .upgrade_cluster import PATIENCE_SECONDS, Cluster
from .upgrade_objects import BATCH, FILTERED_TYPE, GENERAL
from .upgrade_view import View

# How long an operator gets to do something wrong. The controls show that it finds real drift in that time.
QUIET_SECONDS = 20
DRAINING, SURPLUS, QUEUED = "tenon.dev/draining", "tenon.dev/surplus", "tenon.dev/queued"
CLOSING = {DRAINING, "karpenter.sh/disrupted"}
COST, COST_RECORD = "controller.kubernetes.io/pod-deletion-cost", "tenon.dev/pod-deletion-cost"


@dataclass(frozen=True)
class Handover:
    """What an operator left behind when it was killed."""

    view: View
    draining: str

    def current(self) -> set[str]:
        return set(self.view.claims) - self.view.drifted()


def rollback_step() -> str:
    """The changelog's own commands, so that they cannot go stale."""
    found = re.search(r"^### Rolling back$.*?^```sh$(.*?)^```$", (ROOT / "CHANGELOG.md").read_text(), re.M | re.S)
    if found is None:
        raise StepError('CHANGELOG.md has no commands under "Rolling back"')
    return found[1]


def is_settled(view: View) -> bool:
    return not view.short_apps() and not view.unmatched()


class Story:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.failures = 0

    def check(self, claim: str, is_true: object, detail: str = "") -> None:
        self.failures += not is_true
        print(f"{'ok  ' if is_true else 'FAIL'} {self.cluster.operator}: {claim}", flush=True)
        if not is_true:
            print(f"    {detail}" if detail else self.cluster.look().describe(), flush=True)

    def check_none(self, claim: str, offenders: Collection[str]) -> None:
        self.check(claim, not offenders, ", ".join(sorted(offenders)[:5]))

    def check_log(self) -> None:
        self.check_none("the operator logs no error, and is forbidden nothing", self.cluster.complaints())

    def check_whole(self) -> None:
        view = self.cluster.watch(PATIENCE_SECONDS, is_settled)
        self.check_none("claims, instances and Nodes match one to one", view.unmatched())
        self.check_none("every Deployment has all its pods", view.short_apps())

    def check_undisturbed(self, before: Handover, view: View) -> None:
        self.check_none("no current node drifts", self.cluster.seen_drifted & before.current())
        self.check_none("no further node is launched", self.cluster.seen_claims - set(before.view.claims))
        self.check_none("no node is removed", set(before.view.claims) - set(view.claims))
        is_closed = view.taints(before.draining) & CLOSING
        is_held = view.stage(before.draining) == "Staged" and view.running("ledger") == before.view.running("ledger")
        self.check("the staged drain stays closed and held", is_closed and is_held)

    def check_drift_shows(self) -> None:
        """The budget keeps the nodes, so that the edit can be taken back."""

        def edit(value: str | None, budgets: object) -> None:
            template = {"metadata": {"annotations": {"example.com/edited": value}}}
            self.cluster.edit_pool(GENERAL, {"template": template, "disruption": {"budgets": budgets}})

        nodes = self.cluster.look().of_pool(GENERAL)
        edit("true", [{"nodes": "0"}])
        view = self.cluster.watch(QUIET_SECONDS, lambda it: nodes <= it.drifted())
        self.check_none("control: an edit of the pool makes all its nodes drift", nodes - view.drifted())
        edit(None, None)
        self.cluster.reach("the edit is forgotten", lambda it: not nodes & it.drifted())

    def check_module_decides(self, replicas: int) -> None:
        before = self.cluster.look()
        self.cluster.scale("search", replicas)
        view = self.cluster.watch(PATIENCE_SECONDS, lambda it: len(it.running("search")) == replicas)
        types = [view.claims[name]["status"].get("instanceType") for name in set(view.claims) - set(before.claims)]
        is_running = len(view.running("search")) == replicas
        self.check("the module of the old WIT decides a new pod's type", is_running and types == [FILTERED_TYPE])

    def ledger_node(self) -> str:
        view = self.cluster.reach("the pods run", is_settled)
        (node,) = view.running("ledger").values()
        if node not in view.running("reports").values():
            raise StepError(f"the ledger and the reports do not share a node:\n{view.describe()}")
        return node

    def until_mid_flight(self) -> Handover:
        cluster = self.cluster
        cluster.apply(*objects.foundations())
        cluster.apply(*objects.apps())
        node = self.ledger_node()
        cluster.edit_pool(BATCH, {"template": {"metadata": {"labels": {"example.com/revision": "2"}}}})
        cluster.reach("the drain is staged", lambda it: it.stage(node) == "Staged" and is_settled(it))
        cluster.scale("search", 1)
        cluster.reach("an instance boots", View.booting)
        view = cluster.kill_operator()
        self.check("it is killed in a launch and a staged drain", view.booting() and view.stage(node) == "Staged")
        self.check_log()
        return Handover(view, node)

    def after_upgrade(self, before: Handover) -> None:
        cluster = self.cluster
        cluster.watch(PATIENCE_SECONDS, is_settled)
        view = cluster.watch(QUIET_SECONDS)
        self.check("the launch ends with its pod on it", set(view.running("search").values()) == before.view.booting())
        self.check_undisturbed(before, view)
        self.check_none("no pod is evicted", set(before.view.pods) - set(view.pods))
        self.check_whole()
        cluster.apply(objects.window(-1))
        view = cluster.watch(PATIENCE_SECONDS, lambda it: before.draining not in {*it.claims, *it.nodes})
        self.check("the drain ends once its window opens", before.draining not in {*view.claims, *view.nodes})
        cluster.apply(objects.window(6))
        self.check_module_decides(2)
        self.check_whole()
        self.check_none("still no node has drifted", cluster.seen_drifted - before.view.drifted())
        self.check_drift_shows()

    def until_marked(self) -> Handover:
        cluster = self.cluster
        # The two search nodes have room for the pods of one web node.
        cluster.reach("Tenon steers", lambda it: it.tainted(SURPLUS) and it.annotated(COST_RECORD))
        node = self.ledger_node()
        cluster.apply(objects.deadline())
        cluster.reach("a replacement waits for its turn", lambda it: it.tainted(QUEUED))
        view = cluster.kill_operator()
        is_marked = all(map(view.tainted, (DRAINING, SURPLUS, QUEUED))) and view.annotated(COST_RECORD)
        self.check("it is killed in a drain, with its taints and deletion costs set", is_marked)
        self.check_log()
        return Handover(view, node)

    def after_rollback(self, before: Handover) -> None:
        cluster = self.cluster
        cluster.watch(PATIENCE_SECONDS, is_settled)
        view = cluster.watch(QUIET_SECONDS)
        self.check("control: the new taints stay until the step", view.tainted(DRAINING) and view.tainted(SURPLUS))
        self.check(
            "the reports finish their move", set(view.running("reports").values()) == before.view.tainted(QUEUED)
        )
        self.check_step(view)
        self.check_undisturbed(before, cluster.watch(QUIET_SECONDS / 4))
        self.check_reopens(before.draining)
        self.check_module_decides(3)
        self.check_whole()
        self.check_drift_shows()
        self.check_log()

    def check_step(self, before: View) -> None:
        cluster = self.cluster
        # A team overwrites one of Tenon's costs, which makes it the team's.
        own = min(before.annotated(COST_RECORD) & set(before.running("web")))
        cluster.plane.kubectl("annotate", "pod", own, "-n", objects.NAMESPACES["web"], "--overwrite", f"{COST}=7")
        # The second time, it finds nothing to remove.
        for _ in range(2):
            cluster.run(["sh", "-ec", rollback_step()])
        view = cluster.look()
        self.check_none("the changelog's step removes the new taints", view.tainted(DRAINING) | view.tainted(SURPLUS))
        self.check("it removes Tenon's deletion costs, and keeps a team's own", view.annotated(COST) == {own})

    def check_reopens(self, node: str) -> None:
        """A drain that ends takes its taints with it. Only one that is called off can strand a node."""
        cluster = self.cluster
        cluster.plane.kubectl("delete", "nodedeadlines", "--all")

        def left(view: View) -> set[str]:
            return {key for name in view.nodes for key in view.taints(name)} - {objects.BATCH_TAINT["key"]}

        view = cluster.watch(PATIENCE_SECONDS, lambda it: not left(it))
        self.check_none("with the drain called off, nodes have only their pool's taints", left(view))
        cluster.apply(pod("probe", {"app": "probe"}, objects.batch_pod({HOST: node})))
        view = cluster.watch(QUIET_SECONDS, lambda it: it.running("probe"))
        self.check("the node that was draining takes a pod", view.running("probe"))
