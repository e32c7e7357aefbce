//! The built-in `maintenance-window`: lets pods be disturbed only at the hours that their team chose.
//!
//! The config and a workload's annotations each become [`Rule`](schedule::Rule)s, and a pod may move when no rule
//! blocks it.

mod annotations;
mod clock;
mod config;
mod schedule;
#[cfg(test)]
mod testing;
mod window;

use tenon_sdk::{Description, Hook, Kind, Maintenance, Permission, Policy, Result};

use crate::config::Config;

impl Policy for Config {
    fn describe() -> Description {
        let summary = "Disturbs pods only at the hours that their config and annotations allow";
        let description = Description::new("maintenance-window", env!("CARGO_PKG_VERSION"), summary)
            .hook(Hook::Maintenance)
            .optional("timeZone", Kind::String, "The IANA time zone of the windows and freezes; UTC by default")
            .optional("allow", Kind::List, "The only windows in which pods may move, such as Mon-Fri 22:00-02:00")
            .optional("deny", Kind::List, "Windows in which pods may not move; wins over allow")
            .optional("freezes", Kind::List, "Periods in which pods may not move, each with from and to")
            .optional("reasons", Kind::List, "The disruptions that these settings govern; all by default");
        annotations::keys().fold(description, |description, key| description.reads(format!("annotations/{key}")))
    }

    fn validate(&self) -> Result<()> {
        self.rules().map(drop)
    }

    fn maintenance(&self, question: &Maintenance) -> Result<Permission> {
        let mut rules = match annotations::rules(question.workload) {
            Ok(rules) => rules,
            // An error would hold every workload of the call, and not only the one with the typo.
            Err(problem) => {
                return Ok(Permission::hold(format!("unreadable hours: {problem}")).with_warning(problem));
            }
        };
        if self.governs(question.reason) {
            rules.extend(self.rules()?);
        }
        schedule::decide(&rules, question.now)
    }
}

tenon_sdk::export_policy!(Config);
