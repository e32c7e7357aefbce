//! Runs policy calls beside a decision, one thread for each namespace, so that a slow policy holds
//! up only its own team.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use ahash::{AHashMap, AHashSet};
use tenon_model::{PolicyId, Text};

use super::call_queue::CallQueue;
use super::key::key;
use crate::backoff::Rest;
use crate::call::{Answer, Call, LogLine, Question, Recording};
use crate::limits;
use crate::lock::lock;
use crate::version::Version;

/// Room for a guest's stack, and for the host's frames around it.
const THREAD_STACK_BYTES: usize = 4 << 20;

/// With no deadline, calls that are done in this time are not worth a second thread.
const ALONE: Duration = Duration::from_millis(2);

/// While a long queue is worked off.
const BETWEEN_LATE_REPORTS: Duration = Duration::from_secs(1);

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
    Called {
        policy: PolicyId,
        took: Duration,
    },
    /// Answers arrived after the decision that asked for them had gone ahead.
    AnsweredLate,
}

pub struct RunnerOptions {
    /// How long a decision waits for answers. `None` waits for all, and sets no limit on a namespace's time.
    pub patience: Option<Duration>,
    /// How many calls run at once, apart from slow ones. No answer depends on it.
    pub threads: usize,
    /// Namespaces whose pods never wait for a policy.
    pub critical_namespaces: Vec<Text>,
    /// Where to keep each policy's last call and last failed call, for `tenon policy test --replay`.
    pub record_dir: Option<PathBuf>,
    pub on_report: Box<dyn Fn(Report) + Send + Sync>,
}

pub struct Runner {
    pub(crate) options: RunnerOptions,
    teams: Mutex<AHashMap<Team, Queue>>,
    turns: CallQueue,
}

/// A namespace, or `None` for the platform.
pub(super) type Team = Option<Text>;

pub(super) trait Work: Send + 'static {
    /// The policy, and whom it is asked about.
    fn target(&self) -> (&Arc<Version>, &Text);

    /// Equal for work that would give the same answers.
    fn identity(&self) -> u128;

    /// Whether any of it may be asked now.
    fn is_due(&self, _runner: &Runner) -> bool {
        true
    }

    /// Whether pods wait for it, so that it goes before other work.
    fn is_urgent(&self) -> bool;

    fn perform(self: Box<Self>, runner: &Runner, team: &Team);
}

/// What one of a call's answers is about.
pub(super) struct Part {
    /// Where the answer is filed.
    pub key: u128,
    /// It stays the same while the workload's pods come and go. `None` if the answer is about no workload.
    pub workload: Option<u128>,
    pub name: String,
}

struct Queue {
    /// Each with its identity. The urgent ones are at the front.
    work: VecDeque<(u128, Box<dyn Work>)>,
    /// Who waits for the work that is queued or being done, by its identity.
    waiters: AHashMap<u128, Vec<mpsc::Sender<()>>>,
    has_thread: bool,
    /// The moment by which the time that the team has spent will have been earned back.
    repaid_at: Instant,
}

impl Queue {
    fn new() -> Self {
        Self { work: VecDeque::new(), waiters: AHashMap::new(), has_thread: false, repaid_at: Instant::now() }
    }

    fn add(&mut self, work: Box<dyn Work>, waiter: mpsc::Sender<()>) {
        let identity = identity(&*work);
        let waiters = self.waiters.entry(identity).or_default();
        waiters.push(waiter);
        if waiters.len() > 1 {
            return;
        }
        let position =
            if work.is_urgent() { self.work.partition_point(|it| it.1.is_urgent()) } else { self.work.len() };
        self.work.insert(position, (identity, work));
        if let Some((oldest, _)) = (self.work.len() > limits::QUEUED_CALLS).then(|| self.work.pop_front()).flatten() {
            self.waiters.remove(&oldest);
        }
    }
}

impl Runner {
    pub fn new(options: RunnerOptions) -> Arc<Self> {
        Arc::new(Self { turns: CallQueue::new(options.threads), options, teams: Mutex::default() })
    }

    /// Queues the work, or joins equal work that is queued already, and waits for it as long as `patience` says.
    pub(super) fn run(self: &Arc<Self>, mut work: Vec<impl Work>, patience: Option<Duration>) {
        work.retain(|it| self.is_due(it));
        if work.is_empty() {
            return;
        }
        // Those that failed before go last, so that the others need not wait for them to fail again.
        work.sort_by_cached_key(|it| rest(it).map_or(0, |rest| rest.failures));
        let Some(patience) = patience else { return self.run_to_the_end(work) };
        // The channel closes when the last of it ends.
        let (waiter, all_done) = mpsc::channel::<()>();
        let mut teams = lock(&self.teams);
        for it in work {
            let team = it.target().0.id.namespace.clone();
            let queue = teams.entry(team.clone()).or_insert_with(Queue::new);
            queue.add(Box::new(it), waiter.clone());
            if !queue.has_thread {
                let (runner, thread) = (self.clone(), std::thread::Builder::new().stack_size(THREAD_STACK_BYTES));
                queue.has_thread = thread.spawn(move || runner.serve(&team)).is_ok();
            }
            if !queue.has_thread {
                (queue.work, queue.waiters) = Default::default();
            }
        }
        drop((waiter, teams));
        let deadline = Instant::now() + patience;
        while all_done.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok() {}
    }

    /// With no deadline, no team needs a thread of its own. A simulation would start one for nearly every call.
    fn run_to_the_end(&self, work: Vec<impl Work>) {
        let (mut by_team, mut seen) = (BTreeMap::<Team, Vec<_>>::new(), AHashSet::new());
        for it in work.into_iter().filter(|it| seen.insert(identity(it))) {
            by_team.entry(it.target().0.id.namespace.clone()).or_default().push(Box::new(it));
        }
        let (teams, started) = (Mutex::new(by_team), Instant::now());
        let serve_next = || {
            let (team, work) = lock(&teams).pop_first()?;
            work.into_iter().filter(|it| self.is_due(&**it)).for_each(|it| it.perform(self, &team));
            Some(())
        };
        let serve_all = || while serve_next().is_some() {};
        while started.elapsed() < ALONE && serve_next().is_some() {}
        let threads = self.options.threads.min(lock(&teams).len());
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // If it cannot be started, this thread does its share too.
                _ = std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn_scoped(scope, serve_all);
            }
            serve_all();
        });
    }

    fn is_due(&self, work: &dyn Work) -> bool {
        !self.is_resting(rest(work)) && work.is_due(self)
    }

    /// With no clock to wait on, a failed policy is not asked again, so that a plan does not depend on timing.
    pub(super) fn is_resting(&self, rest: Option<Rest>) -> bool {
        rest.is_some_and(|rest| self.options.patience.is_none() || Instant::now() < rest.until)
    }

    fn serve(&self, team: &Team) {
        let (mut is_late, mut reported_at) = (false, Instant::now());
        while let Some((identity, work)) = self.take_next(team) {
            if self.is_due(&*work) {
                work.perform(self, team);
            }
            let waiters = lock(&self.teams).get_mut(team).and_then(|queue| queue.waiters.remove(&identity));
            is_late |= waiters.iter().flatten().any(|waiter| waiter.send(()).is_err());
            if is_late && reported_at.elapsed() > BETWEEN_LATE_REPORTS {
                (is_late, reported_at) = (false, Instant::now());
                (self.options.on_report)(Report::AnsweredLate);
            }
        }
        if is_late {
            (self.options.on_report)(Report::AnsweredLate);
        }
    }

    /// With `None`, the team's thread is to end.
    fn take_next(&self, team: &Team) -> Option<(u128, Box<dyn Work>)> {
        let mut teams = lock(&self.teams);
        let queue = teams.get_mut(team)?;
        let next = queue.work.pop_front();
        if next.is_none() {
            queue.has_thread = false;
            teams.retain(|_, queue| queue.has_thread || queue.repaid_at > Instant::now());
        }
        next
    }

    pub(super) fn call(&self, version: &Version, question: &Question, team: &Team) -> Call<Answer> {
        // A turn is taken for each call, so that a long queue cannot keep other teams out.
        let _turn = self.turns.take();
        let call = version.module.call(question);
        self.charge(team, call.time);
        (self.options.on_report)(Report::Called { policy: version.id.clone(), took: call.time });
        call
    }

    fn charge(&self, team: &Team, spent: Duration) {
        if let Some(team) = lock(&self.teams).get_mut(team) {
            team.repaid_at = team.repaid_at.max(Instant::now())
                + spent.mul_f64(60.0 / limits::NAMESPACE_TIME_PER_MINUTE.as_secs_f64());
        }
    }

    /// Whether the team has used more than this share of its time for a minute.
    pub(super) fn has_spent(&self, team: &Team, share: f64) -> bool {
        let in_debt = |team: &Queue| team.repaid_at > Instant::now() + Duration::from_secs(60).mul_f64(share);
        self.options.patience.is_some() && team.is_some() && lock(&self.teams).get(team).is_some_and(in_debt)
    }

    /// Tells the policy's team of a call.
    pub(super) fn note_call(&self, version: &Version, question: &Question, call: &Call<Answer>, parts: &[&Part]) {
        if !call.logs.is_empty() {
            (self.options.on_report)(Report::Logged { policy: version.id.clone(), lines: call.logs.clone() });
        }
        let recording = || {
            let recording = Recording { question: question.clone(), result: Some(call.result.clone()) };
            serde_json::to_vec(&recording).expect("a call is plain data")
        };
        if let Some(root) = &self.options.record_dir
            && let Err(error) = Self::record(root, &version.id, question, call.result.is_err(), &recording())
        {
            tracing::warn!(%error, "cannot record a policy call");
        }
        if self.options.patience.is_none() {
            return;
        }
        let mut activity = lock(&version.activity);
        call.logs.iter().for_each(|line| activity.log(format!("{}: {}", line.level, line.message)));
        match &call.result {
            Ok(answer) => std::iter::zip(parts, answer.summaries()).for_each(|(part, text)| {
                activity.answer(format!("{}, for {}", question.hook().name(), part.name), &text)
            }),
            Err(_) => *lock(&version.failed_call) = Some(recording()),
        }
    }

    pub(super) fn report_failure(&self, version: &Version, retry_in: Duration, message: String) {
        lock(&version.activity).fail(message.clone());
        (self.options.on_report)(Report::Failed { policy: version.id.clone(), message, retry_in });
    }

    fn record(root: &Path, policy: &PolicyId, question: &Question, failed: bool, json: &[u8]) -> std::io::Result<()> {
        // No namespace can have a name with an underscore.
        let folder = root.join(policy.namespace.as_deref().unwrap_or("_platform"));
        std::fs::create_dir_all(&folder)?;
        let name = format!(
            "{}.{}{}.json",
            policy.name.replace('/', "_"),
            question.hook().name(),
            if failed { ".failed" } else { "" }
        );
        // Renamed into place, so that a copy taken at any moment is whole.
        let partial = folder.join(".partial");
        std::fs::write(&partial, json)?;
        std::fs::rename(partial, folder.join(name))
    }
}

/// Equal for work that would get the same answers from the same policy.
fn identity(work: &dyn Work) -> u128 {
    key((Arc::as_ptr(work.target().0), work.identity()))
}

fn rest(job: &dyn Work) -> Option<Rest> {
    let (version, subject) = job.target();
    version.rest(subject)
}
