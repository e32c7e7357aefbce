//! A period that a cron schedule opens again and again.

use std::cmp::Ordering;

use croner::parser::{CronParser, Seconds, Year};
use croner::{CivilDate, CivilDateTime, CivilTime, Cron, CronDateTime, CronError, Resolution, Weekday};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp, Zoned};

#[derive(Clone, Debug, PartialEq)]
pub struct Recurrence {
    cron: Cron,
    zone: TimeZone,
    duration: SignedDuration,
}

/// Whether a recurrence is open at some moment, and when that is next worth asking.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WindowState {
    pub open: bool,
    pub until: Timestamp,
}

impl Recurrence {
    pub fn new(schedule: &str, zone: TimeZone, duration: SignedDuration) -> Result<Self, String> {
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).sloppy_ranges(true);
        let remedy = "write five fields, such as \"0 9 * * mon-fri\", or @daily";
        let cron = parser.build().parse(schedule).map_err(|error| format!("it is not cron ({error}); {remedy}"))?;
        let recurrence = Self { cron, zone, duration };
        match recurrence.state(Timestamp::UNIX_EPOCH) {
            Some(_) => Ok(recurrence),
            None => Err("no date matches it; correct the day or the month".into()),
        }
    }

    /// When it next opens.
    pub fn next_after(&self, now: Timestamp) -> Option<Timestamp> {
        let now = Local(Timestamp::from_second(now.as_second()).ok()?.to_zoned(self.zone.clone()));
        Some(self.cron.find_next_occurrence(&now, false).ok()?.0.timestamp())
    }

    /// `None` only at the ends of the calendar.
    pub fn state(&self, now: Timestamp) -> Option<WindowState> {
        let local =
            |at: Timestamp| Some(Local(Timestamp::from_second(at.as_second()).ok()?.to_zoned(self.zone.clone())));
        let earliest = local(now.checked_sub(self.duration).ok()?)?;
        let first = self.cron.find_next_occurrence(&earliest, false).ok()?.0.timestamp();
        if first > now {
            return Some(WindowState { open: false, until: first });
        }
        let last = self.cron.find_previous_occurrence(&local(now)?, true).ok()?.0.timestamp();
        Some(WindowState { open: true, until: last.max(first).checked_add(self.duration).ok()? })
    }
}

/// croner's own adapter is for a newer jiff than the one that kube uses.
#[derive(Clone)]
struct Local(Zoned);

impl CronDateTime for Local {
    fn to_civil(&self) -> CivilDateTime {
        let at = &self.0;
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part.unsigned_abs().into());
        CivilDateTime::new(
            CivilDate::from_parts_unchecked(at.year().into(), month, day),
            CivilTime::from_parts_unchecked(hour, minute, second),
        )
    }

    fn civil_weekday(&self) -> Weekday {
        Weekday::from_days_from_sunday(self.0.weekday().to_sunday_zero_offset().unsigned_abs().into())
    }

    fn resolve_civil(&self, wall: CivilDateTime) -> Result<Resolution<Self>, CronError> {
        let [month, day, hour, minute, second] =
            [wall.month(), wall.day(), wall.hour(), wall.minute(), wall.second()].map(|part| part as i8);
        let resolve = || {
            let wall =
                jiff::civil::DateTime::new(wall.year().try_into().ok()?, month, day, hour, minute, second, 0).ok()?;
            let zone = self.0.time_zone();
            let at = |offset: jiff::tz::Offset| Some(Self(offset.to_timestamp(wall).ok()?.to_zoned(zone.clone())));
            Some(match zone.to_ambiguous_timestamp(wall).offset() {
                AmbiguousOffset::Unambiguous { offset } => Resolution::Single(at(offset)?),
                AmbiguousOffset::Fold { before, after } => Resolution::Ambiguous(at(before)?, at(after)?),
                AmbiguousOffset::Gap { .. } => Resolution::Gap,
            })
        };
        resolve().ok_or(CronError::InvalidDate)
    }

    fn checked_add_seconds(&self, seconds: i64) -> Option<Self> {
        self.0.checked_add(SignedDuration::from_secs(seconds)).ok().map(Self)
    }

    fn cmp_instant(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

/// `at` plus `duration`, stopping at the end of the calendar.
pub fn after(at: Timestamp, duration: SignedDuration) -> Timestamp {
    at.saturating_add(duration).unwrap_or(Timestamp::MAX)
}
