//! Tells the controller what becomes of its instances: from the cloud's notices, and by asking.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use tenon_cloud::{Cloud, CloudNotice, InstanceStatuses, NoticeKind};
use tenon_control::Control;

use super::retry::{RETRY, complain};
use crate::channels::Controller;
use crate::home::Home;

/// Says whether a restart would now lose nothing.
fn tell(control: &mut Control, id: &str, kind: &NoticeKind, now: Timestamp) -> bool {
    match kind {
        NoticeKind::Interruption => control.interrupt(id, now),
        NoticeKind::Ended => control.note_instance_end(id, None, now),
        NoticeKind::Maintenance { event, start } => control.schedule_maintenance(id, event, *start, now),
        NoticeKind::Rebalance => {
            control.recommend_rebalance(id, now);
            true
        }
    }
}

/// Tells of the instances that have ended by a fault, with the cloud's reason.
pub(super) async fn report_failures(cloud: &impl Cloud, controller: &Controller) {
    match cloud.failed_instances().await {
        Ok(failed) => {
            let tell = move |control: &mut Control, now| {
                failed.iter().for_each(|(id, why)| _ = control.note_instance_end(id, Some(why), now));
            };
            controller.ask(tell).await;
        }
        Err(why) => complain("Collect", &why),
    }
}

pub(super) async fn follow_statuses(cloud: Arc<impl Cloud>, period: Duration, mut home: Home, controller: Controller) {
    loop {
        tokio::time::sleep(period).await;
        home.term.current().await;
        match cloud.statuses().await {
            Ok(InstanceStatuses { impaired, events }) => {
                let tell_all = move |control: &mut Control, now| {
                    control.note_impairments(&impaired, now);
                    events.iter().for_each(|(id, event)| _ = tell(control, id, event, now));
                };
                controller.ask(tell_all).await;
            }
            Err(why) => complain("StatusChecks", &why),
        }
    }
}

pub(super) async fn heed_notices(cloud: Arc<impl Cloud>, mut home: Home, controller: Controller) {
    loop {
        home.term.current().await;
        let heeded: Result<(), String> = match cloud.notices().await {
            Ok(notices) => {
                let about_instances = notices.iter().filter(|it| !it.instances.is_empty());
                about_instances.for_each(|it| crate::metrics::METRICS.calls.noticed(&it.kind));
                if has_a_start_failed(&notices, &controller).await {
                    report_failures(&*cloud, &controller).await;
                }
                join_all(notices.iter().map(|notice| heed(&*cloud, notice, &controller))).await.into_iter().collect()
            }
            Err(why) => Err(why),
        };
        if let Err(why) = heeded {
            complain("Interruptions", &why);
            tokio::time::sleep(RETRY).await;
        }
    }
}

/// A notice does not say why an instance has ended.
async fn has_a_start_failed(notices: &[CloudNotice], controller: &Controller) -> bool {
    let ended = notices.iter().filter(|it| it.kind == NoticeKind::Ended);
    let ended: Vec<String> = ended.flat_map(|it| it.instances.clone()).collect();
    !ended.is_empty()
        && controller.ask(move |control, _| ended.iter().any(|id| control.is_starting(id))).await == Some(true)
}

/// A notice stays in the queue until what it calls for is stored.
async fn heed(cloud: &impl Cloud, notice: &CloudNotice, controller: &Controller) -> Result<(), String> {
    for _ in 0..40 {
        let (instances, kind) = (notice.instances.clone(), notice.kind.clone());
        let unsaved =
            controller.ask(move |control, now| instances.iter().filter(|id| !tell(control, id, &kind, now)).count());
        if unsaved.await == Some(0) {
            return cloud.dismiss(notice).await;
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    Ok(())
}
