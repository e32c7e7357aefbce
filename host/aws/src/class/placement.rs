//! A class's placement group, and the zones that traffic has been shifted away from.

use aws_sdk_arczonalshift::types::{AppliedStatus, AutoshiftAppliedStatus};
use tenon_crd::{PlacementGroupStatus, SelectorTerm, SubnetStatus};
use tenon_model::PlacementGroup;

use crate::client::Aws;
use crate::fault::{Called, Fault, optional};
use crate::state::cluster::Cluster;
use crate::tags;

impl Aws {
    pub(super) async fn placement_group(&self, term: &SelectorTerm) -> Result<PlacementGroupStatus, Fault> {
        let request = self.ec2.describe_placement_groups().filters(tags::filter("state", "available"));
        let request = match (&term.id, &term.name, &term.tags) {
            (Some(id), None, None) => request.group_ids(id),
            (None, Some(name), None) => request.filters(tags::filter("group-name", name)),
            _ => return Err(Fault::lasting("give spec.placementGroupSelector either an id or a name")),
        };
        let reply = request.send().await.called("ec2:DescribePlacementGroups")?;
        let group = reply.placement_groups().first();
        let found = group.and_then(|it| Some((it.group_id()?, it.group_arn()?, it.group_name()?, it.strategy()?)));
        let missing = || Fault::lasting("no placement group matches spec.placementGroupSelector; create it");
        let (id, arn, name, strategy) = found.ok_or_else(missing)?;
        let zone = if strategy.as_str() == PlacementGroup::CLUSTER { self.zone_of_group(name).await? } else { None };
        Ok(PlacementGroupStatus { id: id.into(), arn: arn.into(), strategy: strategy.as_str().into(), zone })
    }

    /// Anybody's instances count.
    async fn zone_of_group(&self, name: &str) -> Result<Option<String>, Fault> {
        let filters = vec![
            tags::filter("placement-group-name", name),
            tags::any_of("instance-state-name", &["pending", "running"]),
        ];
        let members = self.describe_instances(filters).await?;
        Ok(members.into_iter().find_map(|it| it.placement?.availability_zone))
    }

    /// Of the subnets' zones. `None` if that cannot be read now.
    pub(super) async fn shifted_zones(&self, cluster: &Cluster, subnets: &[SubnetStatus]) -> Option<Vec<String>> {
        let Some(arn) = &cluster.shiftable_arn else { return Some(Vec::new()) };
        let reply = self.zonal_shift.get_managed_resource().resource_identifier(arn).send().await;
        let resource = match optional(reply.called("arc-zonal-shift:GetManagedResource"), "zonal shifts go unseen") {
            Ok(Some(resource)) => resource,
            Ok(None) => return Some(Vec::new()),
            Err(fault) => {
                tracing::warn!("{fault}; zonal shifts are taken to be as they were");
                return None;
            }
        };
        let by_hand = resource.zonal_shifts().iter().filter(|it| *it.applied_status() == AppliedStatus::Applied);
        let by_aws = resource.autoshifts().iter().filter(|it| *it.applied_status() == AutoshiftAppliedStatus::Applied);
        let ids: Vec<&str> = by_hand.map(|it| it.away_from()).chain(by_aws.map(|it| it.away_from())).collect();
        let shifted = subnets.iter().filter(|it| it.zone_id.as_deref().is_some_and(|id| ids.contains(&id)));
        let zones: std::collections::BTreeSet<String> = shifted.map(|it| it.zone.clone()).collect();
        Some(zones.into_iter().collect())
    }
}
