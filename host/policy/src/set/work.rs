//! What a namespace's thread does: a job is one call, and a survey is many.

use std::sync::Arc;
use std::time::Instant;

use tenon_model::Text;

use super::key::key;
use super::runner::{Part, Runner, Team, Work};
use crate::call::{Answer, Question};
use crate::limits;
use crate::version::{Known, Version};

/// One call to make, and how to file its answer. Both closures take positions in `parts`.
pub(super) struct Job {
    pub version: Arc<Version>,
    /// Whom a failure counts against, unless it is one workload's: see [`crate::backoff`].
    pub subject: Text,
    pub parts: Vec<Part>,
    pub question: Box<Compose>,
    pub file: Box<File>,
}

type Compose = dyn Fn(&[usize]) -> Question + Send;
type File = dyn Fn(&[usize], &Question, Answer) -> Vec<(u128, Known)> + Send;

impl Job {
    fn due_parts(&self, runner: &Runner) -> Vec<usize> {
        let rests = |part: &Part| runner.is_resting(part.workload.and_then(|it| self.version.workload_rest(it)));
        (0..self.parts.len()).filter(|&part| !rests(&self.parts[part])).collect()
    }

    /// A call that fails is halved, until the failure is one workload's alone.
    fn ask(&self, parts: &[usize], runner: &Runner, team: &Team) {
        let Self { version, subject, .. } = self;
        if runner.is_resting(version.rest(subject)) {
            return;
        }
        if runner.has_spent(team, 1.0) {
            let allowance = limits::NAMESPACE_TIME_PER_MINUTE;
            let message = format!("the namespace's policies have used their {allowance:?} of this minute");
            return runner.report_failure(version, version.fail(subject, &message), message);
        }
        let question = (self.question)(parts);
        let call = runner.call(version, &question, team);
        let asked: Vec<&Part> = parts.iter().map(|&part| &self.parts[part]).collect();
        runner.note_call(version, &question, &call, &asked);
        let error = match call.result {
            Ok(answer) => {
                let workloads = asked.iter().filter_map(|it| it.workload);
                return version.learn(subject, workloads, (self.file)(parts, &question, answer));
            }
            Err(error) => error,
        };
        // Halving a call that ran out of fuel or time would spend that much again and again.
        let may_single_out = !call.ran_out && version.failing_workloads(subject) < limits::FAILING_WORKLOADS;
        let hook = question.hook().name();
        match asked[..] {
            [Part { workload: Some(workload), name, .. }] if may_single_out => {
                let message = format!("its {hook} hook failed for {name}: {error}");
                runner.report_failure(version, version.fail_workload(subject, *workload, &message), message);
            }
            [_, _, ..] if may_single_out => {
                parts.chunks(parts.len().div_ceil(2)).for_each(|half| self.ask(half, runner, team));
            }
            _ => {
                let message = format!("its {hook} hook failed: {error}");
                runner.report_failure(version, version.fail(subject, &message), message);
            }
        }
    }
}

impl Work for Job {
    fn target(&self) -> (&Arc<Version>, &Text) {
        (&self.version, &self.subject)
    }

    fn identity(&self) -> u128 {
        key(Vec::from_iter(self.parts.iter().map(|it| it.key)))
    }

    fn is_due(&self, runner: &Runner) -> bool {
        !self.due_parts(runner).is_empty()
    }

    fn is_urgent(&self) -> bool {
        true
    }

    fn perform(self: Box<Self>, runner: &Runner, team: &Team) {
        self.ask(&self.due_parts(runner), runner, team);
    }
}

/// Calls that each depend on the answers before them. Nothing waits for their answers, so a failure is not reported.
pub(super) struct Survey {
    pub version: Arc<Version>,
    pub subject: Text,
    pub identity: u128,
    pub conduct: Box<Conduct>,
}

type Conduct = dyn FnOnce(Ask<'_>) -> Vec<(u128, Known)> + Send;

/// Makes a call. `None` if it fails, or the survey has used up its share.
pub(super) type Ask<'a> = &'a mut dyn FnMut(Question) -> Option<Answer>;

impl Work for Survey {
    fn target(&self) -> (&Arc<Version>, &Text) {
        (&self.version, &self.subject)
    }

    fn identity(&self) -> u128 {
        self.identity
    }

    fn is_urgent(&self) -> bool {
        false
    }

    fn perform(self: Box<Self>, runner: &Runner, team: &Team) {
        let (mut fuel, started) = (0, Instant::now());
        let answers = (self.conduct)(&mut |question| {
            let is_late = runner.options.patience.is_some() && started.elapsed() > limits::DEADLINE;
            // The rest of the team's time is for the questions that its pods wait for.
            if fuel >= limits::FORECAST_FUEL || is_late || runner.has_spent(team, 0.25) {
                return None;
            }
            let call = runner.call(&self.version, &question, team);
            fuel += call.fuel;
            call.result.ok()
        });
        self.version.remember(answers);
    }
}
