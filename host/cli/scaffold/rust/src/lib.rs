// Sends `println!` and `eprintln!` to the call's log.
#[macro_use]
extern crate tenon_sdk;

use serde::Deserialize;
use tenon_sdk::time::{HOUR, TimeZone};
use tenon_sdk::{Catalog, Description, Hook, Kind, Maintenance, Permission, Policy, Result, Selection, Workload};

/// The resource's `spec.config`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    min_generation: Option<u32>,
    #[serde(default)]
    time_zone: TimeZone,
}

impl Policy for Config {
    fn describe() -> Description {
        Description::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"), "Prefers Arm, and keeps office hours")
            .hook(Hook::Instances)
            .hook(Hook::Maintenance)
            .optional("minGeneration", Kind::Integer, "The oldest generation to launch; 6 by default")
            .optional("timeZone", Kind::String, "Where the office is; UTC by default")
    }

    fn instances(&self, _workload: &Workload, catalog: &Catalog) -> Result<Selection> {
        let oldest = self.min_generation.unwrap_or(6);
        println!("choosing among {} instance types", catalog.instance_types.len());
        let selection = catalog.rank_types(|instance_type| match instance_type.architecture.as_str() {
            _ if instance_type.generation < oldest => None,
            "arm64" => Some(1),
            _ => Some(2),
        });
        Ok(selection.because(format!("generation {oldest} or later")))
    }

    fn maintenance(&self, question: &Maintenance) -> Result<Permission> {
        let now = self.time_zone.civil(question.now)?;
        let at = |days, hour| self.time_zone.timestamp(now.date + days, hour * HOUR);
        Ok(match now.hour {
            ..9 => Permission::allow("before office hours").until(at(0, 9)?),
            9..18 => Permission::hold("office hours").until(at(0, 18)?),
            18.. => Permission::allow("after office hours").until(at(1, 9)?),
        })
    }
}

tenon_sdk::export_policy!(Config);
