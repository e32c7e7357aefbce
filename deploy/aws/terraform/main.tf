# The roles, the interruption queue and the access entry that Tenon needs for one EKS cluster.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws", version = ">= 6.0" }
  }
}

variable "cluster_name" {
  type = string
}

variable "namespace" {
  type    = string
  default = "tenon"
}

variable "oidc_provider" {
  description = "For IRSA, the cluster's OIDC issuer without https://. Leave it empty for Pod Identity."
  type        = string
  default     = ""
}

variable "create_commitments_policy" {
  description = "Also create a read-only policy for whoever runs `tenon commitments`. The operator does not need it."
  type        = bool
  default     = false
}

data "aws_caller_identity" "this" {}
data "aws_partition" "this" {}
data "aws_region" "this" {}

locals {
  account   = data.aws_caller_identity.this.account_id
  partition = data.aws_partition.this.partition
  region    = data.aws_region.this.region

  trust = { for name, statement in {
    node = { Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }
    pods = {
      Action    = "sts:AssumeRole"
      Principal = { Service = "eks-fargate-pods.amazonaws.com" }
      Condition = { ArnLike = { "aws:SourceArn" = "arn:${local.partition}:eks:${local.region}:${local.account}:fargateprofile/${var.cluster_name}/*" } }
    }
    pod_identity = { Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }
    irsa = {
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = "arn:${local.partition}:iam::${local.account}:oidc-provider/${var.oidc_provider}" }
      Condition = { StringEquals = {
        "${var.oidc_provider}:aud" = "sts.amazonaws.com"
        "${var.oidc_provider}:sub" = "system:serviceaccount:${var.namespace}:tenon"
      } }
    }
  } : name => jsonencode({ Version = "2012-10-17", Statement = [merge({ Effect = "Allow" }, statement)] }) }

  events = {
    instances = jsonencode({
      source = ["aws.ec2"]
      detail-type = [
        "EC2 Spot Instance Interruption Warning",
        "EC2 Capacity Reservation Instance Interruption Warning",
        "EC2 Instance Rebalance Recommendation",
        "EC2 Instance State-change Notification",
      ]
    })
    health = jsonencode({ source = ["aws.health"], detail = { service = ["EC2"], eventTypeCategory = ["scheduledChange"] } })
  }
}

resource "aws_iam_role" "node" {
  name_prefix        = "tenon-node-"
  assume_role_policy = local.trust.node
}

resource "aws_iam_role_policy_attachment" "node" {
  for_each   = toset(["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"])
  role       = aws_iam_role.node.name
  policy_arn = "arn:${local.partition}:iam::aws:policy/${each.key}"
}

# The VPC CNI's managed policy lacks this, and an IPv6 cluster needs it.
resource "aws_iam_role_policy" "node_ipv6" {
  role = aws_iam_role.node.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:AssignIpv6Addresses", Resource = "*" }]
  })
}

resource "aws_eks_access_entry" "node" {
  cluster_name  = var.cluster_name
  principal_arn = aws_iam_role.node.arn
  type          = "EC2_LINUX"
}

resource "aws_iam_role" "pods" {
  name_prefix        = "tenon-pods-"
  assume_role_policy = local.trust.pods
}

resource "aws_iam_role_policy_attachment" "pods" {
  role       = aws_iam_role.pods.name
  policy_arn = "arn:${local.partition}:iam::aws:policy/AmazonEKSFargatePodExecutionRolePolicy"
}

resource "aws_iam_role_policy" "pods_logs" {
  role = aws_iam_role.pods.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["logs:CreateLogGroup", "logs:CreateLogStream", "logs:DescribeLogStreams", "logs:PutLogEvents"]
      Resource = "arn:${local.partition}:logs:${local.region}:${local.account}:log-group:*"
    }]
  })
}

resource "aws_iam_role" "operator" {
  name_prefix        = "tenon-operator-"
  assume_role_policy = var.oidc_provider == "" ? local.trust.pod_identity : local.trust.irsa
}

# What `tenon iam` prints for all three launchers.
resource "aws_iam_role_policy" "operator" {
  role = aws_iam_role.operator.name
  policy = templatefile("${path.module}/policy.json", {
    partition = local.partition
    region    = local.region
    account   = local.account
    cluster   = var.cluster_name
    node_role = aws_iam_role.node.name
    pod_role  = aws_iam_role.pods.name
    queue     = aws_sqs_queue.interruptions.name
  })
}

resource "aws_eks_pod_identity_association" "operator" {
  count           = var.oidc_provider == "" ? 1 : 0
  cluster_name    = var.cluster_name
  namespace       = var.namespace
  service_account = "tenon"
  role_arn        = aws_iam_role.operator.arn
}

resource "aws_sqs_queue" "interruptions" {
  name_prefix               = "tenon-"
  message_retention_seconds = 3600
  sqs_managed_sse_enabled   = true
}

resource "aws_sqs_queue_policy" "interruptions" {
  queue_url = aws_sqs_queue.interruptions.url
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sqs:SendMessage"
      Principal = { Service = "events.amazonaws.com" }
      Resource  = aws_sqs_queue.interruptions.arn
      Condition = { ArnEquals = { "aws:SourceArn" = [for rule in aws_cloudwatch_event_rule.interruptions : rule.arn] } }
    }]
  })
}

resource "aws_cloudwatch_event_rule" "interruptions" {
  for_each      = local.events
  name_prefix   = "tenon-${each.key}-"
  event_pattern = each.value
}

resource "aws_cloudwatch_event_target" "interruptions" {
  for_each = aws_cloudwatch_event_rule.interruptions
  rule     = each.value.name
  arn      = aws_sqs_queue.interruptions.arn
}

resource "aws_iam_policy" "commitments" {
  count       = var.create_commitments_policy ? 1 : 0
  name_prefix = "tenon-commitments-"
  policy      = file("${path.module}/commitments.json")
}

output "commitments_policy_arn" {
  description = "Attach it to whoever runs `tenon commitments`."
  value       = one(aws_iam_policy.commitments[*].arn)
}

output "role_arn" {
  description = "The chart's roleArn, with IRSA."
  value       = aws_iam_role.operator.arn
}

output "interruption_queue" {
  description = "The chart's interruptionQueue."
  value       = aws_sqs_queue.interruptions.name
}

output "node_role" {
  description = "An EC2NodeClass's role."
  value       = aws_iam_role.node.name
}

output "pod_execution_role_arn" {
  description = "A FargateNodeClass's podExecutionRoleARN."
  value       = aws_iam_role.pods.arn
}
