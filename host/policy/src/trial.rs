//! Tries a new version before it replaces a working one.

use std::collections::BTreeSet;

use jiff::Timestamp;
use tenon_model::{Pod, PoolOfferings, PricedNode, Replicas};

use crate::call::{Hook, Question};
use crate::settings::Refusal;
use crate::version::Version;
use crate::{wire, wit};

/// Of the workloads that the new version can tell apart.
const MOST_WORKLOADS: usize = 16;

pub struct Trial<'a> {
    pub offered: &'a PoolOfferings,
    /// Those that the new version will govern.
    pub pods: &'a [&'a Pod],
    pub now: Timestamp,
}

impl Trial<'_> {
    /// What the live version fails at too is no reason to keep that one.
    pub fn run(&self, new: &Version, live: &Version) -> Result<(), Refusal> {
        let mut seen = BTreeSet::new();
        let is_new = |pod: &&&Pod| seen.insert(new.reads.key(&pod.shape, &wire::Facts::default()));
        let examples: Vec<Option<&Pod>> =
            self.pods.iter().filter(is_new).take(MOST_WORKLOADS).map(|it| Some(*it)).collect();
        for hook in Hook::ALL.into_iter().filter(|&hook| new.has(hook)) {
            for &pod in if matches!(hook, Hook::Pricing | Hook::Limits) { &[None] } else { &examples[..] } {
                let ask = |version: &Version| version.module.call(&self.question(hook, version, pod)).result;
                let Err(error) = ask(new) else { continue };
                if !live.has(hook) || ask(live).is_ok() {
                    let about = pod.map(|pod| format!(" about {}", wire::name_of(&pod.shape))).unwrap_or_default();
                    let name = hook.name();
                    return Err(Refusal::module(format!("its {name} hook failed a trial question{about}: {error}")));
                }
            }
        }
        Ok(())
    }

    fn question(&self, hook: Hook, version: &Version, pod: Option<&Pod>) -> Question {
        let (config, extra, now) = (version.config.to_string(), version.extra(), self.now.as_second());
        let facts = wire::Facts { replicas: Replicas::ALONE, ..Default::default() };
        let describe = |pod: &Pod| version.reads.workload(&pod.shape, &facts);
        let (workloads, pods) = (Vec::from_iter(pod.map(describe)), Vec::from_iter(pod.map(|pod| wire::pod(pod, 0))));
        let catalog = || wire::catalog(self.offered);
        match hook {
            Hook::Instances => {
                Question::Instances(wit::InstancesRequest { config, workloads, catalog: catalog(), extra })
            }
            Hook::Pricing => Question::Pricing(wit::PricingRequest { config, catalog: catalog(), extra }),
            Hook::Limits => {
                let namespace = version.id.namespace.as_deref().unwrap_or("default").into();
                Question::Limits(wit::LimitsRequest { config, namespace, extra })
            }
            Hook::Maintenance => {
                let reason = "Drifted".into();
                Question::Maintenance(wit::MaintenanceRequest { config, now, reason, workloads, pods, extra })
            }
            Hook::Consolidation => {
                let node = self.node();
                Question::Consolidation(wit::ConsolidationRequest {
                    config,
                    now,
                    removed: vec![wire::node(&node)],
                    added: Vec::new(),
                    savings_per_hour: node.price_per_hour,
                    workloads,
                    pods: pods.into_iter().map(|pod| wit::Pod { extra: wire::destination(&node), ..pod }).collect(),
                    recent_evictions: Vec::new(),
                    extra,
                })
            }
        }
    }

    fn node(&self) -> PricedNode {
        PricedNode {
            name: "trial".into(),
            pool: self.offered.pool.name.clone(),
            instance_type: "m5.large".into(),
            zone: "us-east-1a".into(),
            capacity_type: "on-demand".into(),
            price_per_hour: 0.096,
            created_at: Timestamp::from_second(self.now.as_second() - 3600).ok(),
        }
    }
}
