//! EC2's status checks, and its reasons for the instances that have ended.

use aws_sdk_ec2::types::{InstanceStatus, InstanceStatusEvent, InstanceStatusSummary};
use tenon_cloud::{InstanceStatuses, NoticeKind};
use tenon_model::Impairment;

use crate::client::Aws;
use crate::common::timestamp;
use crate::fault::{Called, Fault, optional};
use crate::tags;

impl Aws {
    pub(crate) async fn instance_statuses(&self) -> Result<InstanceStatuses, Fault> {
        Ok(optional(self.read_statuses().await, "a dead host is noticed only by its Node")?.unwrap_or_default())
    }

    async fn read_statuses(&self) -> Result<InstanceStatuses, Fault> {
        let mut statuses = InstanceStatuses::default();
        for it in self.statuses_where("system-status.status", "impaired").await? {
            statuses.impaired.extend(impairment(&it, "system status", it.system_status()));
        }
        for it in self.statuses_where("instance-status.status", "impaired").await? {
            statuses.impaired.extend(impairment(&it, "instance status", it.instance_status()));
        }
        // The queue announces the same events.
        if self.options.queue.is_none() {
            for it in self.statuses_where("event.code", "*").await? {
                statuses.events.extend(
                    it.events().iter().filter_map(|event| Some((it.instance_id.clone()?, maintenance(event)?))),
                );
            }
        }
        Ok(statuses)
    }

    /// Filters with different names must all match, so each needs a call of its own.
    async fn statuses_where(&self, name: &str, value: &str) -> Result<Vec<InstanceStatus>, Fault> {
        let pages = self.ec2.describe_instance_status().filters(tags::filter(name, value)).into_paginator();
        pages.page_size(1000).items().send().try_collect().await.called("ec2:DescribeInstanceStatus")
    }

    /// EC2 lists an instance for about an hour after its end.
    pub(crate) async fn failures(&self) -> Result<Vec<(String, String)>, Fault> {
        let ended = self.instances_in(&["shutting-down", "terminated", "stopping", "stopped"], None).await?;
        let failure = |it: &aws_sdk_ec2::types::Instance| {
            let (code, message) = it.state_reason().and_then(|reason| reason.code().zip(reason.message()))?;
            let is_no_fault = code.starts_with("Client.UserInitiated") || code.starts_with("Server.Spot");
            let id = it.instance_id().filter(|_| !is_no_fault)?;
            Some((id.into(), format!("{message}{}", advice(code))))
        };
        Ok(ended.iter().filter_map(failure).collect())
    }
}

fn advice(code: &str) -> &'static str {
    match code {
        "Client.InternalError" | "Client.InvalidKMSKey.InvalidState" => {
            "; check that the operator's role may use the KMS key of the class's volumes"
        }
        "Client.VolumeLimitExceeded" => "; raise the account's EBS quota in Service Quotas",
        _ => "",
    }
}

fn impairment(it: &InstanceStatus, check: &'static str, summary: Option<&InstanceStatusSummary>) -> Option<Impairment> {
    let since = summary?.details().iter().filter_map(|it| timestamp(it.impaired_since()?)).min();
    Some(Impairment { instance: it.instance_id()?.into(), check, since })
}

/// An event stays listed for a week after it is over.
fn maintenance(event: &InstanceStatusEvent) -> Option<NoticeKind> {
    let is_over = event.description().is_some_and(|it| it.starts_with("[Completed]") || it.starts_with("[Canceled]"));
    let start = timestamp(event.not_before()?).filter(|_| !is_over);
    Some(NoticeKind::Maintenance { event: event.instance_event_id()?.into(), start })
}
