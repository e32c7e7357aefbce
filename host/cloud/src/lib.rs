//! What the operator needs of a cloud: a `Launcher` starts and ends instances, and a `Cloud` does all the rest.

mod calls;

use std::collections::BTreeSet;
use std::future::Future;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use tenon_crd::{EC2NodeClassSpec, FargateNodeClassSpec, NodeClassStatus, Object, OutpostNodeClassSpec, Reader};
use tenon_k8s::{FieldError, typed};
use tenon_model::{Catalog, ClassRef, Impairment, LaunchToken, Launched, LauncherKind, NodeClaim, ProviderId, Text};

pub use self::calls::{CallCounts, count_call, take_call_counts};

pub trait Launcher: Send + Sync + 'static {
    /// Starts the instances of the claim's token, or returns those that the token already started.
    /// An error leaves the outcome open, and the same request is repeated.
    fn launch(&self, claim: &NodeClaim) -> impl Future<Output = Result<Launched, String>> + Send;

    /// Ends the claim's instance. If that is unknown, it ends all that the token started, but for the
    /// provider IDs in `spared`. It succeeds once nothing is left.
    fn terminate(&self, claim: &NodeClaim, spared: &[ProviderId]) -> impl Future<Output = Result<(), String>> + Send;

    /// False for an instance that is stopping, stopped or ended.
    fn is_running(&self, instance: &ProviderId) -> impl Future<Output = Result<bool, String>> + Send;
}

/// An error is one that may pass, and the call is repeated.
pub trait Cloud: Launcher {
    fn catalog(&self) -> impl Future<Output = Result<LiveCatalog, String>> + Send;

    /// Launches go by this catalog from now on.
    fn adopt(&self, catalog: Arc<Catalog>);

    /// Looks up what a class names, and makes what it needs. Launches go by the last answer.
    fn resolve(&self, class: &Class) -> impl Future<Output = Result<NodeClassStatus, String>> + Send;

    /// Launches go by a status that an earlier run stored, until the class has been resolved.
    fn restore(&self, class: &Class, status: NodeClassStatus);

    /// Returns when a launch has shown that some class's status is out of date.
    fn doubts(&self) -> impl Future<Output = ()> + Send;

    /// The instances that Tenon launched for this cluster, and that have not ended.
    fn instances(&self) -> impl Future<Output = Result<Vec<Listed>, String>> + Send;

    /// The IDs of those that have lately ended by a fault, each with the reason.
    fn failed_instances(&self) -> impl Future<Output = Result<Vec<(String, String)>, String>> + Send;

    fn statuses(&self) -> impl Future<Output = Result<InstanceStatuses, String>> + Send;

    /// A user and a password with which the operator's own role may pull from a registry.
    fn registry_login(&self, host: &str) -> impl Future<Output = Result<(String, String), String>> + Send;

    /// Ends the leaked instances, and removes whatever else is Tenon's and unused.
    fn collect(&self, leaked: &[ProviderId], kept: &Kept) -> impl Future<Output = Result<(), String>> + Send;

    /// Waits for the next notices. With no queue, it never returns.
    fn notices(&self) -> impl Future<Output = Result<Vec<CloudNotice>, String>> + Send;

    fn dismiss(&self, notice: &CloudNotice) -> impl Future<Output = Result<(), String>> + Send;
}

pub struct LiveCatalog {
    pub catalog: Catalog,
    /// For each kind of price that could not be had: why, and what stands in.
    pub fallbacks: Vec<String>,
}

pub struct Listed {
    pub provider_id: ProviderId,
    pub token: LaunchToken,
    pub launched_at: Timestamp,
}

/// Of any of the account's instances.
#[derive(Default)]
pub struct InstanceStatuses {
    pub impaired: Vec<Impairment>,
    /// Maintenance that no notice announces, by instance ID.
    pub events: Vec<(String, NoticeKind)>,
}

/// What collection must leave.
pub struct Kept {
    pub classes: BTreeSet<ClassRef>,
    pub profiles: BTreeSet<Text>,
}

pub struct CloudNotice {
    /// The IDs of the instances concerned.
    pub instances: Vec<String>,
    pub kind: NoticeKind,
    pub receipt: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NoticeKind {
    /// The cloud takes them back now.
    Interruption,
    /// They are stopping, or have ended.
    Ended,
    /// They are likelier to be taken back.
    Rebalance,
    /// `start` is `None` if the event is called off. A later notice of the same event replaces this one.
    Maintenance { event: String, start: Option<Timestamp> },
}

/// One line of `tenon doctor`.
pub enum Finding {
    Fine(String),
    /// Launches go on.
    Warning(String),
    Error(String),
}

#[derive(Clone)]
pub struct Class {
    pub name: ClassRef,
    pub spec: ClassSpec,
}

#[derive(Clone)]
pub enum ClassSpec {
    Region(Box<EC2NodeClassSpec>),
    /// Also as the fields that it shares with a regional class.
    Outpost(Box<OutpostNodeClassSpec>, Box<EC2NodeClassSpec>),
    Fargate(FargateNodeClassSpec),
}

impl Class {
    pub fn read(object: &Value) -> Result<Self, FieldError> {
        let mut object = object.clone();
        tenon_k8s::drop_nulls(&mut object);
        let Some(Object::Plain(tenon_model::Change::Class(name, _))) = Reader::default().read(&object)? else {
            return Err(FieldError::new("kind", "this is no node class"));
        };
        let spec = &mut object["spec"];
        let spec = match name.launcher {
            LauncherKind::Ec2 => ClassSpec::Region(typed(spec)?),
            LauncherKind::Fargate => ClassSpec::Fargate(typed(spec)?),
            LauncherKind::Outpost => {
                let whole = typed(spec)?;
                let own = ["outpostARN", "zone", "slots", "pricePerHour"];
                spec.as_object_mut().into_iter().for_each(|it| it.retain(|field, _| !own.contains(&field.as_str())));
                ClassSpec::Outpost(whole, typed(spec)?)
            }
        };
        Ok(Self { name, spec })
    }
}
