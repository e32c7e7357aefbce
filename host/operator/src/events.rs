//! Kubernetes Events, sent in the background. Each also goes to the log.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use kube::Client;
use kube::api::PostParams;
use serde_json::json;
use tenon_control::{Event, EventRow, Subject};
use tenon_model::Text;
use tokio::sync::{mpsc, watch as latest};

use crate::kind::{self, Kind};
use crate::leader::Term;
use crate::metrics::METRICS;

const BACKLOG: usize = 2000;
const REPEAT_AFTER: Duration = Duration::from_secs(600);
const MOST_RECENT: usize = 200;
const LONGEST_MESSAGE: usize = 1000;

#[derive(Clone)]
pub(crate) struct Events(mpsc::Sender<Raised>, latest::Receiver<VecDeque<EventRow>>);

struct Raised {
    kind: Kind,
    id: Text,
    warning: bool,
    reason: &'static str,
    message: String,
}

impl Events {
    pub fn start(client: Client, term: Term) -> Self {
        let (sender, mut receiver) = mpsc::channel::<Raised>(BACKLOG);
        let (keep, recent) = latest::channel(VecDeque::new());
        crate::health::spawn("sends Events", async move {
            let mut last: HashMap<(&str, Text, &str), (Instant, String)> = HashMap::new();
            while let Some(event) = receiver.recv().await {
                if !term.is_current() {
                    continue;
                }
                if last.len() == last.capacity() {
                    last.retain(|_, (at, _)| at.elapsed() < REPEAT_AFTER);
                }
                let key = (event.kind.name, event.id.clone(), event.reason);
                if last.get(&key).is_some_and(|(at, message)| at.elapsed() < REPEAT_AFTER && *message == event.message)
                {
                    continue;
                }
                last.insert(key, (Instant::now(), event.message.clone()));
                event.log();
                // One for each pod that gets a node would crowd out all others.
                if event.reason != "Nominated" {
                    keep.send_modify(|recent| {
                        recent.truncate(MOST_RECENT - 1);
                        recent.push_front(event.row());
                    });
                }
                if let Err(error) = event.post(&client).await {
                    tracing::debug!(%error, "an Event was not stored");
                }
            }
        });
        Self(sender, recent)
    }

    /// The newest first.
    pub fn recent(&self) -> Vec<EventRow> {
        self.1.borrow().iter().cloned().collect()
    }

    pub fn raise(&self, Event { subject, warning, reason, message }: Event) {
        let (kind, id) = match subject {
            Subject::Pod(id) => (Kind::POD, id.to_text()),
            Subject::DaemonSet(id) => (Kind::DAEMON_SET, id),
            Subject::Node(name) => (Kind::NODE, name.to_text()),
            Subject::NodeClaim(name) => (Kind::NODE_CLAIM, name.to_text()),
            Subject::NodePool(name) => (Kind::NODE_POOL, name.to_text()),
            Subject::Policy(policy) => {
                let id = policy.rsplit(' ').next().unwrap_or_default();
                (if id.contains('/') { Kind::TEAM_POLICY } else { Kind::PLATFORM_POLICY }, id.into())
            }
        };
        self.send(kind, id, warning, reason, &message);
    }

    pub fn warn(&self, kind: Kind, id: &Text, reason: &'static str, message: &str) {
        self.send(kind, id.clone(), true, reason, message);
    }

    pub fn inform(&self, kind: Kind, id: &Text, reason: &'static str, message: &str) {
        self.send(kind, id.clone(), false, reason, message);
    }

    fn send(&self, kind: Kind, id: Text, warning: bool, reason: &'static str, message: &str) {
        let message = message.chars().take(LONGEST_MESSAGE).collect();
        if let Err(unsent) = self.0.try_send(Raised { kind, id, warning, reason, message }) {
            unsent.into_inner().log();
        }
    }
}

impl Raised {
    fn row(&self) -> EventRow {
        let Self { kind, id, warning, reason, message } = self;
        let (kind, reason) = (kind.name.into(), (*reason).into());
        EventRow { at: Timestamp::now(), kind, name: id.clone(), reason, message: message.clone(), warning: *warning }
    }

    fn log(&self) {
        METRICS.raised(self.reason);
        // As a field, users' text is quoted and cannot forge a line.
        let (kind, name, text) = (self.kind.name, &*self.id, &*self.message);
        if self.warning {
            tracing::warn!(kind, name, text, "{}", self.reason);
        } else {
            tracing::info!(kind, name, text, "{}", self.reason);
        }
    }

    async fn post(&self, client: &Client) -> kube::Result<()> {
        let (namespace, name) = kind::split(&self.id);
        // `kubectl describe` finds Events by UID. A pod that was just evicted may have none left.
        let found = self.kind.api(client, namespace).get_metadata_opt(name).await?;
        let now = format!("{:.0}", Timestamp::now());
        let prefix: String = name.chars().take(200).collect();
        let event = json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": { "name": format!("{}.{:x}", prefix.trim_end_matches(['.', '-']), fastrand::u64(..)) },
            "involvedObject": {
                "apiVersion": self.kind.api_version,
                "kind": self.kind.name,
                "namespace": namespace,
                "name": name,
                "uid": found.and_then(|object| object.metadata.uid),
            },
            "type": if self.warning { "Warning" } else { "Normal" },
            "reason": self.reason,
            "message": self.message,
            "source": { "component": "tenon" },
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        let events = Kind::EVENT.api(client, Some(namespace.unwrap_or("default")));
        events.create(&PostParams::default(), &kind::object(event)?).await.map(drop)
    }
}
