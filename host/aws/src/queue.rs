//! Interruptions, which EventBridge puts in an SQS queue.

use serde_json::Value;
use tenon_cloud::{CloudNotice, NoticeKind};

use crate::client::Aws;
use crate::fault::{Called, Fault};

const STATE_CHANGE: &str = "EC2 Instance State-change Notification";
const REBALANCE: &str = "EC2 Instance Rebalance Recommendation";

impl Aws {
    pub(crate) async fn queue_url(&self, name: &str) -> Result<&String, Fault> {
        let look_up = async || {
            let reply = self.sqs.get_queue_url().queue_name(name).send().await.called("sqs:GetQueueUrl")?;
            Ok(reply.queue_url.unwrap_or_default())
        };
        self.queue_url.get_or_try_init(look_up).await
    }

    pub(crate) async fn receive(&self) -> Result<Vec<CloudNotice>, Fault> {
        let Some(name) = &self.options.queue else { return std::future::pending().await };
        let request = self.sqs.receive_message().queue_url(self.queue_url(name).await?).max_number_of_messages(10);
        let reply = request.wait_time_seconds(20).visibility_timeout(20).send().await.called("sqs:ReceiveMessage")?;
        let notice = |message: aws_sdk_sqs::types::Message| {
            let event = message.body().unwrap_or_default().parse().unwrap_or_else(|error| {
                tracing::warn!(%error, "a message in the interruption queue is no event, and is dropped");
                Value::Null
            });
            Some(CloudNotice {
                instances: instances_concerned(&event),
                kind: kind_of(&event),
                receipt: message.receipt_handle?,
            })
        };
        Ok(reply.messages.into_iter().flatten().filter_map(notice).collect())
    }

    pub(crate) async fn delete_message(&self, notice: &CloudNotice) -> Result<(), Fault> {
        let request =
            self.sqs.delete_message().set_queue_url(self.queue_url.get().cloned()).receipt_handle(&notice.receipt);
        request.send().await.called("sqs:DeleteMessage").map(drop)
    }
}

/// Maintenance whose start cannot be read is taken to start now.
fn kind_of(event: &Value) -> NoticeKind {
    let detail = &event["detail"];
    match event["detail-type"].as_str() {
        Some(STATE_CHANGE) => return NoticeKind::Ended,
        Some(REBALANCE) => return NoticeKind::Rebalance,
        _ if event["source"] != "aws.health" => return NoticeKind::Interruption,
        _ => {}
    }
    let maintenance =
        |start| NoticeKind::Maintenance { event: detail["eventArn"].as_str().unwrap_or_default().into(), start };
    if detail["statusCode"] == "closed" {
        return maintenance(None);
    }
    // AWS Health writes "Fri, 27 Jan 2023 06:02:51 GMT".
    let start = detail["startTime"].as_str().and_then(|text| jiff::fmt::rfc2822::parse(text).ok());
    start.map_or(NoticeKind::Interruption, |start| maintenance(Some(start.timestamp())))
}

fn instances_concerned(event: &Value) -> Vec<String> {
    let detail = &event["detail"];
    let ids = match (event["source"].as_str(), event["detail-type"].as_str()) {
        (
            Some("aws.ec2"),
            Some(
                "EC2 Spot Instance Interruption Warning"
                | "EC2 Capacity Reservation Instance Interruption Warning"
                | REBALANCE,
            ),
        ) => vec![&detail["instance-id"]],
        (Some("aws.ec2"), Some(STATE_CHANGE))
            if ["stopping", "stopped", "shutting-down", "terminated"].iter().any(|state| detail["state"] == *state) =>
        {
            vec![&detail["instance-id"]]
        }
        (Some("aws.health"), _) if detail["service"] == "EC2" && detail["eventTypeCategory"] == "scheduledChange" => {
            detail["affectedEntities"].as_array().into_iter().flatten().map(|it| &it["entityValue"]).collect()
        }
        _ => Vec::new(),
    };
    ids.into_iter().filter_map(Value::as_str).map(String::from).collect()
}
