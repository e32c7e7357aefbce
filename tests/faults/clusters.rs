//! Small, ordinary clusters with an eventful start. The pool `default` has no limit, and is never deleted.

use std::sync::LazyLock;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use tenon_machine::{Fault, FaultKind, Times};
use tenon_manifests::Input;
use tenon_model::{Catalog, Change, Deadline, Policies, Portion, Selector, Text};
use tenon_scenario::{Action, Mishap, NodeChoice, Profile, Scenario, When};
use tenon_sim::Setup;
use tenon_tests::manifests::*;
use tenon_tests::simulation;

use super::dice::pick;
use super::teams::{PICKY, TEAMS};

pub const START: Timestamp = Timestamp::constant(1_767_571_200, 0);
/// Events and faults end then. Only a machine that has broken for good stays so.
pub const CALM: Timestamp = Timestamp::constant(1_767_571_200 + 3 * 3600, 0);
pub const MAX_HOLD: SignedDuration = SignedDuration::from_hours(2);
pub const GPU_POOL: &str = "gpu";
const GPU_TYPE: &str = "g4dn.xlarge";
const TYPES: [&str; 5] = ["m5.large", "m5.xlarge", "m5.2xlarge", "c5.xlarge", "r5.large"];

/// A DaemonSet's name and its toleration.
type NetworkPlugin = (&'static str, &'static str);
const VPC_CNI: NetworkPlugin = ("aws-node", "{operator: Exists}");
const FLANNEL: NetworkPlugin = ("kube-flannel-ds", "{operator: Exists, effect: NoSchedule}");

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let types = tenon_manifests::embedded_catalog().types.into_iter();
    Catalog { types: types.filter(|it| TYPES.contains(&&*it.name) || &*it.name == GPU_TYPE).collect() }
});

pub struct RandomCluster {
    pub manifests: Vec<Manifest>,
    pub scenario: Scenario,
    network_plugin: Option<NetworkPlugin>,
    pools: Vec<&'static str>,
    /// The Deployments and StatefulSets.
    apps: Vec<Text>,
    random: Rng,
    /// Tenon stops repairs while many of a pool's nodes are unhealthy, so only one in a run stays so for good.
    has_lasting_damage: bool,
}

impl RandomCluster {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let times = Times {
            pod_start: SignedDuration::from_secs(pick(&mut random, &[2, 10, 90])),
            pod_stop: SignedDuration::from_secs(pick(&mut random, &[1, 5, 60])),
            memory_error: pick(&mut random, &[0.02, 0.02, -0.03]),
            ..Times::default()
        };
        let scenario = Scenario {
            start: START,
            duration: Some(SignedDuration::from_hours(10)),
            spot_lifetime: Some(SignedDuration::from_hours(4)),
            times,
            ..Scenario::default()
        };
        let network_plugin = pick(&mut random, &[Some(VPC_CNI), Some(FLANNEL), None]);
        let (manifests, pools, apps) = (vec![class()], Vec::new(), Vec::new());
        let mut cluster = Self { manifests, scenario, network_plugin, pools, apps, random, has_lasting_damage: false };
        cluster.add_pools();
        cluster.add_daemons();
        (0..cluster.random.usize(2..=6)).for_each(|index| cluster.add_app(&format!("app{index}")));
        cluster.add_job();
        (0..10).for_each(|_| cluster.add_routine_event());
        (0..cluster.random.usize(..6)).for_each(|_| cluster.add_mishap());
        cluster.add_platform_events();
        cluster
    }

    /// Whether the policy of the team `picky` comes to refuse every type.
    pub fn turns_picky(&self) -> bool {
        self.scenario.events.iter().any(|(_, action)| matches!(action, Action::SwapPolicy(_)))
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        pick(&mut self.random, items)
    }

    fn pool(&mut self, name: &'static str, types: &str) -> Manifest {
        self.pools.push(name);
        let mut budgets = vec![format!("{{nodes: '{}'}}", self.pick(&["1", "1", "2", "3", "34%"]))];
        for more in [
            "{nodes: '1', reasons: [Drifted]}",
            "{nodes: '1', reasons: [Underutilized, Empty]}",
            "{nodes: '0', schedule: '10 * * * *', duration: 10m}",
        ] {
            budgets.extend(self.one_in(4).then(|| more.into()));
        }
        self.random.shuffle(&mut budgets);
        let (wait, budgets) = (self.pick(&["0s", "2m", "Never"]), budgets.join(", "));
        let rules = format!(
            "{{consolidateAfter: {wait}, budgets: [{budgets}], maxHold: 2h, maxStaged: '2', canary: {{soak: 10m}}}}"
        );
        // Flannel could never start under a NoExecute taint that only goes once the node is Ready.
        let effect = if self.network_plugin == Some(FLANNEL) { "NoSchedule" } else { "NoExecute" };
        let taints =
            ["{key: example.com/mesh, effect: NoSchedule}", &format!("{{key: example.com/cache, effect: {effect}}}")];
        let startup_taints = taints[..self.pick(&[0, 0, 1, 2])].join(", ");
        open_pool(name)
            .require(TYPE, "In", types)
            .require(CAPACITY, "In", self.pick(&["on-demand", "on-demand", "spot, on-demand"]))
            .require(ZONE, "In", &[A, B, C].join(","))
            .spec(&format!("startupTaints: [{startup_taints}]"))
            .with("spec.disruption", &rules)
    }

    fn add_pools(&mut self) {
        let types = &TYPES.join(", ");
        let mut pools = vec![self.pool("default", types)];
        if self.one_in(2) {
            let limits = self.pick(&["cpu: 8", "cpu: 16", "nodes: 2"]);
            pools.push(self.pool("first", types).weight(10).limits(limits));
        }
        if self.one_in(4) {
            pools.push(self.pool(GPU_POOL, GPU_TYPE).taint("nvidia.com/gpu", "NoSchedule"));
            let trainer = pods("trainer", self.random.u32(1..=2), "1")
                .container("resources: {limits: {nvidia.com/gpu: 1}}")
                .spec("tolerations: [{key: nvidia.com/gpu, operator: Exists}]");
            self.add_workload("trainer", trainer);
        }
        self.manifests.extend(pools);
    }

    fn add_daemons(&mut self) {
        let plugin = self.network_plugin.map(|(name, toleration)| {
            let spec = format!("{{priorityClassName: system-node-critical, tolerations: [{toleration}]}}");
            daemon(name, "50m").namespace("kube-system").spec(&spec)
        });
        let agent = self.one_in(2).then(|| daemon("agent", "100m"));
        self.manifests.extend(plugin.into_iter().chain(agent));
    }

    fn add_app(&mut self, name: &str) {
        let (replicas, cpu) = (self.random.u32(1..=6), self.pick(&["250m", "700m", "1500m", "3"]));
        let claims = "[{metadata: {name: data}, spec: {storageClassName: gp3}}]";
        let app = match self.random.u8(..9) {
            0 => pods(name, replicas, cpu).spread(ZONE, name, ""),
            1 => pods(name, replicas, cpu).apart(HOST, name),
            2 => stateful_set(name, replicas, cpu).with("spec.podManagementPolicy", "Parallel"),
            3 => {
                let class = "{provisioner: ebs.csi.aws.com, volumeBindingMode: WaitForFirstConsumer}";
                self.manifests.push(object("storage.k8s.io/v1", "StorageClass", "gp3", class));
                stateful_set(name, replicas, cpu).with("spec.volumeClaimTemplates", claims)
            }
            4 => pods(name, 1, cpu).annotations("tenon.dev/surge: 'true'"),
            5 => pods(name, replicas, cpu)
                .annotations(&format!("{}: '0'", tenon_model::keys::DELETION_COST))
                .with("spec.strategy.rollingUpdate", "{maxSurge: 0, maxUnavailable: 1}"),
            _ => pods(name, replicas, cpu),
        };
        let memory = self.pick(&["256Mi", "1Gi", "3400Mi"]);
        self.add_workload(name, app.requests(&format!("memory: {memory}")));
    }

    fn add_workload(&mut self, name: &str, workload: Manifest) {
        let team = self.pick(&TEAMS);
        self.manifests.push(workload.namespace(team));
        if self.one_in(3) {
            // The last allows no eviction, ever.
            let allowance = self.pick(&[
                "maxUnavailable: 1",
                "maxUnavailable: 1",
                "maxUnavailable: 50%",
                "minAvailable: 1",
                "maxUnavailable: 0",
            ]);
            self.manifests.push(pod_budget(name, allowance).namespace(team));
        }
        self.apps.push(format!("{team}/{name}").into());
    }

    fn add_job(&mut self) {
        if self.one_in(3) {
            let (team, parallelism) = (self.pick(&TEAMS), self.random.u32(1..=3));
            let spec = format!("spec: {{parallelism: {parallelism}, completions: 4, template: {{}}}}");
            let container = "{name: job, image: job, resources: {requests: {cpu: 1}}}";
            let job = object("batch/v1", "Job", "job", &spec)
                .spec(&format!("{{restartPolicy: Never, containers: [{container}]}}"));
            self.manifests.push(job.namespace(team));
            let run_time = Some(SignedDuration::from_mins(self.random.i64(1..40)));
            self.scenario.profiles.insert(format!("{team}/job").into(), Profile { run_time, ..Profile::default() });
        }
    }

    /// A time since the start, which leaves half an hour until the calm.
    fn moment(&mut self) -> SignedDuration {
        SignedDuration::from_secs(self.random.i64(0..150 * 60))
    }

    fn at(&mut self, moment: SignedDuration, action: Action) {
        self.scenario.events.push((When::After(moment), action));
    }

    fn add_routine_event(&mut self) {
        let app = self.apps[self.random.usize(..self.apps.len())].clone();
        let (moment, lasts) = (self.moment(), SignedDuration::from_mins(self.random.i64(1..30)));
        let action = match self.random.u8(..12) {
            0 | 1 => Action::Upgrade("default".into()),
            2 | 3 => Action::Rollout(app),
            4 => Action::LoseZone(self.pick(&[A, B, C]).into(), lasts),
            5 | 6 => Action::SellOut((0..3).map(|_| self.pick(&TYPES).into()).collect(), lasts),
            _ => Action::Scale(app, self.random.u32(..8)),
        };
        self.at(moment, action);
    }

    fn add_mishap(&mut self) {
        let (moment, pool) = (self.moment(), pick(&mut self.random, &self.pools));
        let strike = |count, mishap| Action::Strike(NodeChoice::OfPool(pool.into(), count), mishap);
        let mishap = match self.random.u8(..16) {
            0 => Mishap::InstanceLost,
            1 => Mishap::NodeDeleted { force: false },
            2 => Mishap::ScheduledMaintenance(SignedDuration::from_mins(self.random.i64(10..200))),
            3 | 4 => {
                // The kubelet is back to register again either before the controller has acted, or after.
                let restart = SignedDuration::from_millis(self.pick(&[1, 50, 20_000]));
                self.at(moment, strike(u32::MAX, Mishap::Fault(Fault::lasting(FaultKind::KubeletRestart, restart))));
                Mishap::NodeDeleted { force: true }
            }
            _ => Mishap::Fault(self.fault(CALM.duration_since(START) - moment)),
        };
        self.at(moment, strike(1, mishap));
    }

    /// A fault of a node that has joined. One that Tenon cannot see ends in the time that is left.
    fn fault(&mut self, left: SignedDuration) -> Fault {
        use FaultKind::*;
        let lasts = SignedDuration::from_secs(self.random.i64(10..3600)).min(left);
        match self.pick(FaultKind::ALL) {
            // The first two strike only at a launch, so commoner faults take their turns.
            NeverJoins => Reboot.into(),
            StartupTaintStays => self.damage(Death, lasts),
            kind @ (KubeletRestart | OutOfcpu | Reboot | MemoryPressure) => kind.into(),
            kind @ (PodsFail | DeviceMissing | DiskPressure | LostLink) => Fault::lasting(kind, lasts),
            kind @ (NotReady
            | KernelNotReady
            | NetworkingNotReady
            | StorageNotReady
            | ContainerRuntimeNotReady
            | AcceleratedHardwareNotReady
            | Death) => self.damage(kind, lasts),
        }
    }

    fn damage(&mut self, kind: FaultKind, lasts: SignedDuration) -> Fault {
        if std::mem::replace(&mut self.has_lasting_damage, true) { Fault::lasting(kind, lasts) } else { kind.into() }
    }

    fn add_platform_events(&mut self) {
        if self.one_in(3) {
            let moment = self.moment();
            let deadline = Deadline {
                name: "fix".into(),
                nodes: Selector::default(),
                created_before: Some(START + moment),
                at: START + moment + SignedDuration::from_mins(self.random.i64(0..120)),
                pace: self.pick(&[Portion::Count(3), Portion::Percent(50), Portion::Percent(100)]),
                overrides_pod_budgets: self.random.bool(),
                audit: false,
                message: "A fix.".into(),
            };
            self.at(
                moment,
                Action::Apply("NodeDeadline".into(), Box::new(Change::Deadline(deadline.name.clone(), Some(deadline)))),
            );
        }
        for pool in self.pools.clone().into_iter().skip(1) {
            let moment = self.moment();
            if self.one_in(4) {
                self.at(moment, Action::Delete("NodePool".into(), Box::new(Change::Pool(pool.into(), None))));
            }
        }
        if self.one_in(2) {
            let moment = self.moment();
            self.at(moment, Action::SwapPolicy(format!("TeamPolicy {PICKY}/rules").into()));
        }
    }
}

pub fn read(manifests: &[Manifest]) -> Input {
    simulation::read(&CATALOG, manifests)
}

pub fn setup_of<'a>(manifests: &[Manifest], scenario: Scenario, policies: Vec<&'a dyn Policies>) -> Setup<'a> {
    let plain = simulation::setup(&mut read(manifests), policies[0]);
    Setup { scenario, policies, ..plain }
}
