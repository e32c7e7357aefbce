//! Runs policy calls beside a decision, one thread for each namespace, so that a slow policy holds
//! up only its own team.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use ahash::AHashMap;
use tenon_model::{PolicyId, Text};

use super::lock;
use crate::call::{Answer, LogLine, Question};
use crate::limits;
use crate::version::{Known, Version};

/// Room for a guest's stack, and for the host's frames around it.
const THREAD_STACK_BYTES: usize = 4 << 20;

/// What the operator tells a team about its policy.
#[derive(Debug)]
pub enum Report {
    Failed {
        policy: PolicyId,
        message: String,
        retry_in: Duration,
    },
    Logged {
        policy: PolicyId,
        lines: Vec<LogLine>,
    },
    /// Answers arrived after the decision that asked for them had gone ahead.
    AnsweredLate,
}

pub struct RunnerOptions {
    /// How long a decision waits for answers. `None` waits for all, and sets no limit on a namespace's time.
    pub patience: Option<Duration>,
    pub threads: usize,
    /// Namespaces whose pods never wait for a policy.
    pub critical_namespaces: Vec<Text>,
    /// Where to keep each policy's last call and last failed call, for `tenon policy test --replay`.
    pub record_dir: Option<PathBuf>,
    pub on_report: Box<dyn Fn(Report) + Send + Sync>,
}

pub struct Runner {
    pub(super) options: RunnerOptions,
    state: Mutex<State>,
    thread_freed: Condvar,
}

#[derive(Default)]
struct State {
    running: usize,
    /// By namespace; `None` is the platform.
    tenants: AHashMap<Option<Text>, Tenant>,
}

struct Tenant {
    busy: bool,
    /// The moment by which the time that it has spent will have been earned back.
    repaid_at: Instant,
}

/// One call to make, and how to file its answer.
pub(super) struct Job {
    pub version: Arc<Version>,
    pub question: Box<dyn FnOnce() -> Question + Send>,
    pub file: Box<dyn FnOnce(Answer) -> Vec<(u128, Known)> + Send>,
}

impl Runner {
    pub fn new(options: RunnerOptions) -> Arc<Self> {
        Arc::new(Self { options, state: Mutex::default(), thread_freed: Condvar::new() })
    }

    /// Returns when the jobs are done or patience runs out. Late answers still reach their versions.
    pub(super) fn run(self: &Arc<Self>, jobs: Vec<Job>) {
        let mut by_tenant = BTreeMap::<Option<Text>, Vec<Job>>::new();
        for job in jobs.into_iter().filter(|job| !self.is_resting(&job.version)) {
            by_tenant.entry(job.version.id.namespace.clone()).or_default().push(job);
        }
        // The channel closes when the last thread ends.
        let (working, all_done) = mpsc::channel::<()>();
        for (tenant, jobs) in by_tenant {
            let mut state = lock(&self.state);
            let entry = state
                .tenants
                .entry(tenant.clone())
                .or_insert_with(|| Tenant { busy: false, repaid_at: Instant::now() });
            if entry.busy {
                continue;
            }
            let (runner, working) = (self.clone(), working.clone());
            let work = move || {
                runner.serve(&tenant, jobs);
                if working.send(()).is_err() {
                    (runner.options.on_report)(Report::AnsweredLate);
                }
            };
            entry.busy = std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn(work).is_ok();
        }
        drop(working);
        match self.options.patience.map(|patience| Instant::now() + patience) {
            Some(deadline) => {
                while all_done.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok() {}
            }
            None => all_done.iter().for_each(drop),
        }
    }

    /// With no clock to wait on, a failed policy rests for good, so that a plan does not depend on timing.
    fn is_resting(&self, version: &Version) -> bool {
        version.failure().is_some_and(|(_, resting)| resting || self.options.patience.is_none())
    }

    fn serve(&self, tenant: &Option<Text>, jobs: Vec<Job>) {
        for job in jobs {
            if self.is_resting(&job.version) {
                continue;
            }
            if self.is_overdrawn(tenant) {
                self.fail(
                    &job.version,
                    format!(
                        "the namespace's policies have used their {:?} of this minute",
                        limits::NAMESPACE_TIME_PER_MINUTE
                    ),
                );
                continue;
            }
            // A thread is taken for each call, so that a long queue cannot keep other teams out.
            let full = |state: &mut State| state.running >= self.options.threads;
            self.thread_freed.wait_while(lock(&self.state), full).unwrap_or_else(PoisonError::into_inner).running += 1;
            let spent = self.ask(job);
            let mut state = lock(&self.state);
            state.running -= 1;
            if let Some(tenant) = state.tenants.get_mut(tenant) {
                tenant.repaid_at = tenant.repaid_at.max(Instant::now())
                    + spent.mul_f64(60.0 / limits::NAMESPACE_TIME_PER_MINUTE.as_secs_f64());
            }
            self.thread_freed.notify_one();
        }
        let mut state = lock(&self.state);
        state.tenants.entry(tenant.clone()).and_modify(|tenant| tenant.busy = false);
        state.tenants.retain(|_, tenant| tenant.busy || tenant.repaid_at > Instant::now());
    }

    fn is_overdrawn(&self, tenant: &Option<Text>) -> bool {
        let in_debt = |tenant: &Tenant| tenant.repaid_at > Instant::now() + Duration::from_secs(60);
        self.options.patience.is_some()
            && tenant.is_some()
            && lock(&self.state).tenants.get(tenant).is_some_and(in_debt)
    }

    fn ask(&self, job: Job) -> Duration {
        let question = (job.question)();
        let call = job.version.module.call(&question);
        if let Err(error) = self.record(&job.version.id, &question, call.result.is_err()) {
            tracing::warn!(%error, "cannot record a policy call");
        }
        if !call.logs.is_empty() {
            (self.options.on_report)(Report::Logged { policy: job.version.id.clone(), lines: call.logs });
        }
        match call.result {
            Ok(answer) => job.version.learn((job.file)(answer)),
            Err(message) => self.fail(&job.version, format!("its {} hook failed: {message}", question.hook().name())),
        }
        call.time
    }

    fn fail(&self, version: &Version, message: String) {
        let retry_in = version.fail(&message);
        (self.options.on_report)(Report::Failed { policy: version.id.clone(), message, retry_in });
    }

    fn record(&self, policy: &PolicyId, question: &Question, failed: bool) -> std::io::Result<()> {
        let Some(root) = &self.options.record_dir else { return Ok(()) };
        // No namespace can have a name with an underscore.
        let folder = root.join(policy.namespace.as_deref().unwrap_or("_platform"));
        std::fs::create_dir_all(&folder)?;
        let name = format!(
            "{}.{}{}.json",
            policy.name.replace('/', "_"),
            question.hook().name(),
            if failed { ".failed" } else { "" }
        );
        std::fs::write(folder.join(name), serde_json::to_vec(question)?)
    }
}
