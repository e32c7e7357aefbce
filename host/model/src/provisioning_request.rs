//! ProvisioningRequests, with which Kueue asks for a job's nodes before the job has pods.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::headroom::booked_pod;
use crate::{Gang, GangKind, GangName, HAS_SCHEDULING_GATES, Pod, Shape, Text, keys, put};

/// As many as one pod set may have.
const MOST_PODS: u32 = 16_384;

#[derive(Clone, Debug, PartialEq)]
pub struct ProvisioningRequest {
    /// Otherwise it only checks the capacity that exists.
    pub scales_up: bool,
    /// Each PodTemplate's name, with how many pods of it there will be.
    pub pod_sets: Vec<(Text, u32)>,
    pub topology_key: Option<Text>,
    /// When it fails, if it has not been provisioned.
    pub valid_until: Option<Timestamp>,
    /// Otherwise it fails as soon as there is no room for it.
    pub retries: bool,
    pub stage: RequestStage,
    /// What is wrong with its parameters.
    pub mistake: Option<&'static str>,
}

/// As its conditions say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestStage {
    Open,
    Provisioned(Timestamp),
    /// It has failed, or its booking has expired.
    Ended,
}

impl ProvisioningRequest {
    pub fn pod_count(&self) -> u32 {
        self.pod_sets.iter().map(|(_, count)| *count).fold(0, u32::saturating_add)
    }

    /// Once the job is admitted, whatever room can be kept for it is of use.
    pub(crate) fn gang(&self) -> Gang {
        let min_count = if self.stage == RequestStage::Open { self.pod_count() } else { 0 };
        Gang { min_count, topology_key: self.topology_key.clone(), may_launch: self.scales_up }
    }
}

/// All by `namespace/name`.
#[derive(Clone, Debug, Default)]
pub struct ProvisioningRequests {
    requests: BTreeMap<Text, ProvisioningRequest>,
    templates: BTreeMap<Text, Arc<Shape>>,
    /// For each request that has not ended, the pods that stand for its job's, or why there are none.
    stand_ins: BTreeMap<Text, Result<Arc<[Pod]>, Text>>,
}

impl ProvisioningRequests {
    pub fn all(&self) -> &BTreeMap<Text, ProvisioningRequest> {
        &self.requests
    }

    pub fn templates(&self) -> &BTreeMap<Text, Arc<Shape>> {
        &self.templates
    }

    /// Says whether that changed anything.
    pub fn put_request(&mut self, id: Text, request: Option<ProvisioningRequest>) -> bool {
        let has_changed = put(&mut self.requests, id.clone(), request);
        self.renew(&id);
        has_changed
    }

    /// Likewise.
    pub fn put_template(&mut self, id: Text, shape: Option<Arc<Shape>>) -> bool {
        let has_changed = put(&mut self.templates, id.clone(), shape);
        let (namespace, name) = split(&id);
        let uses_it = |user: &&Text| {
            split(user).0 == namespace && self.requests[*user].pod_sets.iter().any(|(template, _)| **template == *name)
        };
        let users: Vec<Text> = self.stand_ins.keys().filter(uses_it).cloned().collect();
        users.iter().for_each(|user| self.renew(user));
        has_changed
    }

    fn renew(&mut self, id: &Text) {
        let live = self.requests.get(id).filter(|it| it.stage != RequestStage::Ended);
        let stand_ins = live.map(|request| self.make_stand_ins(id, request));
        put(&mut self.stand_ins, id.clone(), stand_ins);
    }

    fn make_stand_ins(&self, id: &str, request: &ProvisioningRequest) -> Result<Arc<[Pod]>, Text> {
        let (namespace, name) = split(id);
        if let Some(mistake) = request.mistake {
            return Err(mistake.into());
        }
        if request.pod_count() > MOST_PODS {
            return Err(format!("it asks for more than {MOST_PODS} pods, which is Tenon's limit").into());
        }
        let mut pods = Vec::new();
        for (template, count) in &request.pod_sets {
            let found = self.templates.get(&*format!("{namespace}/{template}"));
            let mut shape = Shape::clone(found.ok_or_else(|| format!("its PodTemplate {template} does not exist"))?);
            let constraints = Arc::make_mut(&mut shape.constraints);
            constraints.gang = Some(GangName::new(GangKind::ProvisioningRequest, namespace, name));
            // Kueue removes its gates when it admits the job.
            constraints.unsupported.take_if(|why| *why == HAS_SCHEDULING_GATES);
            shape.owner = Some(format!("ProvisioningRequest/{name}").into());
            let (shape, first) = (Arc::new(shape), pods.len());
            pods.extend((0..*count as usize).map(|index| booked_pod(name, first + index, shape.clone())));
        }
        Ok(pods.into())
    }

    /// Why no room can be sought for the request.
    pub fn problem(&self, id: &str) -> Option<&Text> {
        self.stand_ins.get(id)?.as_ref().err()
    }

    pub fn all_stand_ins(&self) -> impl Iterator<Item = &Pod> {
        self.stand_ins.values().flatten().flat_map(|pods| pods.iter())
    }

    /// The stand-ins whose room is still to be kept. Each of `pods` that consumes a request takes the place of one.
    pub fn unconsumed<'a, 'p>(&'a self, pods: impl Iterator<Item = &'p Pod>) -> Vec<&'a Pod> {
        let lists = self.stand_ins.iter().filter_map(|(id, pods)| Some((&**id, pods.as_ref().ok()?.iter().collect())));
        let mut left: BTreeMap<&str, Vec<&Pod>> = lists.collect();
        if left.is_empty() {
            return Vec::new();
        }
        for pod in pods.filter(|pod| !pod.terminating) {
            let Some(list) = consumed_by(&pod.shape).and_then(|name| left.get_mut(&*name.id)) else { continue };
            let alike = list.iter().rposition(|it| it.shape.requests == pod.shape.requests);
            if let Some(position) = alike.or(list.len().checked_sub(1)) {
                list.remove(position);
            }
        }
        left.into_values().flatten().collect()
    }

    pub(crate) fn that_admitted_together(&self, shape: &Shape) -> Option<GangName> {
        let name = consumed_by(shape).filter(|_| !self.requests.is_empty())?;
        self.requests.get(&name.id).is_some_and(|it| it.scales_up && it.pod_count() > 1).then_some(name)
    }
}

/// The ProvisioningRequest that booked the pod's room.
pub fn consumed_by(shape: &Shape) -> Option<GangName> {
    let name = shape.annotations.get(keys::CONSUMED_REQUEST)?;
    Some(GangName::new(GangKind::ProvisioningRequest, &shape.namespace, name))
}

fn split(id: &str) -> (&str, &str) {
    id.split_once('/').unwrap_or_default()
}
