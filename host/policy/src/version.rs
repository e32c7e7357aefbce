//! A module with a config that it accepts: what it has answered so far, and how it has been failing.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ahash::AHashSet;
use jiff::Timestamp;
use lru::LruCache;
use tenon_model::{Openings, PolicyId, PoolOfferings, PoolSelection, PricedNode, Shape, Text};

use crate::backoff::{Backoff, Rest};
use crate::call::{Hook, Question};
use crate::lock::lock;
use crate::sandbox::Module;
use crate::settings::Refusal;
use crate::{wire, wit};

/// How many answers are kept, unless some decision has needed more.
const KEPT_ANSWERS: usize = 1024;

pub struct Version {
    pub id: PolicyId,
    pub module: Arc<Module>,
    pub config: Text,
    memory: Mutex<Memory>,
}

/// Why a policy has no live version. It then fails at each hook that it may have.
#[derive(Clone, Debug)]
pub struct NotLoaded {
    pub why: Text,
    /// Known if the module has loaded, and only its config was refused.
    pub hooks: Option<Vec<Hook>>,
}

impl NotLoaded {
    pub fn because(why: impl Into<Text>) -> Self {
        Self { why: why.into(), hooks: None }
    }

    pub(crate) fn may_have(&self, hook: Hook) -> bool {
        self.hooks.as_ref().is_none_or(|hooks| hooks.contains(&hook))
    }
}

#[derive(Clone)]
pub(crate) enum Known {
    PoolSelection(Arc<PoolSelection>),
    Prices(Arc<[f64]>),
    /// A pool's latest prices, with the offerings that they were given for.
    LastPrices(Arc<PoolOfferings>, Arc<[f64]>),
    /// `None` if the policy gave no forecast.
    Openings(Option<Arc<Openings>>),
    /// A permission or a verdict, which holds only for a while.
    Consent {
        given: bool,
        reason: Text,
        until: Option<Timestamp>,
        valid: std::ops::Range<Timestamp>,
    },
}

struct Memory {
    answers: LruCache<u128, Known, ahash::RandomState>,
    /// The most answers that one batch of questions has needed.
    most_in_use: usize,
    pool_selections: AHashSet<Arc<PoolSelection>>,
    backoff: Backoff,
}

impl Version {
    pub fn new(id: PolicyId, module: Arc<Module>, config: Text) -> Result<Self, Refusal> {
        if id.namespace.is_some() && module.hooks == [Hook::Pricing] {
            return Err(Refusal::module("it only sets prices, which a TeamPolicy may not; use it in a PlatformPolicy"));
        }
        module.check_config(&config).map_err(|refusal| Refusal { hooks: Some(module.hooks.to_vec()), ..refusal })?;
        let answers = LruCache::unbounded_with_hasher(ahash::RandomState::new());
        Ok(Self {
            id,
            module,
            config,
            memory: Mutex::new(Memory {
                answers,
                most_in_use: 0,
                pool_selections: AHashSet::new(),
                backoff: Backoff::default(),
            }),
        })
    }

    /// Whether the hook is ever called. A team's pricing hook is not.
    pub fn has(&self, hook: Hook) -> bool {
        self.module.hooks.contains(&hook) && (hook != Hook::Pricing || self.id.namespace.is_none())
    }

    /// Puts one plain question to each hook, to find a broken version before it replaces a working one.
    pub fn trial(&self, offered: &PoolOfferings, now: Timestamp) -> Result<(), Refusal> {
        let requests = [("cpu", 1000), ("memory", 1 << 30)].into_iter().collect();
        let shape = Shape {
            namespace: self.id.namespace.clone().unwrap_or("default".into()),
            owner: Some("Deployment/trial".into()),
            requests,
            ..Shape::default()
        };
        let (config, workloads, now) =
            (self.config.to_string(), vec![self.module.reads.workload(&shape)], now.as_second());
        let pods = vec![wit::Pod {
            name: "trial".into(),
            workload: 0,
            node: "trial".into(),
            started_at: Some(now - 3600),
            extra: Vec::new(),
        }];
        let node = PricedNode {
            name: "trial".into(),
            pool: offered.pool.name.clone(),
            instance_type: "m5.large".into(),
            zone: "us-east-1a".into(),
            capacity_type: "on-demand".into(),
            price_per_hour: 0.096,
            created_at: Timestamp::from_second(now - 3600).ok(),
        };
        for hook in Hook::ALL.into_iter().filter(|&hook| self.has(hook)) {
            let (config, workloads, pods, extra) = (config.clone(), workloads.clone(), pods.clone(), Vec::new());
            let question = match hook {
                Hook::Instances => Question::Instances(wit::InstancesRequest {
                    config,
                    workloads,
                    catalog: wire::catalog(offered),
                    extra,
                }),
                Hook::Pricing => {
                    Question::Pricing(wit::PricingRequest { config, catalog: wire::catalog(offered), extra })
                }
                Hook::Maintenance => Question::Maintenance(wit::MaintenanceRequest {
                    config,
                    now,
                    reason: "Drifted".into(),
                    workloads,
                    pods,
                    extra,
                }),
                Hook::Consolidation => {
                    let (removed, added, recent_evictions) = (vec![wire::node(&node)], Vec::new(), Vec::new());
                    Question::Consolidation(wit::ConsolidationRequest {
                        config,
                        now,
                        removed,
                        added,
                        savings_per_hour: node.price_per_hour,
                        workloads,
                        pods,
                        recent_evictions,
                        extra,
                    })
                }
            };
            self.module.call(&question).result.map_err(|error| {
                Refusal::module(format!("its {} hook failed a trial question: {error}", hook.name()))
            })?;
        }
        Ok(())
    }

    pub(crate) fn recall(&self, key: u128) -> Option<Known> {
        lock(&self.memory).answers.get(&key).cloned()
    }

    /// Forgets old answers, keeping at least the `in_use` latest. A small batch leaves a large one's alone.
    pub(crate) fn tidy(&self, in_use: usize) {
        let mut memory = lock(&self.memory);
        memory.most_in_use = memory.most_in_use.max(in_use);
        // Room for each hook that asks by workload, and for one change of a pool's offerings.
        let capacity = NonZeroUsize::MIN.saturating_add(KEPT_ANSWERS + 3 * memory.most_in_use);
        memory.answers.resize(capacity);
        memory.pool_selections.retain(|selection| Arc::strong_count(selection) > 1);
    }

    pub(crate) fn learn(&self, subject: &Text, answers: impl IntoIterator<Item = (u128, Known)>) {
        lock(&self.memory).backoff.succeed(subject);
        self.remember(answers);
    }

    pub(crate) fn remember(&self, answers: impl IntoIterator<Item = (u128, Known)>) {
        let mut memory = lock(&self.memory);
        for (key, mut known) in answers {
            // Workloads that get the same selection then share its masks in the planner.
            if let Known::PoolSelection(selection) = &mut known {
                match memory.pool_selections.get(selection) {
                    Some(equal) => *selection = equal.clone(),
                    None => drop(memory.pool_selections.insert(selection.clone())),
                }
            }
            memory.answers.put(key, known);
        }
    }

    /// Returns how long the subject now rests.
    pub(crate) fn fail(&self, subject: &Text, message: &str) -> Duration {
        lock(&self.memory).backoff.fail(subject, message)
    }

    /// The last failure, unless a call has succeeded since.
    pub(crate) fn rest(&self, subject: &Text) -> Option<Rest> {
        lock(&self.memory).backoff.rest(subject)
    }
}
