//! Runs policy calls beside a decision, one thread for each namespace, so that a slow policy holds
//! up only its own team.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use ahash::AHashMap;
use tenon_model::{PolicyId, Text};

use super::call_queue::CallQueue;
use crate::backoff::Rest;
use crate::call::{Answer, LogLine, Question};
use crate::limits;
use crate::lock::lock;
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
    /// By namespace; `None` is the platform.
    teams: Mutex<AHashMap<Option<Text>, Team>>,
    queue: CallQueue,
}

struct Team {
    busy: bool,
    /// The moment by which the time that it has spent will have been earned back.
    repaid_at: Instant,
}

/// One call to make, and how to file its answer.
pub(super) struct Job {
    pub version: Arc<Version>,
    /// Whom a failure counts against: see [`crate::backoff`].
    pub subject: Text,
    pub question: Box<dyn FnOnce() -> Question + Send>,
    pub file: Box<dyn FnOnce(Answer) -> Vec<(u128, Known)> + Send>,
}

/// Calls that each depend on the answers before them. Nothing waits for their answers, so a failure is not reported.
pub(super) struct Survey {
    pub version: Arc<Version>,
    pub subject: Text,
    pub conduct: Box<Conduct>,
}

type Conduct = dyn FnOnce(Ask<'_>) -> Vec<(u128, Known)> + Send;

/// Makes a call. `None` if it fails, or the survey has used up its share.
pub(super) type Ask<'a> = &'a mut dyn FnMut(Question) -> Option<Answer>;

/// What a namespace's thread does.
pub(super) trait Work: Send + 'static {
    /// The policy, and whom it is asked about.
    fn target(&self) -> (&Version, &Text);

    fn perform(self, runner: &Runner, team: &Option<Text>);
}

impl Work for Job {
    fn target(&self) -> (&Version, &Text) {
        (&self.version, &self.subject)
    }

    fn perform(self, runner: &Runner, team: &Option<Text>) {
        if runner.has_spent(team, 1.0) {
            let allowance = limits::NAMESPACE_TIME_PER_MINUTE;
            let message = format!("the namespace's policies have used their {allowance:?} of this minute");
            return runner.fail(&self.version, &self.subject, message);
        }
        // A turn is taken for each call, so that a long queue cannot keep other teams out.
        let _turn = runner.queue.take();
        runner.charge(team, runner.ask(self));
    }
}

impl Work for Survey {
    fn target(&self) -> (&Version, &Text) {
        (&self.version, &self.subject)
    }

    fn perform(self, runner: &Runner, team: &Option<Text>) {
        let (mut fuel, started) = (0, Instant::now());
        let answers = (self.conduct)(&mut |question| {
            let is_late = runner.options.patience.is_some() && started.elapsed() > limits::DEADLINE;
            // The rest of the team's time is for the questions that its pods wait for.
            if fuel >= limits::FORECAST_FUEL || is_late || runner.has_spent(team, 0.25) {
                return None;
            }
            let _turn = runner.queue.take();
            let call = self.version.module.call(&question);
            runner.charge(team, call.time);
            fuel += call.fuel;
            call.result.ok()
        });
        self.version.remember(answers);
    }
}

impl Runner {
    pub fn new(options: RunnerOptions) -> Arc<Self> {
        Arc::new(Self { queue: CallQueue::new(options.threads), options, teams: Mutex::default() })
    }

    /// Returns when the jobs are done or patience runs out. Late answers still reach their versions.
    pub(super) fn run<W: Work>(self: &Arc<Self>, mut jobs: Vec<W>) {
        // Those that failed before go last, so that the others need not wait for them to fail again.
        jobs.sort_by_cached_key(|job| rest(job).map_or(0, |rest| rest.failures));
        let mut by_team = BTreeMap::<Option<Text>, Vec<W>>::new();
        for job in jobs.into_iter().filter(|job| !self.is_backing_off(job)) {
            by_team.entry(job.target().0.id.namespace.clone()).or_default().push(job);
        }
        // The channel closes when the last thread ends.
        let (working, all_done) = mpsc::channel::<()>();
        for (team, jobs) in by_team {
            let mut teams = lock(&self.teams);
            let entry = teams.entry(team.clone()).or_insert_with(|| Team { busy: false, repaid_at: Instant::now() });
            if entry.busy {
                continue;
            }
            let (runner, working) = (self.clone(), working.clone());
            let work = move || {
                runner.serve(&team, jobs);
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

    /// With no clock to wait on, a failed policy is not asked again, so that a plan does not depend on timing.
    fn is_backing_off(&self, job: &impl Work) -> bool {
        rest(job).is_some_and(|rest| self.options.patience.is_none() || Instant::now() < rest.until)
    }

    fn serve(&self, team: &Option<Text>, jobs: Vec<impl Work>) {
        jobs.into_iter().filter(|job| !self.is_backing_off(job)).for_each(|job| job.perform(self, team));
        let mut teams = lock(&self.teams);
        teams.entry(team.clone()).and_modify(|team| team.busy = false);
        teams.retain(|_, team| team.busy || team.repaid_at > Instant::now());
    }

    fn charge(&self, team: &Option<Text>, spent: Duration) {
        if let Some(team) = lock(&self.teams).get_mut(team) {
            team.repaid_at = team.repaid_at.max(Instant::now())
                + spent.mul_f64(60.0 / limits::NAMESPACE_TIME_PER_MINUTE.as_secs_f64());
        }
    }

    /// Whether the team has used more than this share of its time for a minute.
    fn has_spent(&self, team: &Option<Text>, share: f64) -> bool {
        let in_debt = |team: &Team| team.repaid_at > Instant::now() + Duration::from_secs(60).mul_f64(share);
        self.options.patience.is_some() && team.is_some() && lock(&self.teams).get(team).is_some_and(in_debt)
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
            Ok(answer) => job.version.learn(&job.subject, (job.file)(answer)),
            Err(message) => {
                self.fail(&job.version, &job.subject, format!("its {} hook failed: {message}", question.hook().name()))
            }
        }
        call.time
    }

    fn fail(&self, version: &Version, subject: &Text, message: String) {
        let retry_in = version.fail(subject, &message);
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
        // Renamed into place, so that a copy taken at any moment is whole.
        let partial = folder.join(".partial");
        std::fs::write(&partial, serde_json::to_vec(question)?)?;
        std::fs::rename(partial, folder.join(name))
    }
}

fn rest(job: &impl Work) -> Option<Rest> {
    let (version, subject) = job.target();
    version.rest(subject)
}
