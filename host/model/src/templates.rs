//! What a workload's next pod will request. That is more than a running one does if it was shrunk in place.

use std::collections::BTreeMap;

use crate::{Resources, Shape, Text, keys};

/// The requests of each workload's pod template, by [`Templates::id`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Templates(pub BTreeMap<Text, Resources>);

impl Templates {
    /// `owner` is the workload as `KIND/NAME`.
    pub fn id(namespace: &str, owner: &str) -> Text {
        [namespace, "/", owner].concat().into()
    }

    /// What the pod's successor will request, if that is more than the pod does. A template lacks the sidecars that are
    /// injected, so each resource is the greater of the two.
    pub fn of_successor(&self, shape: &Shape) -> Option<Resources> {
        let template = self.find(shape).filter(|template| template.exceeds(&shape.requests))?;
        let mut requests = shape.requests.clone();
        requests.raise_to(template);
        Some(requests)
    }

    /// During a rollout, a pod is replaced from its own ReplicaSet's template.
    fn find(&self, shape: &Shape) -> Option<&Resources> {
        let owner = shape.owner.as_deref().filter(|_| !self.0.is_empty())?;
        let (kind, name) = owner.split_once('/')?;
        let of_replica_set = || {
            let (_, label) = keys::REPLICA_SET_OWNERS.into_iter().find(|(owner, _)| *owner == kind)?;
            self.get(&[&shape.namespace, "/ReplicaSet/", name, "-", shape.labels.get(label)?])
        };
        of_replica_set().or_else(|| self.get(&[&shape.namespace, "/", owner]))
    }

    fn get(&self, parts_of_id: &[&str]) -> Option<&Resources> {
        self.0.get(&*parts_of_id.concat())
    }
}
