AWSTemplateFormatVersion: "2010-09-09"
Description: The roles, the interruption queue and the access entry that Tenon needs for one EKS cluster.

Parameters:
  ClusterName:
    Type: String
  Namespace:
    Type: String
    Default: tenon
  OidcProvider:
    Type: String
    Default: ""
    Description: For IRSA, the cluster's OIDC issuer without https://. Leave it empty for Pod Identity.
  CreateCommitmentsPolicy:
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
    Description: Also create a read-only policy for whoever runs `tenon commitments`. The operator does not need it.

Conditions:
  CreatesCommitmentsPolicy: {"Fn::Equals": [{Ref: CreateCommitmentsPolicy}, "true"]}
  UsesPodIdentity: {"Fn::Equals": [{Ref: OidcProvider}, ""]}

Resources:
  NodeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}]
      ManagedPolicyArns:
        - Fn::Sub: arn:${AWS::Partition}:iam::aws:policy/AmazonEKSWorkerNodePolicy
        - Fn::Sub: arn:${AWS::Partition}:iam::aws:policy/AmazonEKS_CNI_Policy
        - Fn::Sub: arn:${AWS::Partition}:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly
      Policies:
        # The VPC CNI's managed policy lacks this, and an IPv6 cluster needs it.
        - PolicyName: ipv6
          PolicyDocument:
            Version: "2012-10-17"
            Statement: [{Effect: Allow, Action: "ec2:AssignIpv6Addresses", Resource: "*"}]

  NodeAccess:
    Type: AWS::EKS::AccessEntry
    Properties:
      ClusterName: {Ref: ClusterName}
      PrincipalArn: {"Fn::GetAtt": [NodeRole, Arn]}
      Type: EC2_LINUX

  PodExecutionRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: eks-fargate-pods.amazonaws.com}
            Condition:
              ArnLike:
                aws:SourceArn:
                  Fn::Sub: arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:fargateprofile/${ClusterName}/*
      ManagedPolicyArns:
        - Fn::Sub: arn:${AWS::Partition}:iam::aws:policy/AmazonEKSFargatePodExecutionRolePolicy
      Policies:
        - PolicyName: logs
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogGroup", "logs:CreateLogStream", "logs:DescribeLogStreams", "logs:PutLogEvents"]
                Resource: {"Fn::Sub": "arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:*"}

  OperatorRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Fn::If:
          - UsesPodIdentity
          - Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["sts:AssumeRole", "sts:TagSession"], Principal: {Service: pods.eks.amazonaws.com}}
          - Fn::Sub: |
              {"Version": "2012-10-17", "Statement": [{
                "Effect": "Allow",
                "Action": "sts:AssumeRoleWithWebIdentity",
                "Principal": {"Federated": "arn:${AWS::Partition}:iam::${AWS::AccountId}:oidc-provider/${OidcProvider}"},
                "Condition": {"StringEquals": {
                  "${OidcProvider}:aud": "sts.amazonaws.com",
                  "${OidcProvider}:sub": "system:serviceaccount:${Namespace}:tenon"
                }}
              }]}
      Policies:
        - PolicyName: tenon
          # What `tenon iam` prints for all three launchers.
          PolicyDocument:
            Fn::Sub: |
              {"Version": "2012-10-17", "Statement": [
                {"Sid": "Look", "Effect": "Allow", "Action": ["ec2:DescribeInstances", "ec2:DescribeInstanceStatus", "ec2:DescribeInstanceTypes", "ec2:DescribeInstanceTypeOfferings", "ec2:DescribeLaunchTemplates", "ec2:DescribeSpotPriceHistory", "ec2:DescribeSubnets"], "Resource": ["*"], "Condition": {"StringLike": {"aws:RequestedRegion": "${AWS::Region}"}}},
                {"Sid": "ReadPrices", "Effect": "Allow", "Action": ["pricing:GetProducts"], "Resource": ["*"]},
                {"Sid": "LookUpClasses", "Effect": "Allow", "Action": ["ec2:DescribeCapacityReservations", "ec2:DescribeImages", "ec2:DescribePlacementGroups", "ec2:DescribeSecurityGroups"], "Resource": ["*"], "Condition": {"StringLike": {"aws:RequestedRegion": "${AWS::Region}"}}},
                {"Sid": "ReadCluster", "Effect": "Allow", "Action": ["eks:DescribeCluster"], "Resource": ["arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/${ClusterName}"]},
                {"Sid": "ReadZonalShifts", "Effect": "Allow", "Action": ["arc-zonal-shift:GetManagedResource"], "Resource": ["*"], "Condition": {"StringLike": {"arc-zonal-shift:ResourceIdentifier": "arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/${ClusterName}"}}},
                {"Sid": "ReadImages", "Effect": "Allow", "Action": ["ssm:GetParameter"], "Resource": ["arn:${AWS::Partition}:ssm:${AWS::Region}::parameter/aws/service/*"]},
                {"Sid": "CreateTagged", "Effect": "Allow", "Action": ["ec2:CreateFleet", "ec2:RunInstances", "ec2:CreateLaunchTemplate"], "Resource": ["arn:${AWS::Partition}:ec2:${AWS::Region}:*:fleet/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:instance/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:volume/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:network-interface/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:launch-template/*"], "Condition": {"StringEquals": {"aws:RequestTag/tenon.dev/cluster": "${ClusterName}"}}},
                {"Sid": "LaunchWith", "Effect": "Allow", "Action": ["ec2:CreateFleet", "ec2:RunInstances"], "Resource": ["arn:${AWS::Partition}:ec2:${AWS::Region}:*:image/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:snapshot/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:subnet/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:security-group/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:capacity-reservation/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:placement-group/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:spot-instances-request/*"]},
                {"Sid": "LaunchFromOwnTemplates", "Effect": "Allow", "Action": ["ec2:CreateFleet", "ec2:RunInstances"], "Resource": ["arn:${AWS::Partition}:ec2:${AWS::Region}:*:launch-template/*"], "Condition": {"StringEquals": {"aws:ResourceTag/tenon.dev/cluster": "${ClusterName}"}}},
                {"Sid": "TagAtCreation", "Effect": "Allow", "Action": ["ec2:CreateTags"], "Resource": ["arn:${AWS::Partition}:ec2:${AWS::Region}:*:fleet/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:instance/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:volume/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:network-interface/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:launch-template/*"], "Condition": {"StringEquals": {"aws:RequestTag/tenon.dev/cluster": "${ClusterName}", "ec2:CreateAction": ["CreateFleet", "RunInstances", "CreateLaunchTemplate"]}}},
                {"Sid": "EndOwn", "Effect": "Allow", "Action": ["ec2:TerminateInstances", "ec2:DeleteLaunchTemplate"], "Resource": ["arn:${AWS::Partition}:ec2:${AWS::Region}:*:instance/*", "arn:${AWS::Partition}:ec2:${AWS::Region}:*:launch-template/*"], "Condition": {"StringEquals": {"aws:ResourceTag/tenon.dev/cluster": "${ClusterName}"}}},
                {"Sid": "PassNodeRole", "Effect": "Allow", "Action": ["iam:PassRole"], "Resource": ["arn:${AWS::Partition}:iam::${AWS::AccountId}:role/${NodeRole}"], "Condition": {"StringEquals": {"iam:PassedToService": ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"]}}},
                {"Sid": "ReadProfiles", "Effect": "Allow", "Action": ["iam:GetInstanceProfile"], "Resource": ["arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/tenon-*"]},
                {"Sid": "CreateProfiles", "Effect": "Allow", "Action": ["iam:CreateInstanceProfile", "iam:TagInstanceProfile"], "Resource": ["arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/tenon-*"], "Condition": {"StringEquals": {"aws:RequestTag/tenon.dev/cluster": "${ClusterName}"}}},
                {"Sid": "FillOwnProfiles", "Effect": "Allow", "Action": ["iam:AddRoleToInstanceProfile"], "Resource": ["arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/tenon-*"], "Condition": {"StringEquals": {"aws:ResourceTag/tenon.dev/cluster": "${ClusterName}"}}},
                {"Sid": "ReadInterruptions", "Effect": "Allow", "Action": ["sqs:GetQueueUrl", "sqs:ReceiveMessage", "sqs:DeleteMessage"], "Resource": ["arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:${Queue.QueueName}"]},
                {"Sid": "CountSlots", "Effect": "Allow", "Action": ["outposts:ListAssets", "outposts:ListAssetInstances"], "Resource": ["*"], "Condition": {"StringLike": {"aws:RequestedRegion": "${AWS::Region}"}}},
                {"Sid": "FindPrivateSubnets", "Effect": "Allow", "Action": ["ec2:DescribeRouteTables"], "Resource": ["*"], "Condition": {"StringLike": {"aws:RequestedRegion": "${AWS::Region}"}}},
                {"Sid": "ReadFargateProfiles", "Effect": "Allow", "Action": ["eks:ListFargateProfiles", "eks:DescribeFargateProfile"], "Resource": ["arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/${ClusterName}", "arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:fargateprofile/${ClusterName}/*"]},
                {"Sid": "CreateFargateProfiles", "Effect": "Allow", "Action": ["eks:CreateFargateProfile", "eks:TagResource"], "Resource": ["arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/${ClusterName}", "arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:fargateprofile/${ClusterName}/tenon-*"], "Condition": {"StringEquals": {"aws:RequestTag/tenon.dev/cluster": "${ClusterName}"}}},
                {"Sid": "DeleteOwnFargateProfiles", "Effect": "Allow", "Action": ["eks:DeleteFargateProfile"], "Resource": ["arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:fargateprofile/${ClusterName}/tenon-*"], "Condition": {"StringEquals": {"aws:ResourceTag/tenon.dev/cluster": "${ClusterName}"}}},
                {"Sid": "FindFargatesRole", "Effect": "Allow", "Action": ["iam:GetRole"], "Resource": ["arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/eks-fargate.amazonaws.com/*", "arn:${AWS::Partition}:iam::${AWS::AccountId}:role/AWSServiceRoleForAmazonEKSForFargate"]},
                {"Sid": "PassPodExecutionRole", "Effect": "Allow", "Action": ["iam:PassRole"], "Resource": ["arn:${AWS::Partition}:iam::${AWS::AccountId}:role/${PodExecutionRole}"]}
              ]}

  PodIdentity:
    Type: AWS::EKS::PodIdentityAssociation
    Condition: UsesPodIdentity
    Properties:
      ClusterName: {Ref: ClusterName}
      Namespace: {Ref: Namespace}
      ServiceAccount: tenon
      RoleArn: {"Fn::GetAtt": [OperatorRole, Arn]}

  Queue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 3600
      SqsManagedSseEnabled: true

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [{Ref: Queue}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sqs:SendMessage
            Principal: {Service: events.amazonaws.com}
            Resource: {"Fn::GetAtt": [Queue, Arn]}
            Condition:
              ArnEquals:
                aws:SourceArn: [{"Fn::GetAtt": [InstanceRule, Arn]}, {"Fn::GetAtt": [HealthRule, Arn]}]

  InstanceRule:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.ec2]
        detail-type:
          - EC2 Spot Instance Interruption Warning
          - EC2 Capacity Reservation Instance Interruption Warning
          - EC2 Instance Rebalance Recommendation
          - EC2 Instance State-change Notification
      Targets: [{Id: tenon, Arn: {"Fn::GetAtt": [Queue, Arn]}}]

  HealthRule:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.health]
        detail: {service: [EC2], eventTypeCategory: [scheduledChange]}
      Targets: [{Id: tenon, Arn: {"Fn::GetAtt": [Queue, Arn]}}]

  CommitmentsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: CreatesCommitmentsPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - ec2:DescribeReservedInstances
              - savingsplans:DescribeSavingsPlans
              - savingsplans:DescribeSavingsPlanRates
              - ec2:DescribeInstanceTypes
              - ec2:DescribeInstanceTypeOfferings
              - ec2:DescribeSpotPriceHistory
              - pricing:GetProducts
            Resource: "*"

Outputs:
  CommitmentsPolicyArn:
    Condition: CreatesCommitmentsPolicy
    Description: Attach it to whoever runs `tenon commitments`.
    Value: {Ref: CommitmentsPolicy}
  RoleArn:
    Description: The chart's roleArn, with IRSA.
    Value: {"Fn::GetAtt": [OperatorRole, Arn]}
  InterruptionQueue:
    Description: The chart's interruptionQueue.
    Value: {"Fn::GetAtt": [Queue, QueueName]}
  NodeRole:
    Description: An EC2NodeClass's role.
    Value: {Ref: NodeRole}
  PodExecutionRoleArn:
    Description: A FargateNodeClass's podExecutionRoleARN.
    Value: {"Fn::GetAtt": [PodExecutionRole, Arn]}
