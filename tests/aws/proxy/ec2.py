"""What moto's EC2 lacks: paging, late visibility, prices, Outposts, reservations, placement and status checks."""

import re
import time
from xml.etree import ElementTree

from account import ACCOUNT, OUTPOST, Refusal
from fleets import create_fleet, create_template
from query import page, respond, xml
from services import price


def items_of(account, request, name, **more):
    """moto's whole list, with each item as the XML inside it."""
    form = {key: value for key, value in request.form.items() if key not in ("MaxResults", "NextToken")}
    reply = account.forward(request, {**form, **more})
    root = ElementTree.fromstring(re.sub(rb' xmlns="[^"]*"', b"", reply.data))
    if reply.status_code != 200:
        raise Refusal(root.findtext(".//Code"), root.findtext(".//Message"))
    return ["".join(ElementTree.tostring(it, "unicode") for it in item) for item in root.findall(f"{name}/item")]


def paged(name):
    return lambda account, request: page(request, name, items_of(account, request, name))


def numbered(prefix, values):
    return {f"{prefix}.{index}": value for index, value in enumerate(values or [], 1)}


def instance_types(account, request):
    if "NextToken" not in request.form:
        account.cache["types"] = items_of(
            account, request, "instanceTypeSet", **numbered("InstanceType", account.weather.types)
        )
    return page(request, "instanceTypeSet", account.cache["types"])


def offerings(account, request):
    name, types = "instanceTypeOfferingSet", account.weather.types
    if request.form["LocationType"] == "outpost":
        return page(
            request,
            name,
            [{"instanceType": it, "location": OUTPOST} for it in account.weather.slots],
        )
    if "NextToken" not in request.form:
        only = {"Filter.1.Name": "instance-type", **numbered("Filter.1.Value", types)} if types else {}
        account.cache["offerings"] = items_of(account, request, name, **only)
    return page(request, name, account.cache["offerings"])


def images(account, request):
    """The recommended images are not among moto's."""
    wanted = [value for key, value in request.form.items() if key.startswith("Filter.1.Value.")]
    if recommended := [it for it in wanted if re.fullmatch(r"ami-(al2023|bottlerocket)-.*", it)]:
        described = [{"imageId": it, "creationDate": account.weather.released_at} for it in recommended]
        return respond(request, {"imagesSet": described})
    return page(request, "imagesSet", items_of(account, request, "imagesSet"))


def spot_prices(account, request):
    """A third of the list price in zone a, and a quarter in b."""
    quotes = [
        {
            "instanceType": name,
            "availabilityZone": f"us-east-1{zone}",
            "spotPrice": f"{price(name) / share:.6f}",
        }
        for name in account.weather.types or ["m5.large"]
        for zone, share in [("a", 3), ("b", 4)]
    ]
    return page(request, "spotPriceHistorySet", quotes)


def subnets(account, request):
    def placed(item):
        return item + (xml({"outpostArn": OUTPOST}) if any(it in item for it in account.rack_subnets) else "")

    return page(request, "subnetSet", [placed(item) for item in items_of(account, request, "subnetSet")])


def create_subnet(account, request):
    reply = account.forward(request)
    if request.form.get("OutpostArn") == OUTPOST:
        account.rack_subnets.update(re.findall(r"<subnetId>(.*?)</subnetId>", reply.get_data(as_text=True)))
    return reply


def reservations(account, request):
    return page(request, "capacityReservationSet", list(map(account.reservation, account.weather.reservations)))


def reserved_instances(account, request):
    """This call has no pages."""
    state = filters_of(request.form).get("state")
    found = [it for it in account.weather.reserved_instances if state in (None, it["state"])]
    return respond(request, {"reservedInstancesSet": found})


def is_hidden(account, name):
    return name in account.instances and time.time() < account.instances[name]["at"] + account.weather.lag


def instances(account, request):
    def is_shown(item):
        return not any(is_hidden(account, name) for name in re.findall(r"<instanceId>(.*?)</instanceId>", item))

    def with_reason(item):
        code = account.instances.get(re.search(r"<instanceId>(.*?)<", item)[1], {}).get("failure")
        reason = xml({"stateReason": {"code": code, "message": f"{code}: Client error on launch"}})
        return re.sub("<stateReason>.*?</stateReason>", reason, item, flags=re.S) if code else item

    if group := filters_of(request.form).get("placement-group-name"):
        zones = [it["zone"] for it in account.running() if it["group"] == f"pg-{group}"]
        members = [{"instancesSet": [{"placement": {"availabilityZone": zone}}]} for zone in zones]
        return page(request, "reservationSet", members)
    shown = filter(is_shown, items_of(account, request, "reservationSet"))
    return page(request, "reservationSet", list(map(with_reason, shown)))


def terminate(account, request):
    names = [value for key, value in request.form.items() if key.startswith("InstanceId.")]
    if any(is_hidden(account, name) for name in names):
        raise Refusal("InvalidInstanceID.NotFound")
    reply = account.forward(request)
    for name in set(names) & set(account.instances) if reply.status_code == 200 else []:
        account.instances[name]["running"] = False
    return reply


def filters_of(form):
    names = {key.removesuffix("Name"): value for key, value in form.items() if re.fullmatch(r"Filter\.\d+\.Name", key)}
    return {name: form[f"{prefix}Value.1"] for prefix, name in names.items()}


def placement_groups(account, request):
    def described(name, strategy):
        arn = f"arn:aws:ec2:us-east-1:{ACCOUNT}:placement-group/{name}"
        return {"groupName": name, "groupId": f"pg-{name}", "groupArn": arn, "strategy": strategy, "state": "available"}

    wanted = filters_of(request.form).get("group-name") or request.form["GroupId.1"].removeprefix("pg-")
    groups = [described(*it) for it in account.weather.placement_groups.items() if it[0] == wanted]
    return respond(request, {"placementGroupSet": groups})


def statuses(account, request):
    """Filters with different names must all match."""

    def described(name, facts):
        details = [{"name": "reachability", "status": "failed", "impairedSince": facts.get("since", "")}]
        checks = {
            f"{it}Status": {"status": "impaired", "details": details} for it in ("system", "instance") if it in facts
        }
        return {"instanceId": name, **checks, "eventsSet": facts.get("event", [])}

    wanted = [re.split("[-.]", name)[0] for name in filters_of(request.form)]
    found = [described(*it) for it in account.weather.statuses.items() if all(part in it[1] for part in wanted)]
    return page(request, "instanceStatusSet", found)


HANDLERS = {
    "CreateFleet": create_fleet,
    "CreateLaunchTemplate": create_template,
    "CreateSubnet": create_subnet,
    "DescribeCapacityReservations": reservations,
    "DescribeImages": images,
    "DescribeInstances": instances,
    "DescribeInstanceStatus": statuses,
    "DescribeInstanceTypeOfferings": offerings,
    "DescribeInstanceTypes": instance_types,
    "DescribeLaunchTemplates": paged("launchTemplates"),
    "DescribePlacementGroups": placement_groups,
    "DescribeReservedInstances": reserved_instances,
    "DescribeSecurityGroups": paged("securityGroupInfo"),
    "DescribeSpotPriceHistory": spot_prices,
    "DescribeSubnets": subnets,
    "TerminateInstances": terminate,
}
