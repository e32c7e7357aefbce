//! Stands a NodePool in for each node group, which may launch only what the group runs today.

use std::collections::{BTreeMap, BTreeSet};

use tenon_manifests::Cluster;
use tenon_model::{
    Change, ClassRef, Condition, DisruptionRules, Labels, LauncherKind, ManagedNode, Node, Pool, Requirement, Selector,
    Taint, Text, is_offering_label, keys,
};

const GROUP_LABELS: [&str; 3] =
    ["eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name", "kops.k8s.io/instancegroup"];
/// How EKS, eksctl and kOps say that a node is spot.
const SPOT_LABELS: [&str; 4] =
    ["eks.amazonaws.com/capacityType", "node-lifecycle", "node.kubernetes.io/lifecycle", keys::CAPACITY_TYPE];
const CLASS: &str = "(node groups)";

/// Returns the names of the pools that it made, and the nodes that it left out.
pub fn adopt(cluster: &mut Cluster) -> (Vec<Text>, Vec<Text>) {
    let (mut groups, mut left_out) = (BTreeMap::<Group, Vec<&mut Node>>::new(), Vec::new());
    for node in cluster.nodes.iter_mut().filter(|node| node.managed.is_none()) {
        let is_priced = node.label(keys::INSTANCE_TYPE).is_some_and(|name| cluster.catalog.get(name).is_some());
        if is_priced && node.label(keys::OS).is_none_or(|os| os == "linux") && node.label(keys::ZONE).is_some() {
            groups.entry(Group::of(node)).or_default().push(node);
        } else {
            left_out.push(node.name.to_text());
        }
    }
    let class = ClassRef { launcher: LauncherKind::Ec2, name: CLASS.into() };
    cluster.resources.apply(Change::Class(class.clone(), Some(Default::default())));
    let mut names = Vec::new();
    for (group, mut nodes) in groups {
        let mut candidates = (1..).map(|number| {
            Text::from(if number == 1 { group.name.to_string() } else { format!("{}-{number}", group.name) })
        });
        let name = candidates.find(|it| !cluster.resources.pools.contains_key(&**it)).unwrap_or_default();
        let pool = Pool { name: name.clone().into(), class: class.clone(), ..group.pool(&nodes) };
        for node in &mut nodes {
            let own = [
                (keys::POOL, name.clone()),
                (keys::CAPACITY_TYPE, group.capacity_type.into()),
                (keys::INITIALIZED[0], "true".into()),
            ];
            node.labels = node.labels.with(own);
            node.managed = Some(ManagedNode { pool: pool.name.clone(), initialized: true, ..ManagedNode::default() });
        }
        cluster.resources.apply(Change::Pool(pool.name.clone(), Some(pool)));
        names.push(name);
    }
    (names, left_out)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    name: Text,
    capacity_type: &'static str,
    taints: Vec<Taint>,
    /// Nodes with no group's label are told apart by the labels that users gave them.
    own_labels: Vec<(Text, Text)>,
}

/// Whether it says something of one machine, which a new node would get by itself.
fn is_of_the_machine(key: &str) -> bool {
    is_offering_label(key)
        || keys::is_set_by_aws(key)
        || [keys::HOSTNAME, keys::OS].contains(&keys::canonical(key))
        || key.contains("instance-id")
}

impl Group {
    fn of(node: &Node) -> Self {
        let is_spot =
            SPOT_LABELS.iter().filter_map(|key| node.label(key)).any(|it| it.eq_ignore_ascii_case(keys::SPOT));
        let name = GROUP_LABELS.iter().find_map(|key| node.labels.text(key));
        // These come and go with a node's health, or with another autoscaler's plans.
        let is_passing =
            |it: &Taint| it.key.starts_with("node.kubernetes.io/") || it.key.ends_with("ClusterAutoscaler");
        let own_labels = node.labels.iter().filter(|(key, _)| name.is_none() && !is_of_the_machine(key));
        Self {
            name: name.cloned().unwrap_or("nodes".into()),
            capacity_type: if is_spot { keys::SPOT } else { keys::ON_DEMAND },
            taints: node.taints.iter().filter(|it| !is_passing(it)).cloned().collect(),
            own_labels: own_labels.map(|(key, value)| (key.clone(), value.clone())).collect(),
        }
    }

    fn pool(&self, nodes: &[&mut Node]) -> Pool {
        let in_use = |key: &str| {
            let values: BTreeSet<Text> = nodes.iter().filter_map(|node| node.labels.text(key)).cloned().collect();
            Requirement { key: key.into(), condition: Condition::In(values.into_iter().collect()) }
        };
        let is_shared = |(key, value): &(&Text, &Text)| {
            !is_of_the_machine(key) && nodes.iter().all(|node| node.labels.text(key) == Some(value))
        };
        let labels: Labels =
            nodes[0].labels.iter().filter(is_shared).map(|(key, value)| (key.clone(), value.clone())).collect();
        let requirements = vec![
            Requirement::equals(keys::CAPACITY_TYPE, self.capacity_type),
            in_use(keys::INSTANCE_TYPE),
            in_use(keys::ZONE),
        ];
        Pool {
            labels,
            taints: self.taints.clone(),
            requirements: Selector(requirements),
            disruption: DisruptionRules { expire_after: None, ..DisruptionRules::default() },
            ..Pool::default()
        }
    }
}
