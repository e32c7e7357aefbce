//! The task that runs the simulated machines: it watches for them, keeps their time, and makes their writes.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::{self, FuturesUnordered, StreamExt};
use jiff::Timestamp;
use kube::Client;
use serde_json::Value;
use tenon_machine::Times;

use super::fleet::Fleet;
use super::writes::{Target, Write, renew_leases};
use crate::decisions::LiveDecisions;
use crate::kind::Kind;
use crate::watch::{self, Watched};

const RETRY_AFTER: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(10);
const CONCURRENT_WRITES: usize = 16;

pub(super) async fn run(client: Client, times: Times, decisions: LiveDecisions) {
    // Each group is read in the light of those before it.
    let storage = (!times.is_instant).then_some(Kind::VOLUME_ATTACHMENT);
    let groups = [
        vec![Kind::NODE_CLAIM, Kind::DAEMON_SET, Kind::DEVICE_CLASS],
        vec![Kind::NODE],
        [Kind::POD].into_iter().chain(storage).collect(),
    ];
    let (mut groups, mut unlisted) = (groups.into_iter(), 0);
    let mut watches = stream::SelectAll::new();
    let (mut fleet, mut writes) = (Fleet::new(times, decisions), Writes::default());
    let mut heartbeat = tokio::time::interval(HEARTBEAT);
    loop {
        if unlisted == 0
            && let Some(kinds) = groups.next()
        {
            unlisted = kinds.len();
            watches.extend(kinds.into_iter().map(|kind| watch::all(&client, kind)));
        }
        let wait = fleet.next_moment().map(|at| Timestamp::now().duration_until(at).try_into().unwrap_or_default());
        tokio::select! {
            Some((kind, watched)) = watches.next() => match watched {
                Watched::Applied(id, value) => fleet.observe(kind, id, value, Timestamp::now()),
                Watched::Deleted(id) => fleet.observe(kind, id, Value::Null, Timestamp::now()),
                Watched::Synced => {
                    unlisted -= 1;
                    if kind == Kind::NODE {
                        fleet.finish_listing_nodes();
                        // Or a run of restarts would leave the nodes silent.
                        heartbeat.reset_immediately();
                    }
                }
            },
            Some((target, undone)) = writes.under_way.next() => writes.finish(target, undone),
            _ = heartbeat.tick() => drop(tokio::spawn(renew_leases(client.clone(), fleet.heartbeats()))),
            () = tokio::time::sleep(HEARTBEAT.min(wait.unwrap_or(HEARTBEAT))) => {}
        }
        fleet.advance(Timestamp::now()).into_iter().for_each(|(target, write)| writes.push(target, write));
        writes.start(&client);
    }
}

#[derive(Default)]
struct Writes {
    /// An object has an entry while a write to it waits or is under way.
    queues: BTreeMap<Target, VecDeque<Write>>,
    /// The objects whose next write can start.
    turns: VecDeque<Target>,
    /// Each gives its write back if that is to be repeated.
    under_way: FuturesUnordered<BoxFuture<'static, (Target, Option<Write>)>>,
}

impl Writes {
    fn push(&mut self, target: Target, write: Write) {
        if !self.queues.contains_key(&target) {
            self.turns.push_back(target.clone());
        }
        self.queues.entry(target).or_default().push_back(write);
    }

    fn start(&mut self, client: &Client) {
        while self.under_way.len() < CONCURRENT_WRITES
            && let Some(target) = self.turns.pop_front()
        {
            let Some(write) = self.queues.get_mut(&target).and_then(VecDeque::pop_front) else {
                self.queues.remove(&target);
                continue;
            };
            let client = client.clone();
            self.under_way.push(Box::pin(async move {
                if write.attempt(&client, &target).await {
                    return (target, None);
                }
                tokio::time::sleep(RETRY_AFTER).await;
                (target, Some(write))
            }));
        }
    }

    fn finish(&mut self, target: Target, undone: Option<Write>) {
        if let Some(write) = undone {
            self.queues.entry(target.clone()).or_default().push_front(write);
        }
        self.turns.push_back(target);
    }
}
