//! A module with a config that it accepts: what it has answered so far, and how it has been failing.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ahash::AHashSet;
use jiff::Timestamp;
use lru::LruCache;
use tenon_model::{Openings, PolicyData, PolicyId, PoolOfferings, PoolSelection, Text};

use crate::activity::Activity;
use crate::backoff::{Backoff, Rest};
use crate::call::Hook;
use crate::lock::lock;
use crate::sandbox::Module;
use crate::settings::Refusal;
use crate::wire::{self, Reads};
use crate::{limits, wit};

/// How many answers are kept, unless some decision has needed more.
const KEPT_ANSWERS: usize = 1024;

pub struct Version {
    pub id: PolicyId,
    pub module: Arc<Module>,
    pub config: Text,
    pub data: PolicyData,
    /// These two are what the module needs under this config.
    pub hooks: Vec<Hook>,
    pub reads: Reads,
    /// It changes with the module, the config or the data.
    pub revision: u64,
    memory: Mutex<Memory>,
    pub(crate) activity: Mutex<Activity>,
    /// The last call that failed, as a [`crate::Recording`] in JSON.
    pub(crate) failed_call: Mutex<Option<Vec<u8>>>,
}

/// Why a policy has no live version. It then fails at each hook that it may have.
#[derive(Clone, Debug, PartialEq)]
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
    Limits(tenon_model::StatedLimits),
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
    pub fn new(id: PolicyId, module: Arc<Module>, config: Text, data: PolicyData) -> Result<Self, Refusal> {
        if id.namespace.is_some() && module.hooks == [Hook::Pricing] {
            return Err(Refusal::module("it only sets prices, which a TeamPolicy may not; use it in a PlatformPolicy"));
        }
        module.check_config(&config).map_err(|refusal| Refusal { hooks: Some(module.hooks.to_vec()), ..refusal })?;
        let (hooks, reads) = module.needs(&config).map_err(Refusal::module)?;
        if data.iter().map(|(key, text)| key.len() + text.len()).sum::<usize>() > limits::DATA_BYTES {
            let message =
                format!("the ConfigMaps hold more than {} MiB together; shorten them", limits::DATA_BYTES >> 20);
            return Err(Refusal { hooks: Some(hooks), ..Refusal::data(message) });
        }
        let revision =
            xxhash_rust::xxh3::xxh3_64(serde_json::json!([module.digest, config, data]).to_string().as_bytes());
        let answers = LruCache::unbounded_with_hasher(ahash::RandomState::new());
        Ok(Self {
            id,
            module,
            config,
            data,
            hooks,
            reads,
            revision,
            activity: Mutex::default(),
            failed_call: Mutex::default(),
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
        self.hooks.contains(&hook) && (hook != Hook::Pricing || self.id.namespace.is_none())
    }

    /// What every request carries.
    pub(crate) fn extra(&self) -> wit::Pairs {
        wire::data(&self.data)
    }

    /// Only an operator's runner keeps these two.
    pub fn activity(&self) -> Activity {
        lock(&self.activity).clone()
    }

    pub fn failed_call(&self) -> Option<Vec<u8>> {
        lock(&self.failed_call).clone()
    }

    /// What it is failing at now.
    pub fn failures(&self) -> Vec<Text> {
        lock(&self.memory).backoff.failures()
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

    pub(crate) fn learn(
        &self,
        subject: &Text,
        workloads: impl Iterator<Item = u128>,
        answers: impl IntoIterator<Item = (u128, Known)>,
    ) {
        lock(&self.memory).backoff.succeed(subject, workloads);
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

    pub(crate) fn fail_workload(&self, subject: &Text, workload: u128, message: &str) -> Duration {
        lock(&self.memory).backoff.fail_workload(subject, workload, message)
    }

    pub(crate) fn workload_rest(&self, workload: u128) -> Option<Rest> {
        lock(&self.memory).backoff.workload_rest(workload)
    }

    pub(crate) fn failing_workloads(&self, subject: &Text) -> usize {
        lock(&self.memory).backoff.failing_workloads(subject)
    }

    /// The last failure, unless a call has succeeded since.
    pub(crate) fn rest(&self, subject: &Text) -> Option<Rest> {
        lock(&self.memory).backoff.rest(subject)
    }
}
