//! Has the cloud look up each node class, and stores the answer as its status. The controller reads it from there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, StreamExt};
use serde_json::{Value, json};
use tenon_cloud::{Class, Cloud};
use tenon_crd::{NodeClassStatus, StatusCondition};
use tenon_model::ClassRef;
use tokio::sync::watch as latest;
use tokio::task::AbortHandle;

use super::retry::{RETRY, complain};
use crate::home::Home;
use crate::kind::{self, Kind};
use crate::watch::{self, Watched};
use crate::write::{condition, set_status};

/// The classes that exist, once all have been seen.
pub(super) type Known = latest::Receiver<Option<BTreeSet<ClassRef>>>;

pub(super) async fn run<C: Cloud>(
    cloud: Arc<C>,
    refresh: Duration,
    home: Home,
    known: latest::Sender<Option<BTreeSet<ClassRef>>>,
) {
    let mut watches = stream::select_all(
        Kind::CLASSES.map(|(kind, launcher)| watch::all(&home.client, kind).map(move |it| (it, launcher))),
    );
    let mut tasks = BTreeMap::<ClassRef, (latest::Sender<Value>, AbortHandle)>::new();
    let mut unsynced = Kind::CLASSES.len();
    loop {
        let ((kind, watched), launcher) = tokio::select! {
            Some(item) = watches.next() => item,
            () = cloud.doubts() => {
                tasks.values().for_each(|(object, _)| object.send_modify(|_| ()));
                continue;
            }
        };
        match watched {
            Watched::Synced => unsynced -= 1,
            Watched::Deleted(name) => {
                tasks.remove(&ClassRef { launcher, name }).into_iter().for_each(|(_, task)| task.abort())
            }
            Watched::Applied(name, object) => {
                let (sender, _) = tasks.entry(ClassRef { launcher, name }).or_insert_with(|| {
                    let (sender, objects) = latest::channel(object.clone());
                    let task = follow(cloud.clone(), refresh, home.clone(), kind, objects);
                    (sender, crate::health::spawn_finite("looks up a node class", task).abort_handle())
                });
                let edition = |it: &Value| [it["metadata"]["uid"].clone(), it["metadata"]["generation"].clone()];
                sender.send_if_modified(|known| edition(&std::mem::replace(known, object.clone())) != edition(&object));
            }
        }
        known.send_replace((unsynced == 0).then(|| tasks.keys().cloned().collect()));
    }
}

async fn follow(
    cloud: Arc<impl Cloud>,
    refresh: Duration,
    mut home: Home,
    kind: Kind,
    mut objects: latest::Receiver<Value>,
) {
    loop {
        home.term.current().await;
        let object = objects.borrow_and_update().clone();
        let status = match Class::read(&object) {
            Ok(class) => {
                current_status(&object).into_iter().for_each(|status| cloud.restore(&class, status));
                cloud.resolve(&class).await
            }
            Err(fault) => {
                let unreadable = condition(&Value::Null, "Ready", false, "Unreadable", &fault.to_string());
                Ok(NodeClassStatus { conditions: vec![unreadable], ..NodeClassStatus::default() })
            }
        };
        let is_ready = status.as_ref().is_ok_and(|status| status.ready().is_some_and(|ready| ready.status == "True"));
        let stored = match status {
            Ok(status) => store(&home, kind, &object, status).await.map_err(|error| kind::in_words(&error)),
            Err(why) => Err(why),
        };
        stored.as_ref().err().into_iter().for_each(|why| complain("Classes", why));
        let wait = if is_ready && stored.is_ok() { refresh } else { refresh.min(RETRY) };
        drop(tokio::time::timeout(wait, objects.changed()).await);
    }
}

/// The stored status, if it says that the class's present spec is ready.
fn current_status(object: &Value) -> Option<NodeClassStatus> {
    let status: NodeClassStatus = serde_json::from_value(object["status"].clone()).ok()?;
    let is_current = |it: &StatusCondition| it.observed_generation == object["metadata"]["generation"].as_i64();
    status.ready().is_some_and(|ready| ready.status == "True" && is_current(ready)).then_some(status)
}

async fn store(home: &Home, kind: Kind, object: &Value, mut status: NodeClassStatus) -> kube::Result<()> {
    let (metadata, known) = (&object["metadata"], &object["status"]);
    for it in &mut status.conditions {
        let kept = condition(known, &it.r#type, it.status == "True", &it.reason, &it.message);
        *it = StatusCondition { observed_generation: metadata["generation"].as_i64(), ..kept };
    }
    if json!(status) == *known || !home.term.is_current() {
        return Ok(());
    }
    set_status(&home.client, kind, metadata["name"].as_str().unwrap_or_default(), json!(status)).await
}
