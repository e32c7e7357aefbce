//! Policies in native code, which are quick enough for thousands of runs, and can be made to fail.

use std::cell::Cell;
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::*;

/// `even` and `odd` have windows that never overlap, and `never` has none.
pub const TEAMS: [&str; 5] = ["free", "free", "even", "odd", "never"];
const WINDOW_SECONDS: i64 = 1800;

#[derive(Default)]
pub struct Teams {
    /// The team whose policy gives no answers now.
    pub failing: Cell<Option<&'static str>>,
}

pub fn is_protected(team: &str, now: Timestamp) -> bool {
    let is_even = now.as_second() / WINDOW_SECONDS % 2 == 0;
    team == "never" || team == if is_even { "odd" } else { "even" }
}

fn id(team: &Text) -> PolicyId {
    PolicyId { namespace: Some(team.clone()), name: "rules".into() }
}

impl Policies for Teams {
    fn select_instances(
        &self,
        pool_offerings: &[Arc<PoolOfferings>],
        shapes: &[&Shape],
        _: &NamespaceLabels,
    ) -> Option<Vec<PoolSelections>> {
        let failing = self.failing.get()?;
        let selection = Arc::new(PoolSelection {
            policy: id(&failing.into()),
            audit: false,
            reason: "it failed".into(),
            tiers: None,
        });
        let (silence, none): (PoolSelections, PoolSelections) =
            ((0..pool_offerings.len()).map(|index| (index, selection.clone())).collect(), Arc::new([]));
        Some(shapes.iter().map(|shape| if &*shape.namespace == failing { &silence } else { &none }.clone()).collect())
    }

    fn check_maintenance(
        &self,
        now: Timestamp,
        _: Reason,
        pods: &[Disturbed<'_>],
        _: &NamespaceLabels,
    ) -> Vec<Objection> {
        let objection = |(index, (pod, _)): (usize, &Disturbed<'_>)| {
            let team = &pod.shape.namespace;
            let has_failed = self.failing.get() == Some(&**team);
            let next_window = Timestamp::from_second((now.as_second() / WINDOW_SECONDS + 1) * WINDOW_SECONDS).ok();
            let until = next_window.filter(|_| !has_failed && &**team != "never");
            (has_failed || is_protected(team, now)).then(|| Objection {
                is_pending: false,
                policy: id(team),
                audit: false,
                reason: "not now".into(),
                until,
                pods: vec![index],
            })
        };
        pods.iter().enumerate().filter_map(objection).collect()
    }
}
