//! Small random clusters in which many rules meet. Every object is one that an API server accepts.

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};
use tenon_model::keys::{ARCH, CAPACITY_TYPE, EBS_DRIVER, HOSTNAME, INSTANCE_TYPE, NVIDIA_GPU, ZONE};

pub const NAMESPACES: [&str; 3] = ["red", "blue", "agents"];
const ZONES: [&str; 4] = ["us-east-1a", "us-east-1b", "us-east-1c", "us-east-1d"];
const APPS: [&str; 4] = ["web", "db", "cache", "queue"];
const TEAMS: [&str; 2] = ["one", "two"];
const CPUS: &str = "karpenter.k8s.aws/instance-cpu";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
/// Each type with its CPUs and gibibytes.
const TYPES: [(&str, u32, u32); 9] = [
    ("c5.large", 2, 4),
    ("c5.xlarge", 4, 8),
    ("m5.large", 2, 8),
    ("m5.xlarge", 4, 16),
    ("m5.2xlarge", 8, 32),
    ("r5.large", 2, 16),
    ("m6g.large", 2, 8),
    ("m6g.2xlarge", 8, 32),
    ("g4dn.xlarge", 4, 16),
];

struct Generator {
    seed: u64,
    rng: Rng,
    /// How often pods have constraints. Some clusters are nearly free of them, and some are knots.
    density: f64,
    provisions_volumes: bool,
    objects: Vec<Value>,
}

/// With `provisions_volumes`, some claims wait for their pod, and so for a CSI driver to run.
pub fn cluster(seed: u64, provisions_volumes: bool) -> Vec<Value> {
    let mut it = Generator { seed, rng: Rng::with_seed(seed), density: 1.0, provisions_volumes, objects: Vec::new() };
    it.density = it.pick(&[0.5, 1.0, 1.0, 2.0]);
    it.constants();
    let pools = it.rng.usize(1..=3);
    (0..pools).for_each(|index| it.pool(index));
    (0..it.rng.usize(0..=2)).for_each(|index| it.daemon(index));
    let nodes = it.rng.usize(0..=5);
    (0..nodes).for_each(|index| it.node(index, pools));
    (0..it.rng.usize(2..=8)).for_each(|index| it.workload(index, nodes));
    it.objects
}

/// `TENON_SEEDS`, if it is set.
pub fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("TENON_SEEDS") else { return default };
    let number = |text: &str| text.parse::<u64>().expect("TENON_SEEDS is a number, or a range such as 0..5000");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(from, to)| number(from)..number(to))
}

fn push(list: &mut Value, item: Value) {
    match list.as_array_mut() {
        Some(items) => items.push(item),
        None => *list = json!([item]),
    }
}

fn among(key: &str, values: &[&str]) -> Value {
    json!({ "key": key, "operator": "In", "values": values })
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    /// A chance that grows with the cluster's density.
    fn constrained(&mut self, percent: u32) -> bool {
        self.rng.f64() * 100.0 < f64::from(percent) * self.density
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn some<T: Copy>(&mut self, items: &[T], least: usize) -> Vec<T> {
        let mut items = items.to_vec();
        self.rng.shuffle(&mut items);
        items.truncate(self.rng.usize(least..=items.len()));
        items
    }

    fn add(&mut self, api_version: &str, kind: &str, name: &str, mut object: Value) {
        (object["apiVersion"], object["kind"], object["metadata"]["name"]) =
            (api_version.into(), kind.into(), name.into());
        self.objects.push(object);
    }

    /// The same for every seed, so that an API server's caches of them are never stale.
    fn constants(&mut self) {
        for name in NAMESPACES {
            self.add("v1", "Namespace", name, json!({ "metadata": { "labels": { "colour": name } } }));
        }
        let limits = json!([{ "type": "Container", "defaultRequest": { "cpu": "300m", "memory": "700Mi" } }]);
        self.add(
            "v1",
            "LimitRange",
            "defaults",
            json!({ "metadata": { "namespace": "blue" }, "spec": { "limits": limits } }),
        );
        let runtime = json!({ "handler": "kata", "overhead": { "podFixed": { "cpu": "250m", "memory": "160Mi" } } });
        self.add("node.k8s.io/v1", "RuntimeClass", "kata", runtime);
        let class = json!({
            "provisioner": EBS_DRIVER,
            "volumeBindingMode": "WaitForFirstConsumer",
            "allowedTopologies": [{ "matchLabelExpressions": [{ "key": ZONE, "values": ZONES[1..] }] }],
        });
        self.add("storage.k8s.io/v1", "StorageClass", "late", class);
    }

    fn taint(&mut self) -> Value {
        let effect = self.pick(&["NoSchedule", "NoExecute", "PreferNoSchedule"]);
        json!({ "key": "dedicated", "value": self.pick(&TEAMS), "effect": effect })
    }

    fn pool(&mut self, index: usize) {
        let name = format!("pool{index}");
        let types = self.some(&TYPES.map(|(name, ..)| name), 3);
        let mut requirements = vec![
            among(INSTANCE_TYPE, &types),
            among(ZONE, &self.some(&ZONES, 2)),
            among(CAPACITY_TYPE, &self.some(&["on-demand", "spot"], 1)),
        ];
        let mut spec =
            json!({ "template": { "spec": { "nodeClassRef": { "kind": "EC2NodeClass", "name": "default" } } } });
        if self.chance(20) {
            let key = self.pick(&[INSTANCE_TYPE, "karpenter.k8s.aws/instance-family", ZONE]);
            requirements.push(json!({ "key": key, "operator": "Exists", "minValues": 2 }));
        }
        match self.rng.u32(..4) {
            0 => spec["template"]["metadata"]["labels"]["team"] = self.pick(&TEAMS).into(),
            1 => requirements.push(among("team", &TEAMS)),
            _ => {}
        }
        if index > 0 && self.chance(25) {
            requirements.drain(..3);
            spec["template"]["spec"]["nodeClassRef"] = self.other_class(&name, &types);
        }
        spec["template"]["spec"]["requirements"] = requirements.into();
        spec["template"]["spec"]["startupTaints"] = json!([{ "key": "starting", "effect": "NoSchedule" }]);
        if self.chance(20) {
            spec["template"]["spec"]["taints"] = json!([self.taint()]);
        }
        if self.chance(40) {
            spec["weight"] = self.pick(&[10, 20]).into();
        }
        if self.chance(15) {
            spec["maxPremium"] = self.pick(&["0%", "30%"]).into();
        }
        for (resource, most) in [("cpu", 32), ("nodes", 6), (NVIDIA_GPU, 2)] {
            if self.chance(20) {
                spec["limits"][resource] = self.rng.u32(0..=most).to_string().into();
            }
        }
        self.add("tenon.dev/v1", "NodePool", &name, json!({ "spec": spec }));
    }

    /// Adds an Outpost or Fargate class, and returns the reference to it.
    fn other_class(&mut self, name: &str, types: &[&str]) -> Value {
        let (kind, spec) = if self.chance(70) {
            let slots: Value = types.iter().map(|name| (*name, self.rng.u32(0..3))).collect();
            let arn = format!("arn:aws:outposts:us-east-1:1:outpost/op-{name}");
            ("OutpostNodeClass", json!({ "outpostARN": arn, "zone": self.pick(&ZONES), "slots": slots }))
        } else {
            ("FargateNodeClass", json!({ "podExecutionRoleARN": "role", "namespaces": ["r*"] }))
        };
        self.add("tenon.dev/v1", kind, name, json!({ "spec": spec }));
        json!({ "kind": kind, "name": name })
    }

    fn daemon(&mut self, index: usize) {
        let requests = json!({ "cpu": self.pick(&["50m", "200m", "600m"]), "memory": "128Mi" });
        let mut spec =
            json!({ "containers": [{ "name": "app", "image": "app", "resources": { "requests": requests } }] });
        if self.chance(50) {
            spec["tolerations"] = json!([{ "operator": "Exists" }]);
        }
        if self.chance(50) {
            let terms = json!([{ "matchExpressions": [self.node_expression()] }]);
            spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"] = terms;
        }
        if self.chance(20) {
            spec["containers"][0]["ports"] = json!([{ "containerPort": 80 + index, "hostPort": 80 + index }]);
        }
        let template = json!({ "metadata": { "labels": { "app": "agent" } }, "spec": spec });
        let daemon = json!({ "metadata": { "namespace": "agents" }, "spec": { "template": template } });
        self.add("apps/v1", "DaemonSet", &format!("agent{index}"), daemon);
    }

    fn node(&mut self, index: usize, pools: usize) {
        let name = format!("node{index}");
        let (instance_type, cpus, gibibytes) = self.pick(&TYPES);
        let mut labels = json!({
            HOSTNAME: name, INSTANCE_TYPE: instance_type, CPUS: cpus.to_string(), "kubernetes.io/os": "linux",
            ARCH: if instance_type.starts_with("m6g") { "arm64" } else { "amd64" },
            CAPACITY_TYPE: self.pick(&["on-demand", "spot"]),
        });
        let mut spec = json!({ "unschedulable": self.chance(8) });
        if self.chance(95) {
            labels[ZONE] = self.pick(&ZONES).into();
        }
        if self.chance(40) {
            labels["team"] = self.pick(&TEAMS).into();
        }
        if self.chance(15) {
            push(&mut spec["taints"], self.taint());
        }
        if self.chance(70) {
            labels["tenon.dev/nodepool"] = format!("pool{}", self.rng.usize(..pools)).into();
            if self.chance(75) {
                labels["tenon.dev/initialized"] = "true".into();
            } else {
                push(&mut spec["taints"], json!({ "key": "starting", "effect": "NoSchedule" }));
            }
        }
        let status = json!({
            "capacity": { "cpu": cpus.to_string(), "memory": format!("{}Mi", gibibytes * 950), "pods": "29" },
            "allocatable": {
                "cpu": format!("{}m", cpus * 1000 - 80), "memory": format!("{}Mi", gibibytes * 950 - 700),
                "pods": self.pick(&["6", "29"]),
            },
            "conditions": [{ "type": "Ready", "status": if self.chance(92) { "True" } else { "False" } }],
        });
        self.add("v1", "Node", &name, json!({ "metadata": { "labels": labels }, "spec": spec, "status": status }));
        let drivers = json!([{ "name": EBS_DRIVER, "nodeID": name, "allocatable": { "count": self.rng.u32(1..4) } }]);
        self.add("storage.k8s.io/v1", "CSINode", &name, json!({ "spec": { "drivers": drivers } }));
    }

    /// Pods of one template. Some run already, wherever chance put them.
    fn workload(&mut self, index: usize, nodes: usize) {
        let (namespace, app) = (self.pick(&["red", "red", "blue"]), self.pick(&APPS));
        let owner = format!("set{index}");
        let metadata = json!({
            "namespace": namespace,
            "labels": { "app": app, "revision": self.pick(&["1", "2"]) },
            "ownerReferences": [{ "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner, "controller": true }],
        });
        let mut spec = self.containers();
        self.node_rules(&mut spec);
        self.pod_rules(&mut spec, app);
        let stateful = self.constrained(15);
        let most = self.pick(&[2, 5, 12]);
        for replica in 0..self.rng.usize(1..=most) {
            let name = format!("{owner}-{replica}");
            let mut pod = json!({ "metadata": metadata, "spec": spec });
            if stateful {
                let claim = self.claim(namespace, &name);
                pod["spec"]["volumes"] = json!([{ "name": "data", "persistentVolumeClaim": { "claimName": claim } }]);
            }
            if nodes > 0 && self.chance(20) {
                pod["spec"]["nodeName"] = format!("node{}", self.rng.usize(..nodes)).into();
                self.shrink(&mut pod["spec"]);
                if self.chance(15) {
                    pod["metadata"]["deletionTimestamp"] = "2026-01-14T11:59:00Z".into();
                }
            }
            self.add("v1", "Pod", &name, pod);
        }
    }

    /// A running pod has been through admission, so it must leave nothing to default.
    fn shrink(&mut self, spec: &mut Value) {
        spec["containers"][0]["resources"] = json!({ "requests": self.requests(&["100m", "500m", "1"]) });
        if let Some(fields) = spec.as_object_mut() {
            fields.retain(|key, _| !["runtimeClassName", "resources"].contains(&&**key));
        }
    }

    fn requests(&mut self, cpus: &[&str]) -> Value {
        json!({ "cpu": self.pick(cpus), "memory": self.pick(&["128Mi", "512Mi", "1Gi", "3Gi"]) })
    }

    fn containers(&mut self) -> Value {
        let requests = self.requests(&["100m", "250m", "500m", "900m", "1500m", "3"]);
        let mut spec =
            json!({ "containers": [{ "name": "app", "image": "app", "resources": { "requests": requests } }] });
        let resources = &mut spec["containers"][0]["resources"];
        match self.rng.u32(..20) {
            0 => *resources = json!({}),
            1 => *resources = json!({ "limits": requests }),
            2 => resources["limits"] = json!({ NVIDIA_GPU: "1" }),
            3 => resources["requests"]["ephemeral-storage"] = "6Gi".into(),
            4 => spec["runtimeClassName"] = "kata".into(),
            5 => spec["resources"] = json!({ "requests": { "cpu": "3100m", "memory": "3Gi" } }),
            6..=8 => {
                for name in ["first", "second"] {
                    let resources = json!({ "requests": self.requests(&["100m", "700m"]) });
                    let mut container = json!({ "name": name, "image": "app", "resources": resources });
                    if self.chance(50) {
                        container["restartPolicy"] = "Always".into();
                    }
                    push(&mut spec["initContainers"], container);
                }
            }
            _ => {}
        }
        if self.constrained(12) {
            spec["containers"][0]["ports"] = json!([{
                "containerPort": 80, "hostPort": self.pick(&[80, 81]),
                "hostIP": self.pick(&["0.0.0.0", "10.0.0.1", "10.0.0.2"]), "protocol": self.pick(&["TCP", "TCP", "UDP"]),
            }]);
        }
        if self.chance(25) {
            spec["priority"] = self.pick(&[-5, 100]).into();
        }
        spec
    }

    fn node_expression(&mut self) -> Value {
        match self.rng.u32(..8) {
            0 | 1 => among(ZONE, &self.some(&ZONES, 1)),
            2 => json!({ "key": ZONE, "operator": "NotIn", "values": [self.pick(&ZONES)] }),
            3 => among(self.pick(&[ARCH, "beta.kubernetes.io/arch"]), &[self.pick(&["amd64", "arm64"])]),
            4 => among(CAPACITY_TYPE, &[self.pick(&["on-demand", "spot"])]),
            5 => json!({ "key": CPUS, "operator": self.pick(&["Gt", "Lt"]), "values": [self.pick(&["3", "5"])] }),
            6 => json!({ "key": "team", "operator": self.pick(&["In", "NotIn"]), "values": [self.pick(&TEAMS)] }),
            _ => json!({ "key": "team", "operator": self.pick(&["Exists", "DoesNotExist"]) }),
        }
    }

    fn node_rules(&mut self, spec: &mut Value) {
        if self.constrained(8) {
            spec["nodeSelector"][ZONE] = self.pick(&ZONES).into();
        }
        for _ in 0..2 {
            if self.constrained(15) {
                let term = json!({ "matchExpressions": [self.node_expression()] });
                push(&mut spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"], term);
            }
            if self.constrained(10) {
                let preference = json!({ "matchExpressions": [self.node_expression()] });
                let term = json!({ "weight": self.rng.u32(1..=100), "preference": preference });
                push(&mut spec["affinity"]["nodeAffinity"][PREFERRED], term);
            }
        }
        match self.rng.u32(..5) {
            0 => spec["tolerations"] = json!([{ "key": "dedicated", "operator": "Exists" }]),
            1 => {
                spec["tolerations"] =
                    json!([{ "key": "dedicated", "value": self.pick(&TEAMS), "effect": "NoSchedule" }])
            }
            _ => {}
        }
    }

    /// A topology key and the pods that count, mostly the pod's own app.
    fn term(&mut self, key: &str, own: &str) -> Value {
        let selector = match self.rng.u32(..10) {
            0 => json!({ "matchExpressions": [among("app", &self.some(&APPS, 1))] }),
            1..=3 => json!({ "matchLabels": { "app": self.pick(&APPS) } }),
            _ => json!({ "matchLabels": { "app": own } }),
        };
        let mut term = json!({ "topologyKey": key, "labelSelector": selector });
        if self.chance(15) {
            term["matchLabelKeys"] = json!(["revision"]);
        }
        term
    }

    fn affinity_term(&mut self, own: &str) -> Value {
        let key = self.pick(&[HOSTNAME, HOSTNAME, HOSTNAME, ZONE, ZONE, ARCH, "team"]);
        let mut term = self.term(key, own);
        match self.rng.u32(..12) {
            0 => term["namespaces"] = json!(["red", "blue"]),
            1 => term["namespaceSelector"] = json!({}),
            2 => term["namespaceSelector"] = json!({ "matchLabels": { "colour": "red" } }),
            3 if key == HOSTNAME => {
                term = json!({ "topologyKey": key, "labelSelector": { "matchLabels": { "app": "agent" } } });
                term["namespaces"] = json!(["agents"]);
            }
            _ => {}
        }
        term
    }

    fn pod_rules(&mut self, spec: &mut Value, app: &str) {
        for (key, percent) in [(ZONE, 30), (HOSTNAME, 15), (CAPACITY_TYPE, 5), (ARCH, 4), ("team", 3)] {
            if !self.constrained(percent) {
                continue;
            }
            let mut spread = self.term(key, app);
            spread["maxSkew"] = self.pick(&[1, 1, 2, 3]).into();
            spread["nodeAffinityPolicy"] = self.pick(&["Honor", "Honor", "Ignore"]).into();
            spread["nodeTaintsPolicy"] = self.pick(&["Honor", "Ignore"]).into();
            spread["whenUnsatisfiable"] = self.pick(&["DoNotSchedule", "DoNotSchedule", "ScheduleAnyway"]).into();
            if spread["whenUnsatisfiable"] == "DoNotSchedule" && self.chance(15) {
                spread["minDomains"] = self.rng.u32(2..=4).into();
            }
            push(&mut spec["topologySpreadConstraints"], spread);
        }
        for kind in ["podAffinity", "podAntiAffinity", "podAffinity", "podAntiAffinity"] {
            if self.constrained(8) {
                push(&mut spec["affinity"][kind][REQUIRED], self.affinity_term(app));
            }
            if self.constrained(5) {
                let term = json!({ "weight": self.rng.u32(1..=100), "podAffinityTerm": self.affinity_term(app) });
                push(&mut spec["affinity"][kind][PREFERRED], term);
            }
        }
    }

    /// Adds a claim for one pod, under a name that no other seed uses.
    fn claim(&mut self, namespace: &str, pod: &str) -> String {
        let name = format!("data{}-{pod}", self.seed);
        let mut spec = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Gi" } } });
        if self.provisions_volumes && self.chance(40) {
            spec["storageClassName"] = "late".into();
        } else {
            let reach = among(self.pick(&[ZONE, "topology.ebs.csi.aws.com/zone"]), &[self.pick(&ZONES)]);
            let volume = json!({
                "accessModes": ["ReadWriteOnce"], "capacity": { "storage": "1Gi" },
                "csi": { "driver": EBS_DRIVER, "volumeHandle": name },
                "nodeAffinity": { "required": { "nodeSelectorTerms": [{ "matchExpressions": [reach] }] } },
            });
            self.add("v1", "PersistentVolume", &name, json!({ "spec": volume }));
            spec["volumeName"] = name.as_str().into();
        }
        self.add("v1", "PersistentVolumeClaim", &name, json!({ "metadata": { "namespace": namespace }, "spec": spec }));
        name
    }
}
