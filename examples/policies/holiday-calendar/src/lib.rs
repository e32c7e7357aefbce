//! Holds pods on holidays, unless their node's deadline is less than a day away.
//!
//! The days come from calendar files in a ConfigMap, or from rules that hold for any year.

mod calendar;
mod holiday;
mod icalendar;

use serde::Deserialize;
use tenon_sdk::time::{DAY, Date, TimeZone};
use tenon_sdk::{Data, Description, Hook, Kind, Maintenance, Permission, Policy, Result};

use crate::calendar::Calendar;
use crate::holiday::Holiday;

/// The rarest holiday, 29 February, can be eight years away.
const DAYS_AHEAD_MAX: i64 = 8 * 366;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HolidayCalendar {
    holidays: Option<Vec<Holiday>>,
    #[serde(default)]
    time_zone: TimeZone,
    #[serde(skip)]
    calendar: Calendar,
}

impl Policy for HolidayCalendar {
    fn describe() -> Description {
        Description::new("holiday-calendar", env!("CARGO_PKG_VERSION"), "Holds pods on holidays")
            .hook(Hook::Maintenance)
            .reads("deadline")
            .optional("holidays", Kind::List, "Such as December 25, fourth Thursday of November + 1, or Easter - 2")
            .optional("timeZone", Kind::String, "Where the days begin and end; UTC by default")
    }

    fn read_data(&mut self, data: &Data) -> Result<()> {
        if data.is_empty() && self.holidays.is_none() {
            return Err("there is no calendar; name its ConfigMap in dataFrom, or set holidays".into());
        }
        self.calendar.yearly.extend(self.holidays.take().into_iter().flatten());
        data.iter().try_for_each(|(file, text)| self.calendar.read(file, text))
    }

    fn maintenance(&self, question: &Maintenance) -> Result<Permission> {
        // The first second at which the deadline is less than a day away.
        let release = question.workload.deadline().map(|deadline| deadline - DAY + 1);
        if release.is_some_and(|release| question.now >= release) {
            return Ok(Permission::allow("the node's deadline is less than a day away"));
        }
        let today = self.time_zone.civil(question.now)?.date;
        let change = self.next_change(today).map(|date| self.time_zone.timestamp(date, 0)).transpose()?;
        Ok(match self.calendar.name_of(today) {
            Some(name) => {
                Permission::hold(format!("{today} is a holiday: {name}")).until(change.into_iter().chain(release).min())
            }
            None => Permission::allow(format!("{today} is not a holiday"))
                .until(change.filter(|&start| release.is_none_or(|release| start < release))),
        })
    }
}

impl HolidayCalendar {
    /// The next day that is a holiday if today is none, or none if today is one.
    fn next_change(&self, today: Date) -> Option<Date> {
        let is_holiday = |date| self.calendar.name_of(date).is_some();
        let mut coming = (1..=DAYS_AHEAD_MAX).map(|days| today + days);
        if is_holiday(today) {
            return coming.find(|&date| !is_holiday(date));
        }
        let next_listed = || self.calendar.dates.range(today..).next().map(|(date, _)| *date);
        coming.find(|&date| is_holiday(date)).or_else(next_listed)
    }
}

tenon_sdk::export_policy!(HolidayCalendar);
