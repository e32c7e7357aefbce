//! A set of manifests, and the cluster that they describe.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use ahash::RandomState;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use tenon_crd::{Object, Reader};
use tenon_k8s::{Draft, FieldError, PodState, missing_pods};
use tenon_migrate::RemarkKind;
use tenon_model::{
    Catalog, Change, ClusterResources, History, ManagedNode, Node, NodeClaim, NodeClaimName, NodeName, Pod, PodId,
    PolicyId, PolicySpec, Pool, Shape, Text, keys,
};
use tenon_scenario::{Scenario, Workloads};

use crate::assume;
use crate::cluster::Cluster;
use crate::error::InputError;
use crate::files::traps::{
    PodTraps, check_instance_types, foreign_nodes, foreign_zones, skipped_trap, spec_trap, suggest_kustomize,
    unknown_pool,
};
use crate::files::uncounted::Uncounted;
use crate::files::{Batch, Origin, Source, for_each_source, read_objects, subject};
use crate::simulation::{
    Kept, Library, PodSettings, Swap, autoscaler, check_size, check_stated_size, id_of, read_scenario, settle_run_times,
};
use crate::workloads::{StatedWorkloads, borrowed_template};

/// Parsed objects. Of two with one name the later wins, as with `kubectl apply`.
pub struct Input {
    pub catalog: Catalog,
    pub policies: BTreeMap<PolicyId, (PolicySpec, Origin)>,
    /// By `namespace/name`: each ConfigMap's `data`, and its `binaryData` still in base64.
    pub config_maps: BTreeMap<Text, Value>,
    pub warnings: Vec<String>,
    /// When it was taken, if the input has a cluster's snapshot.
    pub taken_at: Option<jiff::Timestamp>,
    /// The source that is the snapshot.
    snapshot: Option<Arc<Source>>,
    history: History,
    reader: Reader,
    resources: ClusterResources,
    nodes: BTreeMap<NodeName, Node>,
    drafts: IndexSet<Draft, RandomState>,
    pods: IndexMap<PodId, (u32, PodState), RandomState>,
    daemons: BTreeMap<Text, Draft>,
    workloads: StatedWorkloads,
    /// The Rollouts whose template is that of a workload which has not been read.
    borrowers: Vec<(Value, Origin)>,
    uncounted: Uncounted,
    /// How many objects have been given a name from their `generateName`.
    generated_names: u32,
    assumes_a_pool: bool,
    claims: BTreeMap<NodeClaimName, NodeClaim>,
    traps: PodTraps,
    scenario: Option<(Value, Origin)>,
    kept: Kept,
    /// For each of the drafts, from the first pod that had it.
    pod_settings: Vec<Result<PodSettings, InputError>>,
}

impl Input {
    pub fn new(catalog: Catalog) -> Self {
        let (policies, config_maps, warnings, reader, resources, nodes, drafts, pods, daemons, workloads) =
            Default::default();
        Self {
            catalog,
            policies,
            config_maps,
            warnings,
            reader,
            resources,
            nodes,
            drafts,
            pods,
            daemons,
            workloads,
            borrowers: Vec::new(),
            uncounted: Uncounted::default(),
            generated_names: 0,
            assumes_a_pool: true,
            taken_at: None,
            scenario: None,
            kept: Kept::default(),
            pod_settings: Vec::new(),
            snapshot: None,
            history: History::default(),
            claims: BTreeMap::new(),
            traps: PodTraps::default(),
        }
    }

    /// Reads files, folders, and standard input for `-`.
    pub fn read_paths(&mut self, paths: &[PathBuf]) -> Result<(), InputError> {
        let mut batch = Batch::default();
        for_each_source(paths, |source, in_folder| self.read_source(source, in_folder, &mut batch))?;
        self.add_borrowers()?;
        self.add_converted(batch)
    }

    pub fn read(&mut self, source: Source) -> Result<(), InputError> {
        let mut batch = Batch::default();
        self.read_source(source, false, &mut batch)?;
        self.add_borrowers()?;
        self.add_converted(batch)
    }

    fn read_source(&mut self, source: Source, in_folder: bool, batch: &mut Batch) -> Result<(), InputError> {
        let warnings = read_objects(source, in_folder, &mut |mut value, origin| {
            self.generate_name(&mut value);
            match batch.offer(value, origin) {
                Some(value) if borrowed_template(&value).is_some() => self.borrowers.push((value, origin.clone())),
                Some(value) => self.add_and_keep(value, origin)?,
                None => {}
            }
            Ok(())
        })?;
        self.warnings.extend(warnings);
        Ok(())
    }

    /// Where the API server would add random letters, a number keeps plans the same.
    fn generate_name(&mut self, value: &mut Value) {
        let metadata = &value["metadata"];
        let prefix = metadata["generateName"].as_str().filter(|_| metadata["name"].as_str().is_none_or(str::is_empty));
        if let Some(name) = prefix.map(|prefix| format!("{prefix}{:05}", self.generated_names + 1)) {
            self.generated_names += 1;
            value["metadata"]["name"] = name.into();
        }
    }

    fn add_and_keep(&mut self, value: Value, origin: &Origin) -> Result<(), InputError> {
        self.add(&value, origin).map_err(|error| origin.error(&subject(&value), &suggest_kustomize(error)))?;
        // A snapshot has no more of a workload than the size of its pods.
        if !self.is_from_a_cluster(origin) || value["spec"].get("template").is_none() {
            self.kept.offer(value, origin);
        }
        Ok(())
    }

    fn add_borrowers(&mut self) -> Result<(), InputError> {
        for (mut value, origin) in std::mem::take(&mut self.borrowers) {
            match borrowed_template(&value).and_then(|(kind, id)| self.kept.get(kind, id)) {
                Some(lender) => {
                    value["spec"]["template"] = lender["spec"]["template"].clone();
                    self.add_and_keep(value, &origin)?;
                }
                None => self.borrowers.push((value, origin)),
            }
        }
        Ok(())
    }

    /// Pools and classes go the way that `tenon migrate` takes them, so a plan shows what migrating would give.
    fn add_converted(&mut self, mut batch: Batch) -> Result<(), InputError> {
        let migration = loop {
            match batch.try_convert() {
                Ok(migration) => break migration,
                Err(fault) if self.is_from_a_cluster(batch.origin(fault.source)) => {
                    let (value, origin) = batch.remove(fault.source);
                    let FieldError { field, message } = fault.error;
                    match value["apiVersion"] == "tenon.dev/v1" {
                        true => self.add(&value, &origin).map_err(|error| origin.error(&subject(&value), &error))?,
                        false => self.warnings.push(origin.warning(&subject(&value), &field, &message)),
                    }
                }
                Err(fault) => return Err(batch.error(fault.source, &suggest_kustomize(fault.error))),
            }
        };
        let lost = migration.remarks.iter().filter(|remark| remark.kind == RemarkKind::Lost);
        self.warnings.extend(lost.map(|remark| batch.remark(remark)));
        for resource in &migration.resources {
            self.warnings.extend(batch.traps(resource));
            let added = self.add(&batch.with_status(resource), batch.origin(resource.source));
            added.map_err(|error| batch.error(resource.source, &resource.in_source(error)))?;
        }
        Ok(())
    }

    fn add(&mut self, value: &Value, origin: &Origin) -> Result<(), FieldError> {
        let id = || id_of(value);
        if value["kind"] == "Snapshot" && value["apiVersion"] == "tenon.dev/v1" {
            return self.add_snapshot(value, origin);
        }
        if value["kind"] == "Scenario" && value["apiVersion"] == "tenon.dev/v1" {
            if self.scenario.replace((value.clone(), origin.clone())).is_some() {
                self.warnings.push(origin.warning(
                    &subject(value),
                    "",
                    "a Scenario appears again; this one replaces the earlier",
                ));
            }
            return Ok(());
        }
        // As in the operator, one team's unreadable object must not stop the plan for all.
        let object = match self.reader.read(value) {
            Err(fault) if self.is_from_a_cluster(origin) => {
                self.warnings.push(origin.warning(&subject(value), &fault.field, &fault.message));
                if let Some(name) = value["metadata"]["name"].as_str().filter(|_| value["kind"] == "NodePool") {
                    self.resources.unreadable_pools.insert(name.into(), fault.to_string());
                }
                self.reader.read_watched(value.clone()).object.filter(|it| !matches!(it, Object::Policy(_)))
            }
            object => object?,
        };
        let repeated = match object {
            Some(Object::Pod(pod)) => {
                let draft = self.intern(pod.draft, value, origin);
                self.pods.insert(pod.id, (draft, pod.state)).is_some()
            }
            Some(Object::Workload(workload)) if self.is_from_a_cluster(origin) => {
                self.resources.apply(self.reader.template(&workload));
                false
            }
            Some(Object::Workload(workload)) => {
                self.traps.inspect(&workload.draft, value, origin, &self.catalog);
                self.workloads.add(workload)?
            }
            Some(Object::Daemon(id, draft)) => {
                let excess = draft.excess.map(|why| format!("{why}, so no room is kept for it"));
                self.warnings.extend(excess.map(|message| origin.warning(&subject(value), "", &message)));
                self.daemons.insert(id, draft).is_some()
            }
            Some(Object::Policy(spec)) => self.policies.insert(spec.id.clone(), (spec, origin.clone())).is_some(),
            Some(Object::Plain(Change::Node(name, Some(node)))) => self.nodes.insert(name, node).is_some(),
            Some(Object::Plain(Change::NodeClaim(name, Some(claim)))) => self.claims.insert(name, *claim).is_some(),
            Some(Object::Plain(change)) => {
                match check_instance_types(&self.catalog, &change) {
                    Err(it) if self.is_from_a_cluster(origin) => {
                        self.warnings.push(origin.warning(&subject(value), &it.field, &it.message))
                    }
                    checked => checked?,
                }
                let traps = foreign_zones(&self.catalog, &change).into_iter().chain(spec_trap(value));
                self.warnings.extend(traps.map(|it| origin.warning(&subject(value), &it.field, &it.message)));
                let repeated = matches!(&change, Change::Pool(name, _) if self.resources.pools.contains_key(name));
                self.resources.apply(change);
                repeated
            }
            None if value["kind"] == "ConfigMap" => {
                self.config_maps.insert(id(), crate::simulation::entries_of(value)).is_some()
            }
            Some(Object::Admission) => false,
            None if autoscaler::is_autoscaler(value) => self.workloads.add_autoscaler(value).map(|()| false)?,
            None => {
                match skipped_trap(value) {
                    Some(trap) => self.warnings.push(origin.warning(&subject(value), "", &trap)),
                    None => self.uncounted.offer(value),
                }
                false
            }
        };
        if repeated {
            self.warnings.push(format!(
                "{}: {} appears again; this one replaces the earlier",
                origin.source.name,
                subject(value)
            ));
        }
        Ok(())
    }

    fn add_snapshot(&mut self, value: &Value, origin: &Origin) -> Result<(), FieldError> {
        let spec = &value["spec"];
        let taken_at = spec["takenAt"].as_str().and_then(|text| text.parse().ok());
        self.taken_at = Some(taken_at.ok_or_else(|| FieldError::new("spec.takenAt", "write a time in RFC 3339"))?);
        self.snapshot = Some(origin.source.clone());
        let history = spec.get("history").map(tenon_crd::read_history).transpose();
        let history = history.map_err(|it| FieldError::new(format!("spec.history.{}", it.field), it.message))?;
        self.history = history.unwrap_or_default();
        if let Some(why) = spec["lacksHistory"].as_str() {
            let message = format!("the operator's history is missing, so a plan may not wait as it does: {why}");
            self.warnings.push(origin.warning(&subject(value), "", &message));
        }
        Ok(())
    }

    fn intern(&mut self, draft: Draft, value: &Value, origin: &Origin) -> u32 {
        if !self.drafts.contains(&draft) {
            self.traps.inspect(&draft, value, origin, &self.catalog);
            self.pod_settings.push(match PodSettings::read(value) {
                Err(_) if self.is_from_a_cluster(origin) => Ok(PodSettings::default()),
                read => read.map_err(|error| origin.error(&subject(value), &error)),
            });
        }
        self.drafts.insert_full(draft).0 as u32
    }

    /// Whether an object was written by the cluster's users, and not by whoever runs the command.
    pub fn is_from_a_cluster(&self, origin: &Origin) -> bool {
        self.snapshot.as_ref().is_some_and(|snapshot| Arc::ptr_eq(snapshot, &origin.source))
    }

    /// Whether any Pod states its own hours.
    pub fn has_hours(&self) -> bool {
        let states_hours = |draft: &Draft| keys::HOURS.iter().any(|key| draft.annotations.get(key).is_some());
        self.drafts.iter().any(states_hours)
    }

    /// The same as [`cluster`](Self::cluster), where CronJobs will run.
    pub fn cluster_to_simulate(&mut self) -> Result<Cluster, InputError> {
        check_stated_size(&self.workloads.settled()).map_err(of_whole_input)?;
        self.uncounted.forget("CronJob");
        Ok(self.cluster())
    }

    /// The same, but an input with no NodePool gets none.
    pub fn cluster_as_it_runs(&mut self) -> Result<Cluster, InputError> {
        self.assumes_a_pool = false;
        self.cluster_to_simulate()
    }

    /// Applies admission defaults, adds the pods that workloads lack, and gives nodes to their pools.
    pub fn cluster(&mut self) -> Cluster {
        let mut resources = std::mem::take(&mut self.resources);
        if self.assumes_a_pool {
            assume::pool(&mut resources, &mut self.warnings);
        }
        assume::classes(&mut resources, &mut self.warnings);
        if self.snapshot.is_none() {
            assume::storage_classes(&mut resources.storage, &mut self.warnings);
        }
        self.borrowers.drain(..).for_each(|(value, _)| self.uncounted.add(&value));
        self.warnings.extend(assume::unresolved_labels(&resources));
        self.warnings.extend(assume::unserved_requests(&resources));
        self.warnings.extend(self.uncounted.take_warning());
        self.warnings.extend(foreign_nodes(&self.catalog, self.nodes.values()));
        self.warnings
            .extend(self.policies.values().filter_map(|(policy, _)| unknown_pool(policy, resources.pools.keys())));
        self.warnings.extend(self.traps.warnings(|key| {
            let is_required = |pool: &Pool| pool.requirements.0.iter().any(|it| &*it.key == key);
            self.nodes.values().any(|node| node.labels.get(key).is_some())
                || resources.pools.values().any(|pool| pool.labels.get(key).is_some() || is_required(pool))
        }));
        for (id, draft) in &self.daemons {
            resources.apply(Change::Daemon(id.clone(), Some(self.reader.daemon(draft))));
        }
        let workloads = self.workloads.settled();
        workloads.iter().for_each(|workload| _ = resources.apply(self.reader.template(workload)));
        let admission = &*self.reader.admission();
        let mut shapes: Vec<(Arc<Shape>, u32)> =
            self.drafts.iter().map(|draft| (Arc::new(admission.admit(draft)), 0)).collect();
        let mut pods = Vec::with_capacity(self.pods.len());
        for (id, (draft, state)) in self.pods.iter().filter(|(_, (_, state))| state.counts()) {
            let (shape, live) = &mut shapes[*draft as usize];
            *live += u32::from(!state.terminating);
            pods.push(state.pod(id.clone(), shape.clone()));
        }
        pods.append(&mut missing_pods(&workloads, &shapes, |id| self.pods.contains_key(id), admission));

        self.bind_preempting(&mut pods);
        let member = |mut node: Node| {
            let labels = [keys::POOL, keys::KARPENTER_POOL, tenon_model::PROVISIONER_LABEL];
            let pool = labels.iter().find_map(|key| resources.pools.get(node.labels.get(key)?));
            let initialized =
                node.labels.get(keys::INITIALIZED[0]) == Some("true") || tenon_model::is_started_by_karpenter(&node);
            node.managed =
                pool.map(|pool| ManagedNode { pool: pool.name.clone(), initialized, ..ManagedNode::default() });
            node
        };
        let nodes: Vec<Node> = std::mem::take(&mut self.nodes).into_values().map(member).collect();
        let node_claims = self.claims.values().cloned().collect();
        let history = self.history.clone();
        Cluster { catalog: self.catalog.clone(), resources, nodes, node_claims, pods, history, taken_at: self.taken_at }
    }

    /// A pod that kube-scheduler is making room for counts as bound to that node.
    fn bind_preempting(&self, pods: &mut [Pod]) {
        let mut ending = BTreeMap::<NodeName, Vec<Pod>>::new();
        for pod in pods.iter().filter(|pod| pod.terminating) {
            pod.node.iter().for_each(|node| ending.entry(node.clone()).or_default().push(pod.clone()));
        }
        for pod in pods.iter_mut().filter(|pod| pod.node.is_none() && !ending.is_empty()) {
            let nominated = self.pods.get(&pod.id).and_then(|(_, state)| state.nominated.clone());
            pod.node = nominated.filter(|node| pod.is_preempting(ending.get(node).into_iter().flatten()));
        }
    }

    /// What makes and ends the cluster's pods in a simulation.
    pub fn workloads(&mut self, cluster: &Cluster) -> Result<Workloads, InputError> {
        let settings = self.pod_settings.iter().map(|it| it.as_ref().map_err(Clone::clone));
        let settings: Vec<&PodSettings> = settings.collect::<Result<_, _>>()?;
        self.kept.workloads(cluster, &mut self.reader, |pod| Some(settings[self.pods.get(&pod.id)?.0 as usize]))
    }

    /// The input's Scenario, or one in which nothing happens, and the changes that it makes to policies.
    pub fn scenario(
        &mut self,
        cluster: &Cluster,
        workloads: &mut Workloads,
    ) -> Result<(Scenario, Vec<Swap>), InputError> {
        let (mut scenario, mut swaps) =
            (Scenario { start: cluster.default_start(), ..Scenario::default() }, Vec::new());
        if let Some(document @ (value, origin)) = &self.scenario {
            let mut library = Library {
                reader: &mut self.reader,
                catalog: &self.catalog,
                meek_classes: self.kept.meek_classes.clone(),
                policies: self.policies.keys().cloned().collect(),
                warnings: Vec::new(),
            };
            let read = read_scenario(document, cluster, workloads, &mut library);
            (scenario, swaps) = read.map_err(|error| origin.error(&subject(value), &error))?;
            let warning = |it: &FieldError| origin.warning(&subject(value), &it.field, &it.message);
            self.warnings.extend(library.warnings.iter().map(warning));
        }
        check_size(&scenario, workloads).map_err(|message| match &self.scenario {
            Some((value, origin)) => origin.error(&subject(value), &FieldError::new("", message)),
            None => of_whole_input(message),
        })?;
        self.warnings.extend(settle_run_times(&mut scenario, workloads));
        Ok((scenario, swaps))
    }

    /// Takes the policies one swap further.
    pub fn swap(&mut self, swap: Swap) {
        match swap {
            Swap::Policy(spec, origin) => drop(self.policies.insert(spec.id.clone(), (*spec, origin))),
            Swap::PolicyDeleted(id) => drop(self.policies.remove(&id)),
            Swap::ConfigMap(id, data) => drop(tenon_model::put(&mut self.config_maps, id, data)),
        }
    }
}

fn of_whole_input(message: String) -> InputError {
    InputError { file: "(the input)".into(), line: None, message }
}
