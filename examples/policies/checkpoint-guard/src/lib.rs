//! Lets a job move only just after a checkpoint, when it has the least work to lose.
//!
//! A job opts in with an annotation such as `example.com/checkpoint-every: 2h`. Its pods work in step, so its clock
//! starts when the last of them does.

use serde::Deserialize;
use tenon_sdk::time::{Duration, MINUTE, Timestamp};
use tenon_sdk::{
    Consolidation, Description, Hook, Kind, Maintenance, Permission, Pod, Policy, Result, Verdict, Workload,
};

const ANNOTATION: &str = "example.com/checkpoint-every";

#[derive(Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CheckpointGuard {
    max_lost_work: Duration,
}

impl Default for CheckpointGuard {
    fn default() -> Self {
        Self { max_lost_work: Duration::from_seconds(5 * MINUTE) }
    }
}

impl Policy for CheckpointGuard {
    fn describe() -> Description {
        Description::new("checkpoint-guard", env!("CARGO_PKG_VERSION"), "Protects a job until its next checkpoint")
            .hook(Hook::Maintenance)
            .hook(Hook::Consolidation)
            .reads("owner")
            .reads(format!("annotations/{ANNOTATION}"))
            .optional("maxLostWork", Kind::String, "How long after a checkpoint a job may move; 5m by default")
    }

    fn validate(&self) -> Result<()> {
        match self.max_lost_work.seconds() {
            0 => Err("maxLostWork: no job could ever move; write a duration like 5m".into()),
            _ => Ok(()),
        }
    }

    fn maintenance(&self, question: &Maintenance) -> Result<Permission> {
        Ok(self.check(question.now, question.workload, question.pods))
    }

    fn consolidation(&self, question: &Consolidation) -> Result<Verdict> {
        let mut permissions = question.moved().map(|(workload, pods)| self.check(question.now, workload, pods));
        Ok(match permissions.find(|permission| !permission.allow) {
            Some(hold) => Verdict::veto(hold.reason),
            None => Verdict::approve("no job would lose much work"),
        })
    }
}

impl CheckpointGuard {
    fn check<'a>(&self, now: Timestamp, job: &Workload, pods: impl IntoIterator<Item = &'a Pod>) -> Permission {
        let started = pods.into_iter().filter_map(|pod| pod.started_at).max();
        let (Some(every), Some(started)) = (job.annotation(ANNOTATION), started) else {
            return Permission::allow("has no work to lose");
        };
        let every = match every.parse::<Duration>() {
            Ok(every) if every > self.max_lost_work => every.seconds(),
            Ok(_) => return Permission::allow("checkpoints often enough"),
            Err(problem) => {
                let problem = format!("annotation {ANNOTATION}: {problem}");
                return Permission::hold(&problem).with_warning(problem);
            }
        };
        let checkpoint = started + (now - started).max(0) / every * every;
        let unsaved = Duration::from_seconds(now - checkpoint);
        let reason = format!("{} would lose {unsaved} of work", job.owner);
        if unsaved < self.max_lost_work {
            Permission::allow(reason).until(checkpoint + self.max_lost_work.seconds())
        } else {
            Permission::hold(reason).until(checkpoint + every)
        }
    }
}

tenon_sdk::export_policy!(CheckpointGuard);
