//! The conformance policy in Rust. `../README.md` specifies it.

mod echo;

use std::collections::BTreeMap;

use serde::Deserialize;
use tenon_sdk::bindings::tenon::policy::host;
use tenon_sdk::time::{Civil, HOUR, TimeZone, Weekday};
use tenon_sdk::{
    Catalog, Consolidation, Data, Description, Hook, InstanceType, Kind, Limit, Maintenance, Permission, Policy,
    Result, Selection, Verdict, Workload, log,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Conformance {
    deny: Vec<String>,
    min_generation: i64,
    time_zone: Option<String>,
    min_savings: f64,
    fees: BTreeMap<String, f64>,
    echo: bool,
    fail: String,
    #[serde(skip)]
    data: BTreeMap<String, String>,
}

impl Conformance {
    fn begin(&self, echo: impl FnOnce()) -> Result<()> {
        match self.fail.as_str() {
            "error" => return Err("failed on request".into()),
            "panic" => panic!("panicked on request"),
            _ if self.echo => {
                echo::data(&self.data);
                echo();
            }
            _ => {}
        }
        Ok(())
    }
}

impl Policy for Conformance {
    fn describe() -> Description {
        Description::new("conformance", "1.0.0", "Exercises the whole policy interface.")
            .hook(Hook::Instances)
            .hook(Hook::Maintenance)
            .hook(Hook::Consolidation)
            .hook(Hook::Pricing)
            .hook(Hook::Limits)
            .reads("namespace")
            .reads("labels/arch")
            .reads("annotations")
            .reads("requests")
            .reads("priority")
            .reads("replicas")
            .reads("deadline")
            .reads("drift")
            .optional("deny", Kind::List, "Prefixes of the instance types to refuse.")
            .optional("minGeneration", Kind::Integer, "The oldest generation to keep.")
            .optional("timeZone", Kind::String, "The time zone of the nightly hold.")
            .optional("minSavings", Kind::Number, "The least saving to approve, in dollars per hour.")
            .optional("fees", Kind::Object, "Dollars per hour to add, by capacity type.")
            .optional("echo", Kind::Boolean, "Log every field of the request.")
            .optional("fail", Kind::String, "Make every hook fail: error or panic.")
    }

    fn validate(&self) -> Result<()> {
        if self.min_generation < 0 {
            return Err("minGeneration: must not be negative".into());
        }
        if let Some(zone) = &self.time_zone {
            // The specification wants the host's own message, which `TimeZone` replaces.
            host::to_civil(0, zone).map_err(|message| format!("timeZone: {message}"))?;
        }
        Ok(())
    }

    fn read_data(&mut self, data: &Data) -> Result<()> {
        self.data = data.iter().map(|(&key, &text)| (key.into(), text.into())).collect();
        Ok(())
    }

    fn instances(&self, workload: &Workload, catalog: &Catalog) -> Result<Selection> {
        self.begin(|| {
            echo::catalog(catalog);
            echo::workload(workload, []);
        })?;
        let architecture = workload.label("arch");
        let selection = catalog.rank_types(|it| {
            let denied = self.deny.iter().any(|prefix| it.name.starts_with(prefix));
            let second_choice = architecture.is_some_and(|wanted| wanted != it.architecture);
            (!denied && i64::from(it.generation) >= self.min_generation).then_some(second_choice)
        });
        let kept: usize = selection.tiers.iter().map(Vec::len).sum();
        let reason = format!("kept {kept} of {} offerings", catalog.offerings().len());
        log::info(&reason);
        let selection = selection.because(reason);
        let cores = |it: &InstanceType| f64::from(it.cpu_millis) / 1000.0;
        Ok(match self.data.get("score").map(String::as_str) {
            Some("types") => selection.with_type_scores(catalog.instance_types.iter().map(cores)),
            Some("offerings") => {
                selection.with_scores(catalog.offerings().map(|it| cores(it.instance_type) + it.price))
            }
            _ => selection,
        })
    }

    fn maintenance(&self, question: &Maintenance) -> Result<Permission> {
        self.begin(|| echo::workload(question.workload, question.pods))?;
        if question.reason == "Unhealthy" {
            return Ok(Permission::allow("unhealthy"));
        }
        if let Some(pod) = question.pods.iter().find(|pod| pod.started_at.is_none()) {
            return Ok(Permission::hold(format!("{} has not started", pod.name)));
        }
        let zone = TimeZone::new(self.time_zone.as_deref().unwrap_or("UTC"))?;
        let Civil { date, hour, minute, second, offset_seconds } = zone.civil(question.now)?;
        let weekday = date.weekday().days_since(Weekday::Monday) + 1;
        let clock = format!("{date} {hour:02}:{minute:02}:{second:02} weekday {weekday} offset {offset_seconds}");
        Ok(if hour < 2 {
            Permission::hold(clock).until(zone.timestamp(date, 2 * HOUR)?)
        } else {
            Permission::allow(clock)
        })
    }

    fn consolidation(&self, question: &Consolidation) -> Result<Verdict> {
        self.begin(|| echo::consolidation(question))?;
        if question.savings_per_hour < self.min_savings {
            return Ok(Verdict::veto(format!("saves only {}", echo::micros(question.savings_per_hour))));
        }
        if let Some(eviction) = question.recent_evictions.iter().find(|it| question.now - it.at < HOUR) {
            let namespace = &question.workloads[eviction.workload as usize].namespace;
            return Ok(Verdict::veto(format!("{namespace} was evicted {} seconds ago", question.now - eviction.at)));
        }
        Ok(Verdict::approve(format!("moves {} pods", question.pods.len())))
    }

    fn pricing(&self, catalog: &Catalog) -> Result<Vec<f64>> {
        self.begin(|| echo::catalog(catalog))?;
        Ok(catalog.offerings().map(|it| it.price + self.fees.get(it.capacity_type).unwrap_or(&0.0)).collect())
    }

    fn limits(&self, namespace: &str) -> Result<Vec<Limit>> {
        self.begin(|| {})?;
        let most = self.data.get(namespace).map(|text| text.parse().map_err(|_| format!("{text} is not a count")));
        Ok(Vec::from_iter(most.transpose()?.map(Limit::evictions_per_hour)))
    }
}

tenon_sdk::export_policy!(Conformance);
