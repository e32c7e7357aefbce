"""What IAM checks for each request, by AWS's Service Authorization Reference: actions, resources and context keys."""

import json
import re

from account import ACCOUNT, CLUSTER, CLUSTER_ARN


def need(action, resource="*", context=None):
    return {"action": action, "resource": resource, "context": context or {}}


def keyed(source, tags):
    return {f"aws:{source}/{key}": value for key, value in tags.items() if key == "tenon.dev/cluster"}


def ec2_arn(kind):
    owner = "" if kind in ("image", "snapshot") else ACCOUNT
    return f"arn:aws:ec2:us-east-1:{owner}:{kind}/example"


def iam_arn(name):
    return f"arn:aws:iam::{ACCOUNT}:{name}"


def tags_under(form, prefix):
    keys = [key for key in form if key.startswith(prefix) and key.endswith(".Key")]
    return {form[key]: form.get(key.removesuffix("Key") + "Value", "") for key in keys}


def tag_specifications(form):
    """By the kind of resource."""
    kinds = {key: value for key, value in form.items() if re.fullmatch(r"TagSpecification\.\d+\.ResourceType", key)}
    return {kind: tags_under(form, key.removesuffix("ResourceType")) for key, kind in kinds.items()}


def creating(name, kinds, tagged):
    for kind in kinds:
        context = keyed("RequestTag", tagged.get(kind, {}))
        yield need(f"ec2:{name}", ec2_arn(kind), context)
        if kind in tagged:
            yield need("ec2:CreateTags", ec2_arn(kind), context | {"ec2:CreateAction": name})


def launching(account, name, form):
    """A fleet runs its instances with the caller's rights. Its own tags are not taken to reach an interface."""
    for template in [account.templates.get(it) for key, it in form.items() if key.endswith("LaunchTemplateName")]:
        if template is None:
            continue
        own = {key: value for key, value in tag_specifications(form).items() if key != "network-interface"}
        tagged = template["tags"] | own
        used = {
            "image": True,
            "subnet": True,
            "security-group": True,
            "snapshot": any(key.endswith("SnapshotId") for key in template),
            "placement-group": "Placement.GroupId" in template,
            "capacity-reservation": any(key.endswith("CapacityReservationId") for key in template),
            "spot-instances-request": "spot" in form.values(),
        }
        of_template = keyed("ResourceTag", template["tags"].get("launch-template", {}))
        yield from creating("RunInstances", ["instance", "volume", "network-interface"], tagged)
        yield from (need("ec2:RunInstances", ec2_arn(kind)) for kind, is_used in used.items() if is_used)
        yield need(f"ec2:{name}", ec2_arn("launch-template"), of_template)
        yield need("ec2:RunInstances", ec2_arn("launch-template"), of_template)
        yield need("iam:PassRole", iam_arn("role/node"), {"iam:PassedToService": "ec2.amazonaws.com"})
        if name == "CreateFleet":
            yield from creating(name, ["fleet", "instance", "volume"], tagged)
            yield from (
                need("ec2:CreateFleet", ec2_arn(it)) for it in ("image", "subnet", "placement-group") if used[it]
            )


def ending(account, form):
    names = [value for key, value in form.items() if key.startswith("InstanceId.")]
    filters = [{"Name": "resource-id", "Values": names}]
    tags = account.client("ec2").describe_tags(Filters=filters)["Tags"]
    for name in {it["ResourceId"] for it in tags}:
        own = {it["Key"]: it["Value"] for it in tags if it["ResourceId"] == name}
        yield need("ec2:TerminateInstances", ec2_arn("instance"), keyed("ResourceTag", own))


def of_ec2(account, name, form):
    match name:
        case "CreateFleet" | "RunInstances":
            return launching(account, name, form)
        case "CreateLaunchTemplate":
            return creating(name, ["launch-template"], tag_specifications(form))
        case "TerminateInstances":
            return ending(account, form)
        case "DeleteLaunchTemplate":
            [template] = account.client("ec2").describe_launch_templates(
                LaunchTemplateNames=[form["LaunchTemplateName"]]
            )["LaunchTemplates"]
            tags = {it["Key"]: it["Value"] for it in template["Tags"]}
            return [need(f"ec2:{name}", ec2_arn("launch-template"), keyed("ResourceTag", tags))]
    return [need(f"ec2:{name}")]


def of_iam(account, name, form):
    profile = iam_arn(f"instance-profile/{form['InstanceProfileName']}")
    if name == "CreateInstanceProfile":
        account.profile_tags[profile] = tags_under(form, "Tags.")
        context = keyed("RequestTag", account.profile_tags[profile])
        return [need(f"iam:{name}", profile, context), need("iam:TagInstanceProfile", profile, context)]
    return [need(f"iam:{name}", profile, keyed("ResourceTag", account.profile_tags.get(profile, {})))]


def of_eks(account, name, request):
    def profile(name):
        return f"arn:aws:eks:us-east-1:{ACCOUNT}:fargateprofile/{CLUSTER}/{name}/example"

    if name == "CreateFargateProfile":
        body = json.loads(request.data)
        context = keyed("RequestTag", body["tags"])
        return [
            need(f"eks:{name}", CLUSTER_ARN, context),
            need("eks:TagResource", profile(body["fargateProfileName"]), context),
            need("iam:PassRole", body["podExecutionRoleArn"]),
            need(
                "iam:GetRole",
                iam_arn("role/aws-service-role/eks-fargate.amazonaws.com/AWSServiceRoleForAmazonEKSForFargate"),
            ),
        ]
    if name in ("DescribeFargateProfile", "DeleteFargateProfile"):
        named = request.path.split("/")[-1]
        tags = account.profiles.get(named, {}).get("tags", {})
        return [need(f"eks:{name}", profile(named), keyed("ResourceTag", tags))]
    return [need(f"eks:{name}", CLUSTER_ARN.replace(CLUSTER, request.path.split("/")[2]))]


def needs_of(account, service, name, request):
    match service:
        case "ec2":
            return of_ec2(account, name, request.form.to_dict())
        case "iam":
            return of_iam(account, name, request.form.to_dict())
        case "eks":
            return of_eks(account, name, request)
        case "ssm":
            return [need(f"ssm:{name}", f"arn:aws:ssm:us-east-1::parameter{json.loads(request.data)['Name']}")]
        case "sqs":
            body = json.loads(request.data)
            queue = body.get("QueueName") or body["QueueUrl"].split("/")[-1]
            return [need(f"sqs:{name}", f"arn:aws:sqs:us-east-1:{ACCOUNT}:{queue}")]
        case "arc-zonal-shift":
            context = {"arc-zonal-shift:ResourceIdentifier": request.path.removeprefix("/managedresources/")}
            return [need(f"{service}:{name}", "*", context)]
    return [need(f"{service}:{name}")]
