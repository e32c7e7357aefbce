//! Holds pods on holidays, which it computes for any year, so that nobody has to renew a list of freezes.

mod holiday;

use serde::Deserialize;
use tenon_sdk::time::{Date, TimeZone};
use tenon_sdk::{Description, Hook, Kind, Maintenance, Permission, Policy, Result};

use crate::holiday::Holiday;

/// The rarest holiday, 29 February, can be eight years away.
const DAYS_AHEAD_MAX: i64 = 8 * 366;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HolidayCalendar {
    holidays: Vec<Holiday>,
    #[serde(default)]
    time_zone: TimeZone,
}

impl Policy for HolidayCalendar {
    fn describe() -> Description {
        Description::new("holiday-calendar", env!("CARGO_PKG_VERSION"), "Holds pods on holidays")
            .hook(Hook::Maintenance)
            .required("holidays", Kind::List, "Such as December 25, fourth Thursday of November + 1, or Easter - 2")
            .optional("timeZone", Kind::String, "Where the days begin and end; UTC by default")
    }

    fn maintenance(&self, question: &Maintenance) -> Result<Permission> {
        let holiday_on = |date: Date| self.holidays.iter().find(|holiday| holiday.falls_on(date));
        let today = self.time_zone.civil(question.now)?.date;
        let holiday = holiday_on(today);
        let mut coming = (1..=DAYS_AHEAD_MAX).map(|days| today + days);
        let change = coming.find(|&date| holiday_on(date).is_some() != holiday.is_some());
        let permission = match holiday {
            Some(holiday) => Permission::hold(format!("{today} is a holiday: {}", holiday.text)),
            None => Permission::allow(format!("{today} is not a holiday")),
        };
        Ok(permission.until(change.map(|date| self.time_zone.timestamp(date, 0)).transpose()?))
    }
}

tenon_sdk::export_policy!(HolidayCalendar);
