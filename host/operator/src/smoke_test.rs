//! `tenon smoke-test`: has a running operator launch one node, run a pod on it and drain it.

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use kube::Client;
use kube::api::{DeleteParams, ListParams, PostParams};
use serde_json::{Value, json};
use tenon_model::keys;

use crate::doctor::list;
use crate::home::connect;
use crate::kind::{self, Kind};
use crate::watch;

/// Of its NodePool and its pod, and the key of the taint that keeps other pods off.
const NAME: &str = "tenon-smoke-test";
const POLL: Duration = Duration::from_secs(1);

pub struct SmokeTest {
    pub class: String,
    pub is_outpost: bool,
    /// For the pod.
    pub namespace: Option<String>,
    pub image: String,
    /// For each step.
    pub timeout: Duration,
}

struct Run<'a, F> {
    test: &'a SmokeTest,
    client: Client,
    namespace: String,
    say: F,
}

/// What a step waits for: its result, or what there is instead.
type Progress = Result<String, String>;

impl SmokeTest {
    /// Removes what it has made, also after a failure and when `stop` returns.
    pub async fn run(&self, say: impl Fn(String), stop: impl Future<Output = ()>) -> anyhow::Result<()> {
        let (client, namespace) = connect(self.namespace.clone()).await?;
        let run = Run { test: self, client, namespace, say };
        let class = run.get(self.class_kind(), &self.class).await?;
        let class =
            class.with_context(|| format!("there is no {} {}; give --class", self.class_kind().name, self.class))?;
        if run.get(Kind::NODE_POOL, NAME).await?.is_some() {
            bail!("another smoke test runs, or was killed; run: kubectl delete nodepools.tenon.dev {NAME}");
        }
        let tried = tokio::select! {
            tried = run.steps() => tried,
            () = stop => Err(anyhow::anyhow!("the smoke test was stopped")),
        };
        let cleaned = run.clean_up(&class).await;
        tried.and(cleaned)
    }

    fn class_kind(&self) -> Kind {
        Kind::CLASSES[usize::from(self.is_outpost)].0
    }

    fn pool(&self) -> Value {
        let requirements = json!([
            { "key": keys::CAPACITY_TYPE, "operator": "In", "values": [keys::ON_DEMAND] },
            { "key": "karpenter.k8s.aws/instance-memory", "operator": "Gt", "values": ["2047"] },
        ]);
        let template = json!({
            "nodeClassRef": { "kind": self.class_kind().name, "name": self.class },
            "requirements": requirements,
            "taints": [{ "key": NAME, "effect": "NoSchedule" }],
        });
        let spec = json!({ "template": { "spec": template }, "limits": { "nodes": "1" } });
        json!({ "apiVersion": "tenon.dev/v1", "kind": "NodePool", "metadata": { "name": NAME }, "spec": spec })
    }

    fn pod(&self) -> Value {
        let container = json!({
            "name": "pause",
            "image": self.image,
            "resources": { "requests": { "cpu": "10m", "memory": "64Mi" }, "limits": { "memory": "64Mi" } },
            "securityContext": { "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] } },
        });
        let spec = json!({
            "containers": [container],
            "nodeSelector": { keys::POOL: NAME },
            "tolerations": [{ "key": NAME, "operator": "Exists" }],
            "automountServiceAccountToken": false,
            "securityContext": { "runAsNonRoot": true, "runAsUser": 65535, "seccompProfile": { "type": "RuntimeDefault" } },
        });
        json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": NAME }, "spec": spec })
    }
}

impl<F: Fn(String)> Run<'_, F> {
    async fn steps(&self) -> anyhow::Result<()> {
        let pod = format!("{}/{NAME}", self.namespace);
        self.create(Kind::NODE_POOL, None, self.test.pool()).await?;
        self.step("The class is ready", async || {
            let pool = self.get(Kind::NODE_POOL, NAME).await?.unwrap_or_default();
            Ok(match condition(&pool, "Ready") {
                Some(ready) if ready["status"] == "True" => Ok(self.test.class.clone()),
                Some(ready) => Err(text(&ready["message"])),
                None => Err("the operator has not answered; check that it runs".into()),
            })
        })
        .await?;
        self.create(Kind::POD, Some(&self.namespace), self.test.pod()).await?;
        let instance = |it: &Value| format!("{}, {}", text(&it["instanceType"]), text(&it["providerID"]));
        self.claim_step("An instance is launched", "Launched", instance).await?;
        self.claim_step("Its node has joined", "Registered", |it| text(&it["nodeName"])).await?;
        self.claim_step("The node is ready for pods", "Initialized", |it| text(&it["nodeName"])).await?;
        self.step("A pod runs on it", async || {
            let status = &self.get(Kind::POD, &pod).await?.unwrap_or_default()["status"];
            let waiting = text(&status["containerStatuses"][0]["state"]["waiting"]["message"]);
            Ok(if status["phase"] == "Running" { Ok(pod.clone()) } else { Err(format!("it is pending. {waiting}")) })
        })
        .await?;
        for claim in self.claims().await? {
            self.delete(Kind::NODE_CLAIM, &text(&claim["metadata"]["name"])).await?;
        }
        self.step("The drain has evicted the pod", async || {
            Ok(self.get(Kind::POD, &pod).await?.map_or(Ok(pod.clone()), |_| Err("it is still there".into())))
        })
        .await
    }

    async fn clean_up(&self, class: &Value) -> anyhow::Result<()> {
        self.delete(Kind::POD, &format!("{}/{NAME}", self.namespace)).await?;
        self.delete(Kind::NODE_POOL, NAME).await?;
        self.step("No instance is left", async || {
            let names = Vec::from_iter(self.claims().await?.iter().map(|it| text(&it["metadata"]["name"])));
            for name in &names {
                self.delete(Kind::NODE_CLAIM, name).await?;
            }
            let left = || format!("NodeClaim {} is still there, and its instance may cost money", names.join(", "));
            Ok(if names.is_empty() { Ok("the NodePool and the pod are deleted too".into()) } else { Err(left()) })
        })
        .await?;
        (self.say)(match class["status"]["instanceProfile"].as_str() {
            Some(profile) => format!(
                "Left behind, at no cost: the class's instance profile {profile}, and launch templates named tenon-*, \
                 which the operator deletes once they are unused."
            ),
            None => "Nothing is left behind.".into(),
        });
        Ok(())
    }

    async fn claim_step(&self, title: &str, kind: &str, describe: impl Fn(&Value) -> String) -> anyhow::Result<()> {
        self.step(title, async || {
            let pool = self.get(Kind::NODE_POOL, NAME).await?.unwrap_or_default();
            if let Some(failed) = condition(&pool, "NodeRegistrationHealthy").filter(|it| it["status"] == "False") {
                bail!("{}", text(&failed["message"]));
            }
            let claims = self.claims().await?;
            match claims.iter().find(|claim| condition(claim, kind).is_some_and(|it| it["status"] == "True")) {
                Some(claim) => Ok(Ok(describe(&claim["status"]))),
                None => self.last_warning().await.map(Err),
            }
        })
        .await
    }

    async fn step(&self, title: &str, look: impl AsyncFn() -> anyhow::Result<Progress>) -> anyhow::Result<()> {
        let started = Instant::now();
        let why = loop {
            match look().await {
                Ok(Ok(result)) => {
                    (self.say)(format!("ok      {title}, after {}s: {result}", started.elapsed().as_secs()));
                    return Ok(());
                }
                Ok(Err(_)) if started.elapsed() < self.test.timeout => tokio::time::sleep(POLL).await,
                Ok(Err(why)) => break why,
                Err(error) => break format!("{error:#}"),
            }
        };
        (self.say)(format!("failed  {title}, after {}s: {why}", started.elapsed().as_secs()));
        bail!("the smoke test failed")
    }

    async fn last_warning(&self) -> anyhow::Result<String> {
        let which = ListParams::default().fields("type=Warning,source=tenon");
        let events = Kind::EVENT.api(&self.client, None).list(&which).await.map_err(in_words)?;
        let is_its = |it: &Value| text(&it["involvedObject"]["name"]).starts_with(NAME);
        let own = events.into_iter().map(|it| watch::json(Kind::EVENT, it)).filter(is_its);
        let last = own.max_by_key(|it| text(&it["metadata"]["creationTimestamp"]));
        Ok(last.map_or("the operator has given no reason; see its log".into(), |it| text(&it["message"])))
    }

    async fn claims(&self) -> anyhow::Result<Vec<Value>> {
        Ok(list(&self.client, Kind::NODE_CLAIM)
            .await?
            .into_iter()
            .filter(|it| it["spec"]["nodePool"] == NAME)
            .collect())
    }

    async fn get(&self, kind: Kind, id: &str) -> anyhow::Result<Option<Value>> {
        let (api, name) = kind.locate(&self.client, id);
        Ok(api.get_opt(name).await.map_err(in_words)?.map(|it| watch::json(kind, it)))
    }

    async fn create(&self, kind: Kind, namespace: Option<&str>, object: Value) -> anyhow::Result<()> {
        let created = kind.api(&self.client, namespace).create(&PostParams::default(), &kind::object(object)?).await;
        created.map(drop).map_err(in_words)
    }

    async fn delete(&self, kind: Kind, id: &str) -> anyhow::Result<()> {
        let (api, name) = kind.locate(&self.client, id);
        match api.delete(name, &DeleteParams::default()).await {
            Err(error) if kind::code(&error) != Some(404) => Err(in_words(error)),
            _ => Ok(()),
        }
    }
}

fn in_words(error: kube::Error) -> anyhow::Error {
    anyhow::anyhow!(kind::in_words(&error))
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    object["status"]["conditions"].as_array()?.iter().find(|it| it["type"] == kind)
}
