//! Valid objects to start from, so that a test states only what matters to it.

use std::fmt;

use serde_json::{Value, json};
use tenon_manifests::Source;

pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const HOST: &str = "kubernetes.io/hostname";
pub const TYPE: &str = "node.kubernetes.io/instance-type";
pub const ARCH: &str = "kubernetes.io/arch";
pub const CAPACITY: &str = "karpenter.sh/capacity-type";
pub const GPU: &str = "gpu.nvidia.com";
pub const ATOMIC: &str = "best-effort-atomic-scale-up.autoscaling.x-k8s.io";
pub const CHECK: &str = "check-capacity.autoscaling.x-k8s.io";
pub const A: &str = "us-east-1a";
pub const B: &str = "us-east-1b";
pub const C: &str = "us-east-1c";
/// From 2 to 16 CPUs, at $0.048 an hour each. The smallest has 1930m and 6903Mi for pods.
pub const M5: &str = "m5.large, m5.xlarge, m5.2xlarge, m5.4xlarge";

#[derive(Clone)]
pub struct Manifest(Value);

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// It is read as a field of text, so that a node can be called `n` or `y`.
#[track_caller]
fn parse(text: &str) -> Value {
    let document = format!("values:\n  {}", text.replace('\n', "\n  "));
    let read = tenon_manifests::read_document::<Value>(Source::from_text("snippet", document));
    read.unwrap_or_else(|error| panic!("{error}: {text}")).0["values"].take()
}

/// Maps are merged, lists are joined, and anything else is replaced.
fn merge(into: &mut Value, more: Value) {
    match (into, more) {
        (Value::Object(fields), Value::Object(more)) => {
            more.into_iter().for_each(|(key, value)| merge(fields.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (into, more) => *into = more,
    }
}

/// Any object, from YAML.
#[track_caller]
pub fn object(api_version: &str, kind: &str, name: &str, rest: &str) -> Manifest {
    Manifest(json!({ "apiVersion": api_version, "kind": kind, "metadata": { "name": name } })).with("", rest)
}

/// A pool of the class `default` with no requirements, which never disrupts a node that it still offers. Its canary
/// has no soak, so that a test need not wait for one.
pub fn open_pool(name: &str) -> Manifest {
    object("tenon.dev/v1", "NodePool", name, "spec: {disruption: {consolidateAfter: Never, canary: {soak: 0s}}}")
        .spec("{nodeClassRef: {group: tenon.dev, kind: EC2NodeClass, name: default}, expireAfter: Never}")
}

/// On-demand nodes of these types, in zones a to c.
pub fn pool(name: &str, types: &str) -> Manifest {
    let zones = format!("{A}, {B}, {C}");
    open_pool(name).require(TYPE, "In", types).require(CAPACITY, "In", "on-demand").require(ZONE, "In", &zones)
}

pub fn m5_pool() -> Manifest {
    pool("default", M5)
}

/// An Outpost's class and pool, both named `rack`.
pub fn outpost(slots: &str) -> [Manifest; 2] {
    let spec = format!("spec: {{outpostARN: 'arn:aws:outposts:us-east-1:1:outpost/op-1', zone: {A}, slots: {slots}}}");
    let pool = open_pool("rack").spec("nodeClassRef: {kind: OutpostNodeClass, name: rack}");
    [object("tenon.dev/v1", "OutpostNodeClass", "rack", &spec), pool]
}

/// Fargate's class and pool, both named `serverless`.
pub fn fargate(namespaces: &str) -> [Manifest; 2] {
    let spec = format!("spec: {{podExecutionRoleARN: role, namespaces: [{namespaces}]}}");
    let pool = open_pool("serverless").spec("nodeClassRef: {kind: FargateNodeClass, name: serverless}");
    [object("tenon.dev/v1", "FargateNodeClass", "serverless", &spec), pool]
}

/// A ready m5.xlarge of no pool, with 3920m for pods.
pub fn node(name: &str, zone: &str) -> Manifest {
    let status =
        "status: {capacity: {cpu: 4, memory: 15155Mi, pods: 58}, allocatable: {cpu: 3920m, memory: 14162Mi, pods: 58}}";
    let labels = format!("{{{HOST}: {name}, {ZONE}: {zone}, {TYPE}: m5.xlarge, {ARCH}: amd64, {CAPACITY}: on-demand}}");
    object("v1", "Node", name, status).labels(&labels).labels("kubernetes.io/os: linux")
}

/// A node of the pool `default` in zone a, made on 2026-01-05.
pub fn member(name: &str) -> Manifest {
    node(name, A).member_of("default").with("metadata.creationTimestamp", "'2026-01-05T00:00:00Z'")
}

/// A ready pod of the ReplicaSet of the same name.
pub fn running(name: &str, cpu: &str, node: &str) -> Manifest {
    pod(name, cpu).on(node).owned_by("ReplicaSet").ready()
}

fn pod_spec(cpu: &str) -> String {
    format!("containers: [{{name: app, image: app, resources: {{requests: {{cpu: '{cpu}'}}}}}}]")
}

fn workload(kind: &str, name: &str, cpu: &str) -> Manifest {
    let spec = format!("spec: {{selector: {{matchLabels: {{app: {name}}}}}, template: {{}}}}");
    object("apps/v1", kind, name, &spec).labels(&format!("app: {name}")).spec(&pod_spec(cpu))
}

/// A pending pod with the label `app: NAME`.
pub fn pod(name: &str, cpu: &str) -> Manifest {
    object("v1", "Pod", name, "{}").labels(&format!("app: {name}")).spec(&pod_spec(cpu))
}

/// Pending pods `NAME-0`, `NAME-1` and so on, with the label `app: NAME`.
pub fn pods(name: &str, replicas: u32, cpu: &str) -> Manifest {
    workload("Deployment", name, cpu).with("spec.replicas", &replicas.to_string())
}

pub fn stateful_set(name: &str, replicas: u32, cpu: &str) -> Manifest {
    workload("StatefulSet", name, cpu).with("spec.replicas", &replicas.to_string())
}

pub fn daemon(name: &str, cpu: &str) -> Manifest {
    workload("DaemonSet", name, cpu)
}

pub fn job(name: &str, cpu: &str) -> Manifest {
    object("batch/v1", "Job", name, "spec: {template: {}}").labels(&format!("app: {name}")).spec(&pod_spec(cpu))
}

pub fn cron_job(name: &str, schedule: &str, cpu: &str) -> Manifest {
    let spec = format!("{{schedule: '{schedule}', jobTemplate: {{spec: {}}}}}", job(name, cpu).0["spec"]);
    object("batch/v1", "CronJob", name, "{}").with("spec", &spec)
}

/// A HorizontalPodAutoscaler for the Deployment of the same name.
pub fn autoscaler(name: &str, least: u32, most: u32) -> Manifest {
    let target = format!("{{apiVersion: apps/v1, kind: Deployment, name: {name}}}");
    let spec = format!("spec: {{scaleTargetRef: {target}, minReplicas: {least}, maxReplicas: {most}}}");
    object("autoscaling/v2", "HorizontalPodAutoscaler", name, &spec)
}

pub fn scenario(spec: &str) -> Manifest {
    object("tenon.dev/v1", "Scenario", "test", "{}").with("spec", spec)
}

/// An EBS volume in a zone, and the claim of the same name that is bound to it.
pub fn volume(name: &str, zone: &str) -> [Manifest; 2] {
    let reach = format!("nodeSelectorTerms: [{{matchExpressions: [{}]}}]", expression(ZONE, "In", zone));
    let volume = object("v1", "PersistentVolume", name, "spec: {csi: {driver: ebs.csi.aws.com}}");
    let claim = object("v1", "PersistentVolumeClaim", name, &format!("spec: {{volumeName: {name}}}"));
    [volume.with("spec.nodeAffinity.required", &reach), claim]
}

/// A StorageClass that waits for a claim's pod.
pub fn storage_class(name: &str, provisioner: &str) -> Manifest {
    let fields = format!("{{provisioner: {provisioner}, volumeBindingMode: WaitForFirstConsumer}}");
    object("storage.k8s.io/v1", "StorageClass", name, &fields)
}

pub fn unbound_claim(name: &str, class: &str, size: &str) -> Manifest {
    let spec = format!(
        "{{storageClassName: {class}, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}"
    );
    object("v1", "PersistentVolumeClaim", name, "{}").with("spec", &spec)
}

/// A PersistentVolume with no claim, which the nodes with one label reach.
pub fn free_volume(name: &str, class: &str, size: &str, (key, value): (&str, &str)) -> Manifest {
    let spec = format!("{{storageClassName: {class}, accessModes: [ReadWriteOnce], capacity: {{storage: {size}}}}}");
    let reach = format!("nodeSelectorTerms: [{{matchExpressions: [{}]}}]", expression(key, "In", value));
    let volume = object("v1", "PersistentVolume", name, "spec: {local: {path: /mnt/disk}}").with("spec", &spec);
    volume.with("spec.nodeAffinity.required", &reach)
}

/// A StorageClass whose CSI driver publishes its capacity, and that driver.
pub fn tracked_class(name: &str) -> [Manifest; 2] {
    let driver = format!("{name}.example.com");
    [storage_class(name, &driver), object("storage.k8s.io/v1", "CSIDriver", &driver, "spec: {storageCapacity: true}")]
}

pub fn storage_capacity(class: &str, size: &str, (key, value): (&str, &str)) -> Manifest {
    let fields =
        format!("{{storageClassName: {class}, capacity: {size}, nodeTopology: {{matchLabels: {{{key}: {value}}}}}}}");
    object("storage.k8s.io/v1", "CSIStorageCapacity", &format!("{class}-{value}"), &fields)
}

pub fn attach_limit(node: &str, count: u32) -> Manifest {
    let drivers = format!("spec: {{drivers: [{{name: ebs.csi.aws.com, allocatable: {{count: {count}}}}}]}}");
    object("storage.k8s.io/v1", "CSINode", node, &drivers)
}

pub fn class() -> Manifest {
    let terms = "subnetSelectorTerms: [{id: subnet-1}], securityGroupSelectorTerms: [{id: sg-1}]";
    let spec = format!("spec: {{role: node, amiSelectorTerms: [{{alias: al2023@latest}}], {terms}}}");
    object("tenon.dev/v1", "EC2NodeClass", "default", &spec)
}

pub fn namespace(name: &str) -> Manifest {
    object("v1", "Namespace", name, "{}")
}

/// A namespace's TeamPolicy, named `rules`.
pub fn team_policy(namespace: &str, spec: &str) -> Manifest {
    object("tenon.dev/v1", "TeamPolicy", "rules", "{}").namespace(namespace).with("spec", spec)
}

/// The class of NVIDIA's driver for whole cards.
pub fn gpu_class() -> Manifest {
    device_class(GPU, "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'")
}

pub fn device_class(name: &str, expression: &str) -> Manifest {
    object("resource.k8s.io/v1", "DeviceClass", name, &format!("spec: {{{}}}", device_selector(expression)))
}

pub fn device_selector(expression: &str) -> String {
    format!("selectors: [{{cel: {{expression: {expression:?}}}}}]")
}

/// The `devices` of a claim with one request for NVIDIA's cards, which has these further fields.
pub fn gpus(more: &str) -> String {
    format!("requests: [{{name: gpu, exactly: {{deviceClassName: {GPU}, {more}}}}}]")
}

pub fn claim_template(name: &str, devices: &str) -> Manifest {
    let spec = format!("spec: {{spec: {{devices: {{{devices}}}}}}}");
    object("resource.k8s.io/v1", "ResourceClaimTemplate", name, &spec).namespace("default")
}

pub fn resource_claim(name: &str, devices: &str) -> Manifest {
    object("resource.k8s.io/v1", "ResourceClaim", name, &format!("spec: {{devices: {{{devices}}}}}"))
        .namespace("default")
}

/// The co-scheduling plugin's.
pub fn pod_group(name: &str, members: u32) -> Manifest {
    object("scheduling.x-k8s.io/v1alpha1", "PodGroup", name, &format!("spec: {{minMember: {members}}}"))
        .namespace("default")
}

/// For so many pods of [`job_template`].
pub fn provisioning_request(name: &str, class: &str, count: u32) -> Manifest {
    let spec = format!(
        "spec: {{provisioningClassName: {class}, podSets: [{{podTemplateRef: {{name: job}}, count: {count}}}]}}"
    );
    object("autoscaling.x-k8s.io/v1", "ProvisioningRequest", name, &spec).namespace("default")
}

pub fn job_template() -> Manifest {
    object("v1", "PodTemplate", "job", &format!("template: {{spec: {{{}}}}}", pod_spec("1500m"))).namespace("default")
}

pub fn commitment(name: &str, spec: &str) -> Manifest {
    object("tenon.dev/v1", "Commitment", name, &format!("spec: {{{spec}}}"))
}

/// A PodDisruptionBudget for the pods with the label `app: NAME`.
pub fn pod_budget(name: &str, spec: &str) -> Manifest {
    let selector = format!("spec: {{selector: {{matchLabels: {{app: {name}}}}}}}");
    object("policy/v1", "PodDisruptionBudget", name, &selector).with("spec", spec)
}

pub fn expression(key: &str, operator: &str, values: &str) -> String {
    format!("{{key: {key}, operator: {operator}, values: [{values}]}}")
}

fn term(key: &str, app: &str, more: &str) -> String {
    format!("{{topologyKey: {key}, labelSelector: {{matchLabels: {{app: {app}}}}}, {more}}}")
}

impl Manifest {
    /// Merges YAML in at a dotted path, in which a number is a position in a list.
    #[track_caller]
    pub fn with(mut self, path: &str, yaml: &str) -> Self {
        let steps = path.split('.').filter(|step| !step.is_empty());
        let place = steps.fold(&mut self.0, |value, step| match step.parse::<usize>() {
            Ok(index) => &mut value[index],
            Err(_) => &mut value[step],
        });
        merge(place, parse(yaml));
        self
    }

    /// The same, inside the template if the object has one.
    #[track_caller]
    fn within(self, path: &str, yaml: &str) -> Self {
        let templated = self.0["kind"] == "NodePool" || self.0["spec"].get("template").is_some();
        self.with(&format!("{}{path}", if templated { "spec.template." } else { "" }), yaml)
    }

    /// Merges into the spec of the pod or the node that the object describes.
    #[track_caller]
    pub fn spec(self, yaml: &str) -> Self {
        self.within("spec", yaml)
    }

    pub fn labels(self, yaml: &str) -> Self {
        self.within("metadata.labels", yaml)
    }

    pub fn annotations(self, yaml: &str) -> Self {
        self.within("metadata.annotations", yaml)
    }

    pub fn namespace(self, name: &str) -> Self {
        self.with("metadata.namespace", name)
    }

    pub fn terminating(self) -> Self {
        self.with("metadata.deletionTimestamp", "'2026-01-14T11:59:00Z'")
    }

    pub fn require(self, key: &str, operator: &str, values: &str) -> Self {
        self.spec(&format!("requirements: [{}]", expression(key, operator, values)))
    }

    pub fn min_values(self, key: &str, least: u32) -> Self {
        self.spec(&format!("requirements: [{{key: {key}, operator: Exists, minValues: {least}}}]"))
    }

    pub fn limits(self, yaml: &str) -> Self {
        self.with("spec.limits", yaml)
    }

    pub fn weight(self, weight: u32) -> Self {
        self.with("spec.weight", &weight.to_string())
    }

    pub fn taint(self, key: &str, effect: &str) -> Self {
        self.spec(&format!("taints: [{{key: {key}, effect: {effect}}}]"))
    }

    pub fn in_flight_for(self, pool: &str) -> Self {
        self.labels(&format!("tenon.dev/nodepool: {pool}"))
    }

    pub fn member_of(self, pool: &str) -> Self {
        self.in_flight_for(pool).labels("tenon.dev/initialized: 'true'")
    }

    pub fn on(self, node: &str) -> Self {
        self.spec(&format!("nodeName: {node}"))
    }

    /// A pool or a class, as Karpenter's.
    pub fn of_karpenter(mut self) -> Self {
        if self.0["kind"] != "NodePool" {
            self.0["apiVersion"] = "karpenter.k8s.aws/v1".into();
            return self;
        }
        self.0["apiVersion"] = "karpenter.sh/v1".into();
        self.spec("nodeClassRef: {group: karpenter.k8s.aws}")
    }

    pub fn ready(self) -> Self {
        self.with("status", "{phase: Running, conditions: [{type: Ready, status: 'True'}]}")
    }

    /// The owner has the pod's name.
    pub fn owned_by(mut self, kind: &str) -> Self {
        let metadata = &mut self.0["metadata"];
        metadata["ownerReferences"] = json!([{ "kind": kind, "name": metadata["name"], "controller": true }]);
        self
    }

    pub fn container(self, yaml: &str) -> Self {
        self.within("spec.containers.0", yaml)
    }

    pub fn requests(self, yaml: &str) -> Self {
        self.within("spec.containers.0.resources.requests", yaml)
    }

    pub fn host_port(self, port: u16) -> Self {
        self.container(&format!("ports: [{{hostPort: {port}}}]"))
    }

    pub fn priority(self, priority: i32) -> Self {
        self.spec(&format!("priority: {priority}"))
    }

    pub fn claim(self, name: &str) -> Self {
        self.spec(&format!("volumes: [{{name: {name}, persistentVolumeClaim: {{claimName: {name}}}}}]"))
    }

    pub fn devices_from(self, template: &str) -> Self {
        self.spec(&format!("resourceClaims: [{{name: {template}, resourceClaimTemplateName: {template}}}]"))
    }

    pub fn sharing(self, claim: &str) -> Self {
        self.spec(&format!("resourceClaims: [{{name: {claim}, resourceClaimName: {claim}}}]"))
    }

    pub fn in_group(self, name: &str) -> Self {
        self.labels(&format!("scheduling.x-k8s.io/pod-group: {name}"))
    }

    pub fn select(self, key: &str, value: &str) -> Self {
        self.spec(&format!("nodeSelector: {{{key}: '{value}'}}"))
    }

    /// Adds one alternative to the required node affinity.
    pub fn node_term(self, key: &str, operator: &str, values: &str) -> Self {
        let terms = format!("nodeSelectorTerms: [{{matchExpressions: [{}]}}]", expression(key, operator, values));
        self.within("spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution", &terms)
    }

    pub fn prefer_node(self, weight: u32, key: &str, values: &str) -> Self {
        let term =
            format!("[{{weight: {weight}, preference: {{matchExpressions: [{}]}}}}]", expression(key, "In", values));
        self.within("spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution", &term)
    }

    /// Adds a required term to `podAffinity` or `podAntiAffinity`, with further fields.
    pub fn pod_term(self, kind: &str, key: &str, app: &str, more: &str) -> Self {
        let path = format!("spec.affinity.{kind}.requiredDuringSchedulingIgnoredDuringExecution");
        self.within(&path, &format!("[{}]", term(key, app, more)))
    }

    pub fn near(self, key: &str, app: &str) -> Self {
        self.pod_term("podAffinity", key, app, "")
    }

    pub fn apart(self, key: &str, app: &str) -> Self {
        self.pod_term("podAntiAffinity", key, app, "")
    }

    pub fn prefer_pods(self, kind: &str, key: &str, app: &str) -> Self {
        let path = format!("spec.affinity.{kind}.preferredDuringSchedulingIgnoredDuringExecution");
        self.within(&path, &format!("[{{weight: 50, podAffinityTerm: {}}}]", term(key, app, "")))
    }

    /// Adds a required spread with a skew of one. `changes` alters or adds fields.
    pub fn spread(self, key: &str, app: &str, changes: &str) -> Self {
        let mut constraint = parse(&term(key, app, "maxSkew: 1, whenUnsatisfiable: DoNotSchedule"));
        merge(&mut constraint, parse(&format!("{{{changes}}}")));
        self.spec(&format!("topologySpreadConstraints: [{constraint}]"))
    }
}
