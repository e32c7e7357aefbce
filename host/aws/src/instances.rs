//! Finding Tenon's instances by their tags, and ending them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use aws_sdk_ec2::types::{self as ec2, Filter};
use futures::future::join_all;
use jiff::Timestamp;
use tenon_cloud::Listed;
use tenon_model::{Instance, LaunchConfig, LaunchToken, NodeClaim, ProviderId, Text};

use crate::client::Aws;
use crate::fault::{Called, Fault};
use crate::ids::{instance_id, provider_id};
use crate::state::terminations::Fate;
use crate::tags;

const POLL: Duration = Duration::from_secs(3);
const MOST_POLLS: usize = 100;

pub(crate) fn listed(it: &ec2::Instance) -> Option<Listed> {
    Some(Listed {
        provider_id: provider_id(it.placement()?.availability_zone()?, it.instance_id()?),
        token: tags::value(it.tags(), tags::TOKEN)?.into(),
        launched_at: crate::common::timestamp(it.launch_time()?)?,
    })
}

fn instance(it: &ec2::Instance) -> Option<Instance> {
    let Listed { provider_id, launched_at, .. } = listed(it)?;
    let mut security_groups: Vec<Text> =
        it.security_groups().iter().filter_map(|it| it.group_id()).map(Text::from).collect();
    security_groups.sort();
    let launch_config = LaunchConfig {
        image: it.image_id().map(Text::from),
        subnet: it.subnet_id().map(Text::from),
        security_groups,
        reservation: tags::value(it.tags(), tags::RESERVATION).map(Text::from),
        authority: None,
    };
    Some(Instance {
        provider_id,
        instance_type: it.instance_type()?.as_str().into(),
        launched_at,
        launch_config: Arc::new(launch_config),
    })
}

impl Aws {
    /// Those that have not ended, of one token or of all.
    pub(crate) async fn own_instances(&self, token: Option<&str>) -> Result<Vec<ec2::Instance>, Fault> {
        self.instances_in(&["pending", "running", "shutting-down", "stopping", "stopped"], token).await
    }

    pub(crate) async fn instances_in(&self, states: &[&str], token: Option<&str>) -> Result<Vec<ec2::Instance>, Fault> {
        let mut filters =
            vec![tags::tag_filter(tags::CLUSTER, &self.options.cluster), tags::any_of("instance-state-name", states)];
        filters.extend(token.map(|token| tags::tag_filter(tags::TOKEN, token)));
        self.describe_instances(filters).await
    }

    pub(crate) async fn describe_instances(&self, filters: Vec<Filter>) -> Result<Vec<ec2::Instance>, Fault> {
        let pages = self.ec2.describe_instances().set_filters(Some(filters)).into_paginator().page_size(1000);
        let groups = pages.items().send().try_collect().await.called("ec2:DescribeInstances")?;
        Ok(groups.into_iter().flat_map(|group| group.instances.unwrap_or_default()).collect())
    }

    /// By its ID alone, so that an instance whose tags were edited does not seem gone.
    pub(crate) async fn runs(&self, instance: &ProviderId) -> Result<bool, Fault> {
        let its_id = Filter::builder().name("instance-id").values(instance_id(instance)).build();
        let live = Filter::builder().name("instance-state-name").values("pending").values("running").build();
        let request = self.ec2.describe_instances().filters(its_id).filters(live);
        Ok(!request.send().await.called("ec2:DescribeInstances")?.reservations().is_empty())
    }

    pub(crate) async fn instances_of(&self, token: &LaunchToken) -> Result<Vec<Instance>, Fault> {
        Ok(self.own_instances(Some(token.as_str())).await?.iter().filter_map(instance).collect())
    }

    pub(crate) async fn end_instances(&self, claim: &NodeClaim, spared: &[ProviderId]) -> Result<(), Fault> {
        if let Some(instance) = &claim.status.instance {
            return self.end(instance).await;
        }
        let attempt = self.fleets.attempt(claim);
        let attempt = attempt.lock().await;
        let started = match attempt.answer.as_ref().filter(|_| !attempt.is_in_doubt) {
            Some(answer) => answer.instances.clone(),
            None => {
                // An instance that is missing from the list any sooner may yet appear.
                tokio::time::sleep(self.options.settle_time.saturating_sub(attempt.active_at.elapsed())).await;
                self.instances_of(&claim.request.token).await?
            }
        };
        drop(attempt);
        let unheld = started.iter().filter(|instance| !spared.contains(&instance.provider_id));
        join_all(unheld.map(|instance| self.end(instance))).await.into_iter().collect()
    }

    /// Returns once the instance is gone.
    async fn end(&self, Instance { provider_id, launched_at, .. }: &Instance) -> Result<(), Fault> {
        for _ in 0..MOST_POLLS {
            let is_settled = Timestamp::now().duration_since(*launched_at).unsigned_abs() > self.options.settle_time;
            match self.terminations.ask(provider_id).await {
                Ok(Fate::Ended) => return Ok(()),
                Ok(Fate::Unknown) if is_settled => return Ok(()),
                Ok(Fate::Unknown) => tokio::time::sleep(POLL).await,
                Ok(Fate::Ending) => return self.await_end(instance_id(provider_id)).await,
                // A policy that goes by tags cannot allow anything on an instance that EC2 has forgotten.
                Err(fault) if fault.is_denial() && is_settled => {
                    let own = self.own_instances(None).await?;
                    let is_there = own.iter().any(|it| it.instance_id() == Some(instance_id(provider_id)));
                    return if is_there { Err(fault) } else { Ok(()) };
                }
                Err(fault) => return Err(fault),
            }
        }
        Err(Fault::passing(format!("EC2 does not know instance {} yet", instance_id(provider_id))))
    }

    /// Asking again to terminate would use up the account's allowance for that.
    async fn await_end(&self, id: &str) -> Result<(), Fault> {
        for _ in 0..MOST_POLLS {
            tokio::time::sleep(POLL).await;
            let mut ending = self.terminations.ending.lock().await;
            if ending.as_ref().is_none_or(|(at, _)| at.elapsed() > POLL / 3) {
                let listed = self.instances_in(&["shutting-down"], None).await?;
                *ending = Some((Instant::now(), listed.into_iter().filter_map(|it| it.instance_id).collect()));
            }
            if ending.as_ref().is_some_and(|(_, ids)| !ids.contains(id)) {
                return Ok(());
            }
        }
        Err(Fault::passing(format!("instance {id} is still shutting down")))
    }

    pub(crate) async fn end_leaked(&self, leaked: &[ProviderId]) -> Result<(), Fault> {
        join_all(leaked.iter().map(|id| self.terminations.ask(id)))
            .await
            .into_iter()
            .try_for_each(|fate| fate.map(drop))
    }
}
