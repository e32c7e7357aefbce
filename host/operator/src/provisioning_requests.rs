//! A ProvisioningRequest's conditions, as Kueue reads them.

use serde_json::{Value, json};
use tenon_control::RequestReport;

use crate::write::condition;

/// The status that `known` becomes. A report that was made before the watch showed an earlier one takes nothing back.
pub(crate) fn status(report: &RequestReport, known: &Value) -> Value {
    let mut conditions = known["conditions"].as_array().cloned().unwrap_or_default();
    let holds = |kind: &str| conditions.iter().any(|it| it["type"] == kind && it["status"] == "True");
    let is_settled = holds("Provisioned") || holds("Failed");
    let news = match report {
        RequestReport::BookingExpired(reason, message) => condition(known, "BookingExpired", true, reason, message),
        _ if is_settled => return known.clone(),
        RequestReport::Waiting(reason, message) => condition(known, "Provisioned", false, reason, message),
        RequestReport::Provisioned(message) => condition(known, "Provisioned", true, "CapacityIsProvisioned", message),
        RequestReport::Failed(reason, message) => condition(known, "Failed", true, reason, message),
    };
    for new in [condition(known, "Accepted", true, "Accepted", "Tenon serves this class."), news].map(|it| json!(it)) {
        conditions.retain(|it| it["type"] != new["type"]);
        conditions.push(new);
    }
    let mut status = known.as_object().cloned().unwrap_or_default();
    status.insert("conditions".into(), conditions.into());
    status.into()
}
