//! The least IAM policies for the operator's role, and for reading commitments.

use serde_json::{Value, json};
use tenon_model::LauncherKind;

use crate::tags;

/// Each name may be `*`.
pub struct Scope {
    pub partition: String,
    pub region: String,
    pub account: String,
    pub cluster: String,
    pub launchers: Vec<LauncherKind>,
    pub node_roles: Vec<String>,
    pub pod_execution_roles: Vec<String>,
    pub queue: Option<String>,
    /// The starts of the names of the ECR repositories that hold policies.
    pub repositories: Vec<String>,
}

/// The actions without which launches go on.
pub(crate) const OPTIONAL: [&str; 7] = [
    "arc-zonal-shift:GetManagedResource",
    "ec2:DescribeInstanceStatus",
    "pricing:GetProducts",
    "ec2:DescribeSpotPriceHistory",
    "ec2:DescribeRouteTables",
    "outposts:ListAssets",
    "outposts:ListAssetInstances",
];

pub fn policy(scope: &Scope) -> Value {
    let Scope { partition, region, account, cluster, .. } = scope;
    let uses = |launcher| scope.launchers.contains(&launcher);
    let ec2 = |kinds: &[&str]| {
        kinds.iter().map(|kind| format!("arn:{partition}:ec2:{region}:*:{kind}/*")).collect::<Vec<_>>()
    };
    let roles = |names: &[String]| {
        names.iter().map(|it| format!("arn:{partition}:iam::{account}:role/{it}")).collect::<Vec<_>>()
    };
    let tagged = |source: &str| json!({ "StringEquals": { format!("aws:{source}/{}", tags::CLUSTER): cluster } });
    let (on_request, on_resource) = (tagged("RequestTag"), tagged("ResourceTag"));
    let in_region = json!({ "StringLike": { "aws:RequestedRegion": region } });
    let (anything, always) = (vec!["*".to_owned()], Value::Null);
    let own_cluster = vec![format!("arn:{partition}:eks:{region}:{account}:cluster/{cluster}")];

    let mut statements = Vec::new();
    let mut allow = |name: &str, actions: &[&str], resources: &[String], condition: &Value| {
        let mut statement = json!({ "Sid": name, "Effect": "Allow", "Action": actions, "Resource": resources });
        if !condition.is_null() {
            statement["Condition"] = condition.clone();
        }
        statements.push(statement);
    };
    let looking = [
        "ec2:DescribeInstances",
        "ec2:DescribeInstanceStatus",
        "ec2:DescribeInstanceTypes",
        "ec2:DescribeInstanceTypeOfferings",
        "ec2:DescribeLaunchTemplates",
        "ec2:DescribeSpotPriceHistory",
        "ec2:DescribeSubnets",
    ];
    allow("Look", &looking, &anything, &in_region);
    allow("ReadPrices", &["pricing:GetProducts"], &anything, &always);
    if uses(LauncherKind::Ec2) || uses(LauncherKind::Outpost) {
        let launching = ["ec2:CreateFleet", "ec2:RunInstances"];
        let made = ec2(&["fleet", "instance", "volume", "network-interface", "launch-template"]);
        let used = ec2(&[
            "image",
            "snapshot",
            "subnet",
            "security-group",
            "capacity-reservation",
            "placement-group",
            "spot-instances-request",
        ]);
        let looking = [
            "ec2:DescribeCapacityReservations",
            "ec2:DescribeImages",
            "ec2:DescribePlacementGroups",
            "ec2:DescribeSecurityGroups",
        ];
        allow("LookUpClasses", &looking, &anything, &in_region);
        allow("ReadCluster", &["eks:DescribeCluster"], &own_cluster, &always);
        let of_cluster = json!({ "StringLike": { "arc-zonal-shift:ResourceIdentifier": own_cluster[0] } });
        allow("ReadZonalShifts", &["arc-zonal-shift:GetManagedResource"], &anything, &of_cluster);
        allow(
            "ReadImages",
            &["ssm:GetParameter"],
            &[format!("arn:{partition}:ssm:{region}::parameter/aws/service/*")],
            &always,
        );
        allow("CreateTagged", &[launching[0], launching[1], "ec2:CreateLaunchTemplate"], &made, &on_request);
        allow("LaunchWith", &launching, &used, &always);
        allow("LaunchFromOwnTemplates", &launching, &ec2(&["launch-template"]), &on_resource);
        let mut at_creation = on_request.clone();
        at_creation["StringEquals"]["ec2:CreateAction"] =
            json!(["CreateFleet", "RunInstances", "CreateLaunchTemplate"]);
        allow("TagAtCreation", &["ec2:CreateTags"], &made, &at_creation);
        allow(
            "EndOwn",
            &["ec2:TerminateInstances", "ec2:DeleteLaunchTemplate"],
            &ec2(&["instance", "launch-template"]),
            &on_resource,
        );
        let to_ec2 =
            json!({ "StringEquals": { "iam:PassedToService": ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"] } });
        allow("PassNodeRole", &["iam:PassRole"], &roles(&scope.node_roles), &to_ec2);
        let profiles = [format!("arn:{partition}:iam::{account}:instance-profile/tenon-*")];
        allow("ReadProfiles", &["iam:GetInstanceProfile"], &profiles, &always);
        allow("CreateProfiles", &["iam:CreateInstanceProfile", "iam:TagInstanceProfile"], &profiles, &on_request);
        allow("FillOwnProfiles", &["iam:AddRoleToInstanceProfile"], &profiles, &on_resource);
    }
    if let Some(queue) = &scope.queue {
        let queue = [format!("arn:{partition}:sqs:{region}:{account}:{queue}")];
        allow("ReadInterruptions", &["sqs:GetQueueUrl", "sqs:ReceiveMessage", "sqs:DeleteMessage"], &queue, &always);
    }
    if !scope.repositories.is_empty() {
        let under = |name: &String| format!("arn:{partition}:ecr:*:*:repository/{}/*", name.trim_matches('/'));
        allow("LogInToRegistry", &["ecr:GetAuthorizationToken"], &anything, &always);
        let repositories: Vec<String> = scope.repositories.iter().map(under).collect();
        allow("PullPolicies", &["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"], &repositories, &always);
    }
    if uses(LauncherKind::Outpost) {
        allow("CountSlots", &["outposts:ListAssets", "outposts:ListAssetInstances"], &anything, &in_region);
    }
    if uses(LauncherKind::Fargate) {
        let profiles =
            |names: &str| vec![format!("arn:{partition}:eks:{region}:{account}:fargateprofile/{cluster}/{names}")];
        allow("FindPrivateSubnets", &["ec2:DescribeRouteTables"], &anything, &in_region);
        let both = |names| [own_cluster.clone(), profiles(names)].concat();
        allow("ReadFargateProfiles", &["eks:ListFargateProfiles", "eks:DescribeFargateProfile"], &both("*"), &always);
        allow("CreateFargateProfiles", &["eks:CreateFargateProfile", "eks:TagResource"], &both("tenon-*"), &on_request);
        allow("DeleteOwnFargateProfiles", &["eks:DeleteFargateProfile"], &profiles("tenon-*"), &on_resource);
        // EKS looks for its own role with the caller's rights.
        let linked = roles(&[
            "aws-service-role/eks-fargate.amazonaws.com/*".into(),
            "AWSServiceRoleForAmazonEKSForFargate".into(),
        ]);
        allow("FindFargatesRole", &["iam:GetRole"], &linked, &always);
        allow("PassPodExecutionRole", &["iam:PassRole"], &roles(&scope.pod_execution_roles), &always);
    }
    json!({ "Version": "2012-10-17", "Statement": statements })
}

/// A Savings Plan's discounts are worked out from its rates and the region's prices.
pub fn commitments_policy() -> Value {
    let actions = [
        "ec2:DescribeReservedInstances",
        "savingsplans:DescribeSavingsPlans",
        "savingsplans:DescribeSavingsPlanRates",
        "ec2:DescribeInstanceTypes",
        "ec2:DescribeInstanceTypeOfferings",
        "ec2:DescribeSpotPriceHistory",
        "pricing:GetProducts",
    ];
    json!({ "Version": "2012-10-17", "Statement": [{ "Effect": "Allow", "Action": actions, "Resource": "*" }] })
}
