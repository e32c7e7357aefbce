"""What moto's EC2 lacks: client tokens, fleet errors, paging, late visibility, prices, Outposts and reservations."""

import base64
import re
import time
from xml.etree import ElementTree

from werkzeug import Response

from account import OUTPOST, Refusal
from services import price

# So small that every list has several pages.
PAGE = 2


def xml(value):
    if isinstance(value, dict):
        return "".join(f"<{key}>{xml(inner)}</{key}>" for key, inner in value.items())
    if isinstance(value, list):
        return "".join(f"<item>{xml(item)}</item>" for item in value)
    return str(value)


def respond(request, fields):
    return Response(xml({f"{request.form['Action']}Response": fields}))


def page(request, name, items):
    start, size = (
        int(request.form.get("NextToken", 0)),
        PAGE if len(items) < 20 else int(request.form.get("MaxResults", 20)),
    )
    more = {"nextToken": start + size} if start + size < len(items) else {}
    return respond(request, {name: items[start : start + size], **more})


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
    reply = account.forward(request) if request.form.get("DryRun") != "true" else None
    if reply is None:
        raise Refusal("DryRunOperation", status=412)
    if request.form.get("OutpostArn") == OUTPOST:
        account.rack_subnets.update(re.findall(r"<subnetId>(.*?)</subnetId>", reply.get_data(as_text=True)))
    return reply


def reservations(account, request):
    def described(name, instance_type, zone, count):
        free = count - sum(it["reservation"] == name for it in account.running())
        return {
            "capacityReservationId": name,
            "instanceType": instance_type,
            "availabilityZone": zone,
            "availableInstanceCount": free,
        }

    return page(
        request,
        "capacityReservationSet",
        [described(name, *it) for name, it in account.weather.reservations.items()],
    )


def is_hidden(account, name):
    return name in account.instances and time.time() < account.instances[name]["at"] + account.weather.lag


def instances(account, request):
    def is_shown(item):
        return not any(is_hidden(account, name) for name in re.findall(r"<instanceId>(.*?)</instanceId>", item))

    return page(
        request,
        "reservationSet",
        list(filter(is_shown, items_of(account, request, "reservationSet"))),
    )


def terminate(account, request):
    names = [value for key, value in request.form.items() if key.startswith("InstanceId.")]
    if any(is_hidden(account, name) for name in names):
        raise Refusal("InvalidInstanceID.NotFound")
    reply = account.forward(request)
    for name in set(names) & set(account.instances) if reply.status_code == 200 else []:
        account.instances[name]["running"] = False
    return reply


def create_template(account, request):
    reply = account.forward(request)
    data = {key.removeprefix("LaunchTemplateData."): value for key, value in request.form.items()}
    data["UserData"] = base64.b64decode(data.get("UserData", "")).decode()
    account.templates[request.form["LaunchTemplateName"]] = data
    return reply


def obstacle(account, choice):
    """The error code for one more such instance."""
    weather = account.weather
    for shortage in weather.shortages:
        if all(choice[key] == value for key, value in shortage.items() if key != "code"):
            return shortage["code"]
    alike = [it for it in account.running() if it["type"] == choice["type"]]
    if (
        choice["reservation"]
        and sum(it["reservation"] == choice["reservation"] for it in alike)
        >= weather.reservations[choice["reservation"]][2]
    ):
        return "ReservationCapacityExceeded"
    used = sum(it["on_rack"] for it in alike) + weather.others_on_rack.count(choice["type"])
    if choice["on_rack"] and (weather.link_is_down or used >= weather.slots.get(choice["type"], 0)):
        return "InsufficientInstanceCapacity"
    return None


def choices(account, form):
    name = form["LaunchTemplateConfigs.1.LaunchTemplateSpecification.LaunchTemplateName"]
    if name not in [
        it["LaunchTemplateName"] for it in account.client("ec2").describe_launch_templates()["LaunchTemplates"]
    ]:
        raise Refusal("InvalidLaunchTemplateName.NotFoundException")
    prefixes = [key.removesuffix("Priority") for key in form if key.endswith(".Priority")]
    for prefix in sorted(prefixes, key=lambda prefix: float(form[f"{prefix}Priority"])):
        fields = {
            "type": "InstanceType",
            "zone": "AvailabilityZone",
            "subnet": "SubnetId",
            "image": "ImageId",
        }
        yield {
            **{key: form[prefix + field] for key, field in fields.items()},
            "template": name,
            "lifecycle": form["TargetCapacitySpecification.DefaultTargetCapacityType"],
            "on_rack": form[f"{prefix}SubnetId"] in account.rack_subnets,
            "reservation": account.templates[name].get(
                "CapacityReservationSpecification.CapacityReservationTarget.CapacityReservationId"
            ),
        }


def start(account, request, choice):
    """moto always takes the first override, so it is given only the chosen one."""
    form = {key: value for key, value in request.form.items() if ".Overrides." not in key}
    form["TargetCapacitySpecification.TotalTargetCapacity"] = 1
    for key, field in [("type", "InstanceType"), ("subnet", "SubnetId"), ("image", "ImageId")]:
        form[f"LaunchTemplateConfigs.1.Overrides.1.{field}"] = choice[key]
    reply = account.forward(request, form).get_data(as_text=True)
    name = re.search(r"\bi-[0-9a-f]+", reply).group()
    account.instances[name] = {
        **choice,
        "id": name,
        "token": request.form["ClientToken"],
        "at": time.time(),
        "running": True,
    }
    return name


def create_fleet(account, request):
    form = request.form.to_dict()
    if form["ClientToken"] in account.fleets:
        first, fields = account.fleets[form["ClientToken"]]
        if first != form:
            raise Refusal("IdempotentParameterMismatch")
        return respond(request, fields)
    wanted, started, errors = int(form["TargetCapacitySpecification.TotalTargetCapacity"]), [], []
    for choice in choices(account, form):
        while len(started) < wanted and not (code := obstacle(account, choice)):
            started.append({"instanceIds": [start(account, request, choice)], "instanceType": choice["type"]})
        if len(started) < wanted:
            failed = {"overrides": {"instanceType": choice["type"], "availabilityZone": choice["zone"]}}
            message = (
                "Value for parameter iamInstanceProfile.name is invalid" if code == "InvalidParameterValue" else "none"
            )
            errors.append({"launchTemplateAndOverrides": failed, "errorCode": code, "errorMessage": message})
    account.fleets[form["ClientToken"]] = (form, {"fleetInstanceSet": started, "errorSet": errors})
    return create_fleet(account, request)


HANDLERS = {
    "CreateFleet": create_fleet,
    "CreateLaunchTemplate": create_template,
    "CreateSubnet": create_subnet,
    "DescribeCapacityReservations": reservations,
    "DescribeImages": paged("imagesSet"),
    "DescribeInstances": instances,
    "DescribeInstanceTypeOfferings": offerings,
    "DescribeInstanceTypes": instance_types,
    "DescribeLaunchTemplates": paged("launchTemplates"),
    "DescribeSecurityGroups": paged("securityGroupInfo"),
    "DescribeSpotPriceHistory": spot_prices,
    "DescribeSubnets": subnets,
    "TerminateInstances": terminate,
}
