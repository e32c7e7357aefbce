//! How an IAM policy written for some version of Karpenter has to change.

use crate::resource::Generation;

/// Each change, with the newest generation whose policy may lack it.
const CHANGES: [(Generation, &str); 8] = [
    (
        Generation::V1,
        "`tenon iam` prints the whole policy that Tenon needs; the rest of this list is for adapting Karpenter's",
    ),
    (
        Generation::V1,
        "give Tenon a role of its own: its instances never carry the tags karpenter.sh/nodepool and karpenter.k8s.aws/ec2nodeclass, which Karpenter's policy demands",
    ),
    (
        Generation::V1,
        "give Tenon an interruption queue of its own: Karpenter deletes messages about instances that it does not know",
    ),
    (
        Generation::Alpha,
        "conditions on the tag karpenter.sh/provisioner-name match nothing launched after v1alpha5; replace them",
    ),
    (
        Generation::Alpha,
        "a class with a role needs iam:CreateInstanceProfile, TagInstanceProfile, GetInstanceProfile and AddRoleToInstanceProfile; one with an instanceProfile needs none of them",
    ),
    (
        Generation::Beta,
        "the tag karpenter.sh/managed-by is gone; Karpenter v1 requires the request tag eks:eks-cluster-name on what it creates",
    ),
    (
        Generation::Beta,
        "since v1, profile actions are limited to instance-profile/*, and the queue refuses requests without TLS",
    ),
    (
        Generation::V1,
        "Karpenter's policy later gained iam:ListInstanceProfiles (1.7), ec2:DescribePlacementGroups (1.11) and ec2:DescribeInstanceStatus (1.12); a copy of an older one lacks them",
    ),
];

pub(super) fn changes(oldest: Generation) -> Vec<&'static str> {
    CHANGES.iter().filter(|(newest, _)| oldest <= *newest).map(|(_, change)| *change).collect()
}
