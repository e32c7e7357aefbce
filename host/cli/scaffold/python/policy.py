from dataclasses import dataclass
from typing import Annotated

import tenon
from tenon import Permission, Selection, Workload


@dataclass
class Config:
    min_generation: Annotated[int, "The oldest generation to launch."] = 6
    time_zone: Annotated[str, "The time zone of the office."] = "UTC"


policy = tenon.Policy(
    name="{{name}}",
    version="0.1.0",
    summary="Prefers recent Arm types, and holds pods during office hours.",
    config=Config,
)


@policy.validate
def validate(config: Config) -> None:
    if config.min_generation < 0:
        raise tenon.PolicyError("minGeneration: must not be negative")


@policy.instances
def instances(request: tenon.InstancesRequest[Config], workload: Workload) -> Selection:
    oldest, catalog = request.config.min_generation, request.catalog
    arm = catalog.where_type(lambda t: t.generation >= oldest and t.architecture == "arm64")
    rest = catalog.where_type(lambda t: t.generation >= oldest and t.architecture != "arm64")
    return Selection([arm, rest], f"generation {oldest} or later")


@policy.maintenance
def maintenance(request: tenon.MaintenanceRequest[Config], workload: Workload) -> Permission:
    zone = request.config.time_zone
    local = tenon.to_civil(request.now, zone)
    if local.isoweekday() > 5 or not 9 <= local.hour < 18:
        return Permission(allow=True)
    evening = tenon.to_timestamp(local.replace(hour=18, minute=0, second=0), zone)
    return Permission(allow=False, reason="office hours", until=evening)
