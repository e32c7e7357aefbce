//! Watches, as streams of JSON in which no deletion is lost.

use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use kube::api::DynamicObject;
use kube::runtime::watcher::{self, DefaultBackoff, Event};
use kube::{Api, Client};
use serde_json::Value;
use tenon_model::Text;
use tokio::sync::mpsc;

use crate::health::{self, HEALTH};
use crate::kind::{self, Kind};
use crate::known_objects::KnownObjects;
use crate::metrics::METRICS;

/// Beyond this many unread objects, the watches wait for the controller.
const BACKLOG: usize = 64;
/// A page of a listing is held whole, as JSON, so its size sets the peak of memory. The next size is taken only when a
/// listing took so long that the API server would not continue it.
const PAGES: [u32; 3] = [100, 800, 6400];
/// The API server's own limit on a request. A page that takes longer is on a dead connection.
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);
/// A watch that is resumed says nothing of its success, but a failure shows sooner than this.
const RESUMES_WITHIN: Duration = Duration::from_secs(3);

pub(crate) enum Watched {
    Applied(Text, Value),
    Deleted(Text),
    /// Once: everything that existed at the start has been reported.
    Synced,
}

pub(crate) fn all(client: &Client, kind: Kind) -> BoxStream<'static, (Kind, Watched)> {
    Watch::new(kind.api(client, None), kind, watcher::Config::default()).stream()
}

/// The same, for a kind that decisions depend on. While the watch is behind, the operator is not synced.
pub(crate) fn vital(client: &Client, kind: Kind) -> BoxStream<'static, (Kind, Watched)> {
    let watch = Watch { is_vital: true, ..Watch::new(kind.api(client, None), kind, watcher::Config::default()) };
    watch.note_behind("the first listing has not ended");
    watch.stream()
}

pub(crate) fn one(client: &Client, kind: Kind, namespace: &str, name: &str) -> BoxStream<'static, Watched> {
    named(kind.api(client, Some(namespace)), kind, name)
}

pub(crate) fn named(api: Api<DynamicObject>, kind: Kind, name: &str) -> BoxStream<'static, Watched> {
    let config = watcher::Config::default().fields(&format!("metadata.name={name}"));
    Watch::new(api, kind, config).stream().map(|(_, watched)| watched).boxed()
}

/// kube's watcher, with a limit on the time of each page, and with larger pages where small ones do not get to the end.
struct Watch {
    api: Api<DynamicObject>,
    kind: Kind,
    config: watcher::Config,
    events: Option<BoxStream<'static, watcher::Result<Event<DynamicObject>>>>,
    backoff: DefaultBackoff,
    phase: Phase,
    /// An index into [`PAGES`].
    page: usize,
    /// How far a listing with this page size has come before. Only going further is progress.
    most_listed: usize,
    objects: KnownObjects,
    is_synced: bool,
    is_vital: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Listing,
    Watching,
    /// After a failure.
    Resuming,
}

impl Watch {
    fn new(api: Api<DynamicObject>, kind: Kind, config: watcher::Config) -> Self {
        Self {
            api,
            kind,
            config,
            events: None,
            backoff: DefaultBackoff::default(),
            phase: Phase::Listing,
            page: 0,
            most_listed: 0,
            objects: KnownObjects::default(),
            is_synced: false,
            is_vital: false,
        }
    }

    fn stream(self) -> BoxStream<'static, (Kind, Watched)> {
        let kind = self.kind;
        let batches = stream::unfold(self, async |mut watch| Some((stream::iter(watch.next().await), watch)));
        batches.flatten().map(move |watched| (kind, watched)).boxed()
    }

    async fn next(&mut self) -> Vec<Watched> {
        // A second try must fit into the time for which the operator may stall.
        let page_timeout = HEALTH.timeout().map_or(PAGE_TIMEOUT, |stall| PAGE_TIMEOUT.min(stall / 3));
        let patience = match self.phase {
            Phase::Listing => page_timeout,
            Phase::Watching => Duration::MAX,
            Phase::Resuming => RESUMES_WITHIN,
        };
        let start = || watcher::watcher(self.api.clone(), self.config.clone().page_size(PAGES[self.page])).boxed();
        match tokio::time::timeout(patience, self.events.get_or_insert_with(start).next()).await {
            Ok(Some(Ok(event))) => return self.take(event),
            Ok(Some(Err(error))) => return self.recover(&error).await,
            Err(_) if self.phase == Phase::Resuming => self.note_current(),
            Ok(None) | Err(_) => {
                self.list_again();
                self.fail(&format!("a page of its listing did not come within {page_timeout:.0?}")).await;
            }
        }
        Vec::new()
    }

    fn take(&mut self, event: Event<DynamicObject>) -> Vec<Watched> {
        match event {
            Event::Init => {
                self.phase = Phase::Listing;
                self.objects.begin_listing();
                Vec::new()
            }
            Event::InitApply(object) => {
                let applied = self.apply(object);
                if self.is_vital && self.objects.listed() > self.most_listed {
                    self.most_listed = self.objects.listed();
                    HEALTH.note_progress(self.wait());
                }
                applied
            }
            Event::InitDone => self.end_listing(),
            Event::Apply(object) => {
                self.note_current();
                self.apply(object)
            }
            Event::Delete(object) => {
                self.note_current();
                let id = id(&object);
                Vec::from_iter(self.objects.forget(&id).then_some(Watched::Deleted(id)))
            }
        }
    }

    fn apply(&mut self, object: DynamicObject) -> Vec<Watched> {
        let id = id(&object);
        let is_news = self.objects.note(&id, object.metadata.resource_version.as_deref().unwrap_or_default());
        Vec::from_iter(is_news.then(|| Watched::Applied(id, json(self.kind, object))))
    }

    /// The wait ends only once the watch that follows has not been refused, unless it is the first.
    fn end_listing(&mut self) -> Vec<Watched> {
        let is_first = !std::mem::replace(&mut self.is_synced, true);
        (self.most_listed, self.phase) = (0, Phase::Resuming);
        if is_first {
            self.note_current();
        }
        // An add-on's resources may stop being served once it is removed, and Tenon goes on without them.
        self.is_vital &= !self.kind.may_come_and_go();
        self.objects.end_listing().map(Watched::Deleted).chain(is_first.then_some(Watched::Synced)).collect()
    }

    async fn recover(&mut self, error: &watcher::Error) -> Vec<Watched> {
        use watcher::Error::{InitialListFailed, WatchStartFailed};
        match error {
            InitialListFailed(cause) if kind::code(cause) == Some(410) && self.page + 1 < PAGES.len() => {
                (self.page, self.most_listed) = (self.page + 1, 0);
                self.list_again();
            }
            InitialListFailed(cause) | WatchStartFailed(cause)
                if kind::code(cause) == Some(404) && self.kind.may_come_and_go() =>
            {
                self.objects.begin_listing();
                let gone = self.end_listing();
                self.list_again();
                if gone.is_empty() {
                    tokio::time::sleep(PAGE_TIMEOUT).await;
                }
                return gone;
            }
            _ if self.phase == Phase::Watching => self.phase = Phase::Resuming,
            _ => {}
        }
        let why = match error {
            InitialListFailed(cause) | WatchStartFailed(cause) => kind::in_words(cause),
            _ => error.to_string(),
        };
        self.fail(&why).await;
        Vec::new()
    }

    fn list_again(&mut self) {
        (self.events, self.phase) = (None, Phase::Listing);
    }

    async fn fail(&mut self, why: &str) {
        self.note_behind(why);
        METRICS.watch_failed(self.kind.name);
        tracing::warn!(kind = self.kind.name, error = why, "a watch failed, and will be retried");
        tokio::time::sleep(self.backoff.next().unwrap_or(PAGE_TIMEOUT)).await;
    }

    fn wait(&self) -> health::WaitName {
        (self.kind.api_version, self.kind.name)
    }

    fn note_behind(&self, why: &str) {
        if self.is_vital {
            HEALTH.note_wait(self.wait(), format!("the watch of each {} is behind: {why}", self.kind.name));
        }
    }

    fn note_current(&mut self) {
        if std::mem::replace(&mut self.phase, Phase::Watching) != Phase::Watching && self.is_vital {
            HEALTH.end_wait(self.wait());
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
pub(crate) fn cluster(client: Client, optional: Vec<Kind>) -> mpsc::Receiver<(Kind, Watched)> {
    let (sender, receiver) = mpsc::channel(BACKLOG);
    let mut watches = stream::select_all(Kind::ADMISSION.map(|kind| vital(&client, kind)));
    health::spawn("watches the cluster", async move {
        let mut synced = 0;
        while let Some(item) = watches.next().await {
            if matches!(item.1, Watched::Synced) {
                synced += 1;
                if synced == Kind::ADMISSION.len() {
                    watches.extend(Kind::CLUSTER.iter().chain(&optional).map(|&kind| vital(&client, kind)));
                }
            }
            if sender.send(item).await.is_err() {
                return;
            }
        }
    });
    receiver
}
