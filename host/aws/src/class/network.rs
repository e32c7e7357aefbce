//! Subnets and security groups.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::Subnet;
use tenon_crd::{SecurityGroupStatus, SelectorTerm, SubnetStatus};

use crate::client::Aws;
use crate::fault::{Called, Fault};
use crate::tags::term_filters;

pub(super) fn empty_term(field: &str) -> Fault {
    Fault::lasting(format!("a term of spec.{field} is empty; give it tags or an id"))
}

pub(crate) fn status(subnet: &Subnet) -> Option<SubnetStatus> {
    Some(SubnetStatus {
        id: subnet.subnet_id()?.into(),
        zone: subnet.availability_zone()?.into(),
        zone_id: subnet.availability_zone_id.clone(),
        public: subnet.map_public_ip_on_launch() == Some(true),
    })
}

/// By ID, since a shared Outpost's ARN names its owner's account.
pub(crate) fn is_on(subnet: &Subnet, outpost: Option<&str>) -> bool {
    subnet.outpost_arn().and_then(|arn| arn.rsplit('/').next()) == outpost.and_then(|arn| arn.rsplit('/').next())
}

impl Aws {
    /// Those of the Outpost, or of none. A rack's subnet reports an ordinary zone, so it must not pass for one of it.
    pub(crate) async fn subnets(&self, terms: &[SelectorTerm], outpost: Option<&str>) -> Result<Vec<Subnet>, Fault> {
        let mut found = BTreeMap::new();
        for term in terms {
            let filters = term_filters(term.tags.as_ref(), &[("subnet-id", term.id.as_deref())]);
            let filters = filters.ok_or_else(|| empty_term("subnetSelectorTerms"))?;
            let pages = self.ec2.describe_subnets().set_filters(Some(filters)).into_paginator().page_size(1000);
            let subnets = pages.items().send().try_collect().await.called("ec2:DescribeSubnets")?;
            found.extend(subnets.into_iter().filter_map(|subnet| Some((subnet.subnet_id.clone()?, subnet))));
        }
        let is_empty = found.is_empty();
        found.retain(|_, subnet| is_on(subnet, outpost));
        for (id, subnet) in &found {
            self.classes.note_room(id, subnet.available_ip_address_count().unwrap_or(0));
        }
        let why = match outpost {
            _ if !found.is_empty() => return Ok(found.into_values().collect()),
            Some(_) => "no subnet of the Outpost matches spec.subnetSelectorTerms; `tenon outpost subnet` makes one",
            None if is_empty => "no subnet matches spec.subnetSelectorTerms; check the terms and the subnets' tags",
            None => "only Outposts' subnets match spec.subnetSelectorTerms; use an OutpostNodeClass for those",
        };
        Err(Fault::lasting(why))
    }

    pub(super) async fn security_groups(&self, terms: &[SelectorTerm]) -> Result<Vec<SecurityGroupStatus>, Fault> {
        let mut found = BTreeMap::new();
        for term in terms {
            let fields = [("group-id", term.id.as_deref()), ("group-name", term.name.as_deref())];
            let filters =
                term_filters(term.tags.as_ref(), &fields).ok_or_else(|| empty_term("securityGroupSelectorTerms"))?;
            let pages = self.ec2.describe_security_groups().set_filters(Some(filters)).into_paginator().page_size(1000);
            let groups = pages.items().send().try_collect().await.called("ec2:DescribeSecurityGroups")?;
            found.extend(groups.into_iter().filter_map(|it| Some((it.group_id?, it.group_name.unwrap_or_default()))));
        }
        if found.is_empty() {
            let why = "no security group matches spec.securityGroupSelectorTerms; check the terms and the groups' tags";
            return Err(Fault::lasting(why));
        }
        Ok(found.into_iter().map(|(id, name)| SecurityGroupStatus { id, name }).collect())
    }
}
