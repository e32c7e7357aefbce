//! Watches, as streams of JSON in which no deletion is lost.

use std::collections::HashSet;

use futures::stream::{self, BoxStream, StreamExt};
use kube::api::DynamicObject;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use serde_json::Value;
use tenon_model::Text;
use tokio::sync::mpsc;

use crate::kind::Kind;

/// Beyond this many unread objects, the watches wait for the controller.
const BACKLOG: usize = 64;
/// A page of a listing is held whole, as JSON, so its size sets the peak of memory.
const PAGE: u32 = 100;

pub(crate) enum Watched {
    Applied(Text, Value),
    Deleted(Text),
    /// Once: everything that existed at the start has been reported.
    Synced,
}

pub(crate) fn all(client: &Client, kind: Kind) -> BoxStream<'static, (Kind, Watched)> {
    watch(kind.api(client, None), kind, watcher::Config::default()).map(move |watched| (kind, watched)).boxed()
}

pub(crate) fn one(client: &Client, kind: Kind, namespace: &str, name: &str) -> BoxStream<'static, Watched> {
    named(kind.api(client, Some(namespace)), kind, name)
}

pub(crate) fn named(api: Api<DynamicObject>, kind: Kind, name: &str) -> BoxStream<'static, Watched> {
    watch(api, kind, watcher::Config::default().fields(&format!("metadata.name={name}")))
}

fn watch(api: Api<DynamicObject>, kind: Kind, config: watcher::Config) -> BoxStream<'static, Watched> {
    let mut objects = KnownObjects { kind, known: HashSet::new(), unconfirmed: HashSet::new(), is_synced: false };
    watcher::watcher(api, config.page_size(PAGE))
        .default_backoff()
        .flat_map(move |event| stream::iter(objects.take(event)))
        .boxed()
}

/// Remembers what exists, because a watch that has to list again says nothing of what went meanwhile.
struct KnownObjects {
    kind: Kind,
    known: HashSet<Text>,
    unconfirmed: HashSet<Text>,
    is_synced: bool,
}

impl KnownObjects {
    fn take(&mut self, event: watcher::Result<Event<DynamicObject>>) -> Vec<Watched> {
        match event {
            Ok(Event::Init) => {
                self.unconfirmed.extend(self.known.drain());
                Vec::new()
            }
            Ok(Event::Apply(object) | Event::InitApply(object)) => {
                let id = id(&object);
                self.unconfirmed.remove(&id);
                self.known.insert(id.clone());
                vec![Watched::Applied(id, json(self.kind, object))]
            }
            Ok(Event::Delete(object)) => self.known.take(&id(&object)).map(Watched::Deleted).into_iter().collect(),
            Ok(Event::InitDone) => {
                let is_first = !std::mem::replace(&mut self.is_synced, true);
                self.unconfirmed.drain().map(Watched::Deleted).chain(is_first.then_some(Watched::Synced)).collect()
            }
            Err(error) => {
                tracing::warn!(kind = self.kind.name, %error, "a watch failed, and will be retried");
                Vec::new()
            }
        }
    }
}

pub(crate) fn json(kind: Kind, mut object: DynamicObject) -> Value {
    object.metadata.managed_fields = None;
    let mut value = object.data;
    value["metadata"] = serde_json::json!(object.metadata);
    (value["apiVersion"], value["kind"]) = (kind.api_version.into(), kind.name.into());
    value
}

fn id(object: &DynamicObject) -> Text {
    let name = object.metadata.name.as_deref().unwrap_or_default();
    object.metadata.namespace.as_ref().map_or_else(|| name.into(), |namespace| format!("{namespace}/{name}").into())
}

/// Everything that the controller needs, with [`Kind::ADMISSION`] listed before the rest.
pub(crate) fn cluster(client: Client, karpenter: Vec<Kind>) -> mpsc::Receiver<(Kind, Watched)> {
    let (sender, receiver) = mpsc::channel(BACKLOG);
    tokio::spawn(async move {
        let mut watches = stream::select_all(Kind::ADMISSION.map(|kind| all(&client, kind)));
        let mut synced = 0;
        while let Some(item) = watches.next().await {
            if matches!(item.1, Watched::Synced) {
                synced += 1;
                if synced == Kind::ADMISSION.len() {
                    watches.extend(Kind::CLUSTER.iter().chain(&karpenter).map(|&kind| all(&client, kind)));
                }
            }
            if sender.send(item).await.is_err() {
                return;
            }
        }
    });
    receiver
}
