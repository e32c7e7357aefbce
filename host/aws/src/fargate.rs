//! One Fargate profile for each class. Profiles never change, so each is named after its contents.

use aws_sdk_ec2::types::Subnet;
use aws_sdk_eks::types::{FargateProfile, FargateProfileSelector, FargateProfileStatus as Status};
use serde_json::json;
use tenon_cloud::Kept;
use tenon_crd::{FargateNodeClassSpec, NodeClassStatus, SubnetStatus};
use tenon_model::{ClassRef, LauncherKind, keys, region_of};

use crate::class::{Checklist, Purpose, network};
use crate::client::Aws;
use crate::common::digest;
use crate::fault::{Called, Fault, optional};
use crate::tags;

const MOST_PROFILES: usize = 10;
const MOST_SELECTORS: usize = 5;

fn is_changing(profile: &FargateProfile) -> bool {
    matches!(profile.status(), Some(Status::Creating | Status::Deleting))
}

impl Aws {
    pub(crate) async fn resolve_fargate(
        &self,
        class: &ClassRef,
        spec: &FargateNodeClassSpec,
        purpose: Purpose,
    ) -> Result<NodeClassStatus, Fault> {
        let (mut list, mut status) = (Checklist::default(), NodeClassStatus::default());
        let why = format!("spec.namespaces must list 1 to {MOST_SELECTORS}; use * and ?, or a second class");
        let valid = (1..=MOST_SELECTORS).contains(&spec.namespaces.len()).then_some(()).ok_or(Fault::lasting(why));
        let valid = list.check("ValidationSucceeded", valid)?;
        let subnets = match self.subnets(&spec.subnet_selector_terms, None).await {
            Ok(subnets) => self.private_subnets(subnets).await,
            Err(fault) => Err(fault),
        };
        status.subnets = list.check("SubnetsReady", subnets)?.iter().flatten().filter_map(network::status).collect();
        if valid.is_some() && !status.subnets.is_empty() {
            let profile = self.ensure_profile(class, spec, &status.subnets, purpose).await;
            status.fargate_profile = list.check("FargateProfileReady", profile)?;
        }
        Ok(NodeClassStatus { conditions: list.finish(), ..status })
    }

    /// Fargate refuses a subnet with a route to an internet gateway, and one in a Local Zone.
    async fn private_subnets(&self, mut subnets: Vec<Subnet>) -> Result<Vec<Subnet>, Fault> {
        let vpc = tags::filter("vpc-id", subnets.first().and_then(|subnet| subnet.vpc_id()).unwrap_or_default());
        let tables = self.ec2.describe_route_tables().filters(vpc).into_paginator().items().send().try_collect().await;
        let tables =
            optional(tables.called("ec2:DescribeRouteTables"), "subnets are taken to be private")?.unwrap_or_default();
        subnets.retain(|subnet| subnet.availability_zone().is_some_and(|zone| zone.len() == region_of(zone).len() + 1));
        subnets.retain(|subnet| {
            let own =
                tables.iter().find(|table| table.associations().iter().any(|it| it.subnet_id() == subnet.subnet_id()));
            let table = own
                .or_else(|| tables.iter().find(|table| table.associations().iter().any(|it| it.main() == Some(true))));
            !table
                .iter()
                .flat_map(|table| table.routes())
                .any(|it| it.gateway_id().is_some_and(|id| id.starts_with("igw-")))
        });
        let none = || {
            Fault::lasting(
                "only public subnets match spec.subnetSelectorTerms; Fargate needs private ones, outside Local Zones",
            )
        };
        Some(subnets).filter(|subnets| !subnets.is_empty()).ok_or_else(none)
    }

    pub(crate) async fn profiles(&self) -> Result<Vec<FargateProfile>, Fault> {
        let (cluster, mut profiles) = (&self.options.cluster, Vec::new());
        let pages = self.eks.list_fargate_profiles().cluster_name(cluster).into_paginator();
        for name in pages.items().send().try_collect().await.called("eks:ListFargateProfiles")? {
            let request = self.eks.describe_fargate_profile().cluster_name(cluster).fargate_profile_name(name);
            match request.send().await.called("eks:DescribeFargateProfile") {
                Err(fault) if fault.code == "ResourceNotFoundException" => {}
                reply => profiles.extend(reply?.fargate_profile),
            }
        }
        Ok(profiles)
    }

    /// Returns its name once it is active. Its label's value is that name, so no pod matches two profiles.
    async fn ensure_profile(
        &self,
        class: &ClassRef,
        spec: &FargateNodeClassSpec,
        subnets: &[SubnetStatus],
        purpose: Purpose,
    ) -> Result<String, Fault> {
        let subnets: Vec<String> = subnets.iter().map(|subnet| subnet.id.clone()).collect();
        let contents = json!([class.name, spec.pod_execution_role_arn, spec.namespaces, subnets]);
        let stem: String = class.name.chars().take(40).map(|it| if it == '.' { '-' } else { it }).collect();
        let name = format!("tenon-{stem}-{}", digest(&contents, 12));
        self.classes.with(class, |state| state.profile = Some(name.clone()));

        let mut turn = self.profile_turn.lock().await;
        *turn = true;
        let profiles = self.profiles().await?;
        let waiting = |why: String| Err(Fault::lasting(why));
        if let Some(profile) = profiles.iter().find(|profile| profile.fargate_profile_name() == Some(&name)) {
            return match profile.status() {
                Some(Status::Active) => Ok(name),
                status => waiting(format!("Fargate profile {name} is {}", status.map_or("unknown", |it| it.as_str()))),
            };
        }
        if profiles.len() >= MOST_PROFILES {
            return waiting(format!("the cluster has its {MOST_PROFILES} Fargate profiles; delete one"));
        }
        if purpose == Purpose::Checking {
            return Ok(name);
        }
        if let Some(other) =
            profiles.iter().find(|profile| is_changing(profile)).and_then(|it| it.fargate_profile_name())
        {
            return waiting(format!("it waits for Fargate profile {other}, as EKS changes one at a time"));
        }
        let selector = |namespace| {
            FargateProfileSelector::builder().namespace(namespace).labels(keys::ROUTED_PROFILE, &name).build()
        };
        let request = self.eks.create_fargate_profile().cluster_name(&self.options.cluster).fargate_profile_name(&name);
        let request = request.pod_execution_role_arn(&spec.pod_execution_role_arn).set_subnets(Some(subnets));
        let request = request.set_selectors(Some(spec.namespaces.iter().map(selector).collect()));
        let request = request.tags(tags::CLUSTER, &self.options.cluster).tags(tags::CLASS, &*class.name);
        request.send().await.called("eks:CreateFargateProfile")?;
        waiting(format!("Fargate profile {name} is CREATING"))
    }

    /// Deletes one profile that no class calls for and no pod runs under.
    pub(crate) async fn collect_profiles(&self, kept: &Kept) -> Result<(), Fault> {
        // Where no class has called for one and no pod has run under one, the role may not even look.
        let mut turn = self.profile_turn.lock().await;
        *turn |= !kept.profiles.is_empty();
        let profiles = if *turn { self.profiles().await? } else { Vec::new() };
        let spare = |profile: &FargateProfile| {
            let (name, tags) = (profile.fargate_profile_name()?, profile.tags()?);
            let class = ClassRef { launcher: LauncherKind::Fargate, name: tags.get(tags::CLASS)?.as_str().into() };
            let is_wanted = kept.classes.contains(&class)
                && profile.status() != Some(&Status::CreateFailed)
                && self.classes.with(&class, |state| state.profile.as_ref().is_none_or(|wanted| wanted == name));
            let is_own = tags.get(tags::CLUSTER) == Some(&self.options.cluster);
            (is_own && !is_wanted && !kept.profiles.contains(name)).then(|| name.to_owned())
        };
        if let Some(name) = profiles.iter().find_map(spare).filter(|_| !profiles.iter().any(is_changing)) {
            tracing::info!(name, "deleting an unused Fargate profile");
            let request =
                self.eks.delete_fargate_profile().cluster_name(&self.options.cluster).fargate_profile_name(name);
            request.send().await.called("eks:DeleteFargateProfile")?;
        }
        Ok(())
    }
}
