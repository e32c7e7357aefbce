//! How the operator's tasks reach the engine, and what they share with it.

use std::sync::Arc;

use jiff::Timestamp;
use tenon_control::{Control, Key, Outcome};
use tenon_model::Catalog;
use tenon_policy::PolicySet;
use tokio::sync::{mpsc, oneshot, watch as latest};

pub(crate) type Visitor = Box<dyn FnOnce(&mut Control, Timestamp) + Send>;

pub(crate) enum Signal {
    Ended(Key, Outcome),
    Visit(Visitor),
    /// A policy has answered late, or may be asked again after a failure.
    Answered,
}

/// The way to the controller from other tasks.
#[derive(Clone)]
pub(crate) struct Controller(pub mpsc::UnboundedSender<Signal>);

impl Controller {
    /// `None` while the controller does not know the whole cluster.
    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Control, Timestamp) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.0.send(Signal::Visit(Box::new(|control, now| drop(reply.send(question(control, now)))))).ok()?;
        answer.await.ok()
    }
}

/// `None` until the cloud has answered.
pub(crate) type Catalogs = latest::Receiver<Option<Arc<Catalog>>>;

/// `None` until every policy resource has been seen.
pub(crate) type LivePolicies = latest::Receiver<Option<Arc<PolicySet>>>;
