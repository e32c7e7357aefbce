//! All the checks of one run.

use jiff::{SignedDuration, Timestamp};
use tenon_control::Command;
use tenon_model::Change;
use tenon_sim::World;

use super::breach::Findings;
use super::marks::Marks;
use super::progress::Progress;
use super::record::Record;
use super::safety::Safety;

pub struct Checks {
    pub findings: Findings,
    record: Record,
    safety: Safety,
    marks: Marks,
    progress: Progress,
    /// When the state is checked next, if nothing happens before.
    due_at: Timestamp,
}

impl Checks {
    pub fn new(end: Timestamp, is_picky: bool) -> Self {
        let progress = Progress { end, is_picky };
        Self {
            findings: Findings::default(),
            record: Record::default(),
            safety: Safety::default(),
            marks: Marks::default(),
            progress,
            due_at: Timestamp::MIN,
        }
    }

    pub fn change(&mut self, change: &Change) {
        if !matches!(change, Change::Pod(..) | Change::PodBudget(..)) {
            self.due_at = Timestamp::MIN;
        }
    }

    pub fn command(&mut self, world: &World, command: &Command) {
        match command {
            Command::Evict { .. } | Command::DeletePod { .. } | Command::Terminate(..) => self.record.note(world),
            Command::Launch(_) => self.due_at = Timestamp::MIN,
            _ => {}
        }
        self.safety.command(world, &self.record, command, &mut self.findings);
        self.marks.command(world, command, &mut self.findings);
        self.progress.command(world, command, &mut self.findings);
    }

    /// At most moments only the controller's clock has moved.
    pub fn state(&mut self, world: &World) {
        if world.now < self.due_at {
            return;
        }
        self.due_at = self.progress.end.min(world.now + SignedDuration::from_mins(1));
        self.record.note(world);
        self.safety.state(world, &mut self.findings);
        Marks::state(world, &mut self.findings);
        self.progress.state(world, &mut self.findings, &self.record);
    }
}
