//! An Outpost's slots, and the making of its subnet.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ec2::types::{LocationType, ResourceType};
use aws_sdk_outposts::types::ComputeAssetState;
use ipnet::Ipv4Net;
use tenon_crd::{OutpostNodeClassSpec, SubnetStatus};

use crate::class::network::is_on;
use crate::client::Aws;
use crate::fault::{Called, Fault, optional};
use crate::tags;

/// Where slots cannot be counted, more than any rack has. A launch then finds out.
const UNCOUNTED: u32 = 1000;
const DISCOVERY_TAG: &str = "tenon.dev/discovery";

pub struct SubnetRequest {
    pub outpost_arn: String,
    /// `None` for the cluster's.
    pub vpc: Option<String>,
    /// `None` for the VPC's first free /24.
    pub range: Option<String>,
    pub tags: Vec<(String, String)>,
    pub is_dry_run: bool,
}

impl Aws {
    pub(crate) async fn slots(
        &self,
        rack: &OutpostNodeClassSpec,
        subnets: &[SubnetStatus],
        last: BTreeMap<String, u32>,
    ) -> Result<BTreeMap<String, u32>, Fault> {
        if let Some(subnet) = subnets.iter().find(|subnet| rack.zone.as_ref().is_some_and(|zone| *zone != subnet.zone))
        {
            return Err(Fault::lasting(format!("spec.zone is not the Outpost's, which is {}; remove it", subnet.zone)));
        }
        if !rack.slots.is_empty() {
            return Ok(rack.slots.clone());
        }
        let counted = optional(self.count_slots(&rack.outpost_arn).await, "a full rack shows only when a launch fails");
        let counted = counted.unwrap_or_else(|fault| {
            tracing::warn!("{fault}; the rack's slots are taken to be as they were");
            Some(last)
        });
        let slots = match counted.filter(|slots| !slots.is_empty()) {
            Some(slots) => slots,
            None => {
                let types = self.offerings(LocationType::Outpost, Some(&rack.outpost_arn)).await?;
                types.into_keys().map(|name| (name, UNCOUNTED)).collect()
            }
        };
        let none = || Fault::lasting("the Outpost has no instance types; check spec.outpostARN");
        Some(slots).filter(|slots| !slots.is_empty()).ok_or_else(none)
    }

    /// What its working hosts hold, less what others use.
    async fn count_slots(&self, arn: &str) -> Result<BTreeMap<String, u32>, Fault> {
        let pages = self.outposts.list_assets().outpost_identifier(arn).into_paginator();
        let assets = pages.items().send().try_collect().await.called("outposts:ListAssets")?;
        let pages = self.outposts.list_asset_instances().outpost_identifier(arn).into_paginator();
        let running = pages.items().send().try_collect().await.called("outposts:ListAssetInstances")?;
        let own: BTreeSet<String> =
            self.own_instances(None).await?.into_iter().filter_map(|it| it.instance_id).collect();

        let mut slots = BTreeMap::<String, u32>::new();
        let hosts = assets.iter().filter_map(|asset| asset.compute_attributes());
        for it in hosts
            .filter(|host| host.state() == Some(&ComputeAssetState::Active))
            .flat_map(|it| it.instance_type_capacities())
        {
            *slots.entry(it.instance_type().into()).or_default() += u32::try_from(it.count()).unwrap_or(0);
        }
        for other in running.iter().filter(|it| it.instance_id().is_none_or(|id| !own.contains(id))) {
            if let Some(count) = other.instance_type().and_then(|name| slots.get_mut(name)) {
                *count = count.saturating_sub(1);
            }
        }
        Ok(slots)
    }

    /// Says what it did. Run again, it finds the subnet that it made.
    pub async fn create_outpost_subnet(&self, request: &SubnetRequest) -> Result<String, String> {
        let (arn, cluster) = (&request.outpost_arn, &self.options.cluster);
        let outpost = self.outposts.get_outpost().outpost_id(arn).send().await.called("outposts:GetOutpost")?;
        let zone = outpost.outpost().and_then(|it| it.availability_zone()).ok_or("the Outpost has no zone yet")?;
        let vpc = match &request.vpc {
            Some(vpc) => vpc.clone(),
            None => self.cluster().await?.vpc.clone().ok_or("the cluster names no VPC; give --vpc")?,
        };
        let pages = self.ec2.describe_subnets().filters(tags::filter("vpc-id", &vpc)).into_paginator();
        let subnets = pages.items().send().try_collect().await.called("ec2:DescribeSubnets")?;
        let terms = format!("subnetSelectorTerms: [{{tags: {{{DISCOVERY_TAG}: {cluster}}}}}]");
        let made =
            subnets.iter().find(|it| is_on(it, Some(arn)) && tags::value(it.tags(), DISCOVERY_TAG) == Some(cluster));
        if let Some(id) = made.and_then(|subnet| subnet.subnet_id()) {
            return Ok(format!("{id} exists already. Select it with:\n{terms}\n"));
        }
        let range = match &request.range {
            Some(range) => range.clone(),
            None => {
                let vpcs = self.ec2.describe_vpcs().vpc_ids(&vpc).send().await.called("ec2:DescribeVpcs")?;
                let blocks = vpcs.vpcs().iter().flat_map(|vpc| vpc.cidr_block_association_set());
                let free = free_range(
                    blocks.filter_map(|it| it.cidr_block()),
                    subnets.iter().filter_map(|it| it.cidr_block()),
                );
                free.ok_or_else(|| format!("{vpc} has no free /24; give a smaller range with --cidr"))?.to_string()
            }
        };
        let mut all: tags::Tags = request.tags.iter().cloned().collect();
        all.entry("Name".into()).or_insert_with(|| format!("{cluster}-outpost"));
        all.extend([
            (DISCOVERY_TAG.into(), cluster.clone()),
            (format!("kubernetes.io/cluster/{cluster}"), "shared".into()),
        ]);
        let create = self.ec2.create_subnet().vpc_id(&vpc).cidr_block(&range).outpost_arn(arn).availability_zone(zone);
        let create =
            create.tag_specifications(tags::specification(ResourceType::Subnet, &all)).dry_run(request.is_dry_run);
        let place = format!("{range} in {vpc}, on the Outpost in {zone}");
        match create.send().await.called("ec2:CreateSubnet") {
            Err(fault) if fault.code == "DryRunOperation" => Ok(format!("Would create {place}.\n")),
            reply => {
                let id = reply?.subnet.and_then(|subnet| subnet.subnet_id).unwrap_or_default();
                Ok(format!("Created {id}: {place}. It uses the VPC's main route table. Select it with:\n{terms}\n"))
            }
        }
    }
}

fn free_range<'a>(blocks: impl Iterator<Item = &'a str>, taken: impl Iterator<Item = &'a str>) -> Option<Ipv4Net> {
    let taken: Vec<Ipv4Net> = taken.filter_map(|range| range.parse().ok()).collect();
    let mut ranges = blocks.filter_map(|block| block.parse::<Ipv4Net>().ok()?.subnets(24).ok()).flatten();
    ranges.find(|range| !taken.iter().any(|other| other.contains(range) || range.contains(other)))
}
