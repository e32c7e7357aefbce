"""The duel's load: Deployments arrive over a minute, scale up and down until the fifth, and shrink to about half."""

import random
from dataclasses import dataclass

from . import Json
from .loads import guarded, scale
from .manifests import full_name, of_kind, scenario, services, with_spec, without

ARRIVED, FALL = 60, 300
CHURN = range(90, 270, 3)
BOOT = "5s"


@dataclass(frozen=True)
class Step:
    at: float
    app: Json
    replicas: int
    creates: bool = False


@dataclass(frozen=True)
class DuelLoad:
    fixtures: list[Json]  # everything but the Deployments
    steps: list[Step]
    seconds: int

    @staticmethod
    def draw(kind: str, count: int, seed: int, settle_seconds: int) -> "DuelLoad":
        # Published figures depend on the order of these draws.
        rng = random.Random(seed)
        items = guarded(count, rng).items if kind == "guarded" else list(services(count, rng))
        apps, rng = of_kind("Deployment", items), random.Random(seed)

        def scaled(at: float, app: Json, least: float, most: float) -> Step:
            return Step(at, app, scale(app, rng.uniform(least, most))["replicas"])

        steps = [Step(ARRIVED * n / len(apps), app, app["spec"]["replicas"], True) for n, app in enumerate(apps)]
        steps += [scaled(at, apps[rng.randrange(len(apps))], 0.6, 1.5) for at in CHURN]
        steps += [scaled(FALL, app, 0.3, 0.7) for app in apps]
        return DuelLoad(without("Deployment", items), steps, FALL + settle_seconds)

    def before(self, moment: float) -> list[Json]:
        """The manifests as the steps before that moment leave them."""
        latest = {full_name(step.app): step for step in self.steps if step.at < moment}
        return [*self.fixtures, *(with_spec(step.app, replicas=step.replicas) for step in latest.values())]

    def for_simulator(self) -> list[Json]:
        apps = [with_spec(step.app, replicas=0) for step in self.steps if step.creates]
        events = [
            {"after": f"{round(step.at * 1000)}ms", "scale": full_name(step.app), "replicas": step.replicas}
            for step in self.steps
        ]
        settings = {"bootTime": BOOT, "spotLifetime": "Never"}
        return [*self.fixtures, *apps, scenario("duel", f"{self.seconds}s", events, **settings)]
