"""One account in moto, with a cluster, its network and an Outpost."""

import functools
import json
import threading
from dataclasses import dataclass, field
from urllib.parse import urlencode

import boto3
import requests
from moto.server import ThreadedMotoServer
from werkzeug import Response

ACCOUNT = "123456789012"
CLUSTER = "shop"
CLUSTER_ARN = f"arn:aws:eks:us-east-1:{ACCOUNT}:cluster/{CLUSTER}"
OUTPOST = "arn:aws:outposts:us-east-1:123456789012:outpost/op-0123456789abcdef0"


class Refusal(Exception):
    def __init__(self, code, message="refused by the test", status=400):
        self.code, self.message, self.status = code, message, status


@dataclass
class Weather:
    """What a test may set."""

    # The operator's IAM policy, and actions that it is refused all the same.
    policy: dict = field(default_factory=lambda: {"Statement": []})
    denied: list = field(default_factory=list)
    # By action, what its next calls meet: an error code, "lose" for a lost reply, or "hang" for none at all.
    faults: dict = field(default_factory=dict)
    # Each {"code": ...} fails the fleet overrides that match its "type", "zone", "subnet" and "lifecycle".
    shortages: list = field(default_factory=list)
    # For how many seconds a new instance is unknown to other calls.
    lag: float = 0
    # None for all that moto has.
    types: list | None = field(
        default_factory=lambda: [
            "m5.large",
            "m5.xlarge",
            "m5a.large",
            "c5.xlarge",
            "m6g.large",
            "g4dn.xlarge",
            "inf2.xlarge",
        ]
    )
    # Types that the price list lacks.
    unpriced: list = field(default_factory=list)
    organization_denies_dry_runs: bool = False
    # As EC2 and Savings Plans describe them, and the plans' discounts in percent by family, with "*" for the others.
    reserved_instances: list = field(default_factory=list)
    savings_plans: list = field(default_factory=list)
    discounts: dict = field(default_factory=dict)
    # Of the images that AWS recommends.
    release: int = 1
    released_at: str = "2025-01-01T00:00:00.000Z"
    slots: dict = field(default_factory=lambda: {"m5.large": 2})
    others_on_rack: list = field(default_factory=list)
    link_is_down: bool = False
    # By ID: the type, the zone, the count, and optionally more fields as EC2 names them.
    reservations: dict = field(default_factory=dict)
    # Each one's strategy, by name.
    placement_groups: dict = field(default_factory=dict)
    # By instance: the failed checks "system" and "instance", "since" when, and a list under "event".
    statuses: dict = field(default_factory=dict)
    # Fields of DescribeCluster's answer.
    cluster: dict = field(default_factory=dict)
    # The IDs of the zones that a zonal shift avoids.
    shifted: list = field(default_factory=list)
    # As USER:PASSWORD.
    registry_login: str = "AWS:none"
    # The StateReason with which every new instance ends at once.
    dies_at_boot: str | None = None
    nodes_join: bool = True
    fargate_claims: bool = True
    fargate_starts: bool = True


class Account:
    def __init__(self):
        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        self.url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        self.lock, self.weather = threading.RLock(), Weather()
        self.client = functools.cache(self.connect)
        self.calls, self.violations = [], []
        self.instances, self.fleets, self.templates, self.profiles, self.cache = {}, {}, {}, {}, {}
        self.subnets, self.rack_subnets = {}, set()
        self.needs, self.profile_tags = [], {}
        self.build()

    def connect(self, service):
        keys = {"aws_access_key_id": "admin", "aws_secret_access_key": "secret"}
        return boto3.client(service, "us-east-1", endpoint_url=self.url, **keys)

    def build(self):
        ec2 = self.client("ec2")
        self.vpc = ec2.create_vpc(CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"]

        def tagged(kind, name):
            return [
                {
                    "ResourceType": kind,
                    "Tags": [{"Key": "cluster", "Value": CLUSTER}, {"Key": "Name", "Value": name}],
                }
            ]

        # The rack's has the most addresses, so a regional launch would pick it if it could.
        for name, zone, block in [
            ("a", "a", "0.0/24"),
            ("a2", "a", "1.0/25"),
            ("b", "b", "2.0/24"),
            ("rack", "a", "4.0/23"),
        ]:
            place = {
                "VpcId": self.vpc,
                "AvailabilityZone": f"us-east-1{zone}",
                "CidrBlock": f"10.1.{block}",
            }
            self.subnets[name] = ec2.create_subnet(**place, TagSpecifications=tagged("subnet", name))["Subnet"][
                "SubnetId"
            ]
        self.rack_subnets.add(self.subnets["rack"])
        group = {"GroupName": "nodes", "Description": "nodes", "VpcId": self.vpc}
        ec2.create_security_group(**group, TagSpecifications=tagged("security-group", "nodes"))
        self.client("iam").create_role(RoleName="node", AssumeRolePolicyDocument="{}")
        self.queue = self.client("sqs").create_queue(QueueName=CLUSTER)["QueueUrl"]
        self.client("eks").create_cluster(
            name=CLUSTER,
            version="1.34",
            roleArn="arn:aws:iam::123456789012:role/cluster",
            resourcesVpcConfig={},
            kubernetesNetworkConfig={"serviceIpv4Cidr": "172.20.0.0/16"},
        )

    def forward(self, request, form=None):
        headers = {key: value for key, value in request.headers if key not in ("Host", "Content-Length")}
        body = request.data if form is None else urlencode(form)
        reply = requests.request(request.method, self.url + request.full_path, headers=headers, data=body, timeout=120)
        kept = {
            key: value for key, value in reply.headers.items() if key.lower().startswith(("x-amzn", "content-type"))
        }
        return Response(reply.content, reply.status_code, kept)

    def permits(self, action):
        granted = any(action in statement["Action"] for statement in self.weather.policy["Statement"])
        return granted and action not in self.weather.denied

    def authorize(self, key, action):
        if key != "admin" and not self.permits(action):
            if action not in self.weather.denied:
                self.violations.append(action)
            raise Refusal(
                "UnauthorizedOperation" if action.startswith("ec2:") else "AccessDeniedException",
                status=403,
            )

    def next_fault(self, action):
        faults = self.weather.faults.get(action)
        return faults.pop(0) if faults else None

    def running(self):
        return [it for it in self.instances.values() if it["running"]]

    def fail(self, name, code):
        """The notice of it gives no reason."""
        self.client("ec2").terminate_instances(InstanceIds=[name])
        self.instances[name] |= {"running": False, "failure": code}
        detail = {"instance-id": name, "state": "terminated"}
        event = {"source": "aws.ec2", "detail-type": "EC2 Instance State-change Notification", "detail": detail}
        self.client("sqs").send_message(QueueUrl=self.queue, MessageBody=json.dumps(event), DelaySeconds=1)

    def reservation(self, name):
        instance_type, zone, count, *more = self.weather.reservations[name]
        return {
            "capacityReservationId": name,
            "instanceType": instance_type,
            "availabilityZone": zone,
            "availableInstanceCount": count - sum(it["reservation"] == name for it in self.running()),
            "instancePlatform": "Linux/UNIX",
            "tenancy": "default",
            "reservationType": "default",
            "interruptible": "false",
            **dict(*more),
        }

    def state(self):
        shown = ["calls", "needs", "violations", "instances", "templates", "profiles", "subnets", "queue"]
        return {name: getattr(self, name) for name in shown}
