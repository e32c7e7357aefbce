//! Gathers terminations into few calls.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use aws_sdk_ec2::types::{self as ec2, InstanceStateName};
use tenon_model::ProviderId;
use tokio::sync::{mpsc, oneshot};

use crate::fault::{Called, Fault};
use crate::ids::instance_id;

/// How long a termination waits for others to share its call, and how many may.
pub(crate) const GATHER: Duration = Duration::from_millis(100);

pub(crate) const MOST_IDS: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    Ending,
    Ended,
    Unknown,
}

pub(crate) type Request = (String, oneshot::Sender<Result<Fate, Fault>>);

/// Gathers terminations into batches.
pub(crate) struct Terminations {
    pub requests: mpsc::UnboundedSender<Request>,
    /// The instances that were shutting down at the last look, which all who wait share.
    pub ending: tokio::sync::Mutex<Option<(Instant, BTreeSet<String>)>>,
}

impl Terminations {
    pub fn start(client: aws_sdk_ec2::Client) -> Self {
        let (sender, mut requests) = mpsc::unbounded_channel::<Request>();
        tokio::spawn(async move {
            while let Some(first) = requests.recv().await {
                tokio::time::sleep(GATHER).await;
                let more = std::iter::from_fn(|| requests.try_recv().ok());
                let batch: Vec<Request> = [first].into_iter().chain(more).take(MOST_IDS).collect();
                let together = terminate(&client, batch.iter().map(|(id, _)| id.clone()).collect()).await;
                let is_lone = batch.len() == 1;
                for (id, reply) in batch {
                    // One unknown or protected instance fails its whole batch.
                    let fates = match &together {
                        Err(fault) if !fault.may_pass && !is_lone => &terminate(&client, vec![id.clone()]).await,
                        fates => fates,
                    };
                    drop(reply.send(match fates {
                        Ok(fates) => Ok(fates.get(&id).copied().unwrap_or(Fate::Ending)),
                        Err(fault) if fault.code == "InvalidInstanceID.NotFound" => Ok(Fate::Unknown),
                        Err(fault) => Err(fault.clone()),
                    }));
                }
            }
        });
        Self { requests: sender, ending: Default::default() }
    }

    pub async fn ask(&self, provider_id: &ProviderId) -> Result<Fate, Fault> {
        let (reply, fate) = oneshot::channel();
        drop(self.requests.send((instance_id(provider_id).into(), reply)));
        fate.await.map_err(|_| Fault::passing("the operator is stopping"))?
    }
}

pub(crate) async fn terminate(
    client: &aws_sdk_ec2::Client,
    mut ids: Vec<String>,
) -> Result<BTreeMap<String, Fate>, Fault> {
    ids.sort();
    ids.dedup();
    let reply =
        client.terminate_instances().set_instance_ids(Some(ids)).send().await.called("ec2:TerminateInstances")?;
    let fate = |change: &ec2::InstanceStateChange| {
        let states = [change.previous_state(), change.current_state()];
        let is_ended = states.iter().flatten().any(|state| state.name() == Some(&InstanceStateName::Terminated));
        Some((change.instance_id()?.to_owned(), if is_ended { Fate::Ended } else { Fate::Ending }))
    };
    Ok(reply.terminating_instances().iter().filter_map(fate).collect())
}
