//! Wall clocks. The host knows the time zones, so only UTC works outside WebAssembly.

use std::fmt;

use serde::Deserialize;

use super::{DAY, Date, HOUR, MINUTE, Timestamp, digits};
use crate::Result;
use crate::bindings::tenon::policy::host;

const UTC: &str = "UTC";

/// What a time zone's clocks show at some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    pub date: Date,
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    /// Seconds ahead of UTC.
    pub offset_seconds: i64,
}

impl Civil {
    fn new(at: Timestamp, offset_seconds: i64) -> Self {
        let local = at + offset_seconds;
        let second_of_day = local.rem_euclid(DAY);
        Self {
            date: Date::from_epoch_days(local.div_euclid(DAY)),
            hour: (second_of_day / HOUR) as u8,
            minute: (second_of_day % HOUR / MINUTE) as u8,
            second: (second_of_day % MINUTE) as u8,
            offset_seconds,
        }
    }
}

/// An IANA time zone that the host knows. The default is UTC.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct TimeZone(String);

impl TimeZone {
    pub fn new(name: &str) -> Result<Self> {
        let zone = Self(name.trim().into());
        match zone.offset_seconds(0) {
            Ok(_) => Ok(zone),
            Err(_) => Err(format!("unknown time zone `{name}`; write an IANA name like Europe/Paris")),
        }
    }

    /// How far the zone's clocks are ahead of UTC at a moment.
    pub fn offset_seconds(&self, at: Timestamp) -> Result<i64> {
        if self.0 == UTC { Ok(0) } else { Ok(host::to_civil(at, &self.0)?.offset_seconds.into()) }
    }

    pub fn civil(&self, at: Timestamp) -> Result<Civil> {
        Ok(Civil::new(at, self.offset_seconds(at)?))
    }

    /// The moment at which the clocks show `second_of_day` on `date`. A time that a daylight-saving change
    /// repeats gives its first occurrence; one that it skips moves forward by the length of the gap.
    pub fn timestamp(&self, date: Date, second_of_day: i64) -> Result<Timestamp> {
        let local = date.epoch_days() * DAY + second_of_day;
        if self.0 == UTC {
            return Ok(local);
        }
        let Civil { date, hour, minute, second, .. } = Civil::new(local, 0);
        let (year, month, day) = date.year_month_day();
        let time =
            host::CivilTime { year, month, day, hour, minute, second, weekday: 1, offset_seconds: 0, extra: vec![] };
        host::to_timestamp(&time, &self.0)
    }

    /// Reads an RFC 3339 time, or one on this zone's clocks: `2026-12-24 18:00`, or `2026-12-24` for midnight.
    pub fn parse(&self, text: &str) -> Result<Timestamp> {
        let (date, second_of_day, offset) = split_time(text.trim()).ok_or_else(|| {
            format!("`{text}` is not a time; write 2026-12-24, 2026-12-24 18:00 or 2026-12-24T18:00:00Z")
        })?;
        match offset {
            Some(offset) => Ok(date.epoch_days() * DAY + second_of_day - offset),
            None => self.timestamp(date, second_of_day),
        }
    }
}

/// The date, the second of the day, and the offset if there is one.
fn split_time(text: &str) -> Option<(Date, i64, Option<i64>)> {
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, "00:00"));
    let (clock, offset) = time.split_at(time.find(['Z', 'z', '+', '-']).unwrap_or(time.len()));
    let offset = match offset.split_at_checked(1) {
        None => None,
        Some(("Z" | "z", "")) => Some(0),
        Some(("+", ahead)) => Some(clock_seconds(ahead)?),
        Some(("-", behind)) => Some(-clock_seconds(behind)?),
        Some(_) => return None,
    };
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    fraction.parse::<u64>().ok()?;
    Some((date.parse().ok()?, clock_seconds(clock.trim_end())?, offset))
}

/// Reads `HH:MM` or `HH:MM:SS`, up to 24:00.
fn clock_seconds(text: &str) -> Option<i64> {
    let (hour, rest) = text.split_once(':')?;
    let (minute, second) = rest.split_once(':').unwrap_or((rest, "00"));
    let field = |text| digits(text, 2).map(i64::from).filter(|&value| value < 60);
    Some(field(hour)? * HOUR + field(minute)? * MINUTE + field(second)?).filter(|&seconds| seconds <= DAY)
}

impl Default for TimeZone {
    fn default() -> Self {
        Self(UTC.into())
    }
}

impl TryFrom<String> for TimeZone {
    type Error = String;

    fn try_from(name: String) -> Result<Self> {
        Self::new(&name)
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIDNIGHT: Timestamp = 1_768_348_800;

    #[test]
    fn reads_times_with_and_without_an_offset() {
        for (text, after_midnight) in [
            ("2026-01-14", 0),
            ("2026-01-14 18:00", 18 * HOUR),
            ("2026-01-13T24:00", 0),
            ("2026-01-14T00:00:05.250Z", 5),
            ("2026-01-14T06:00:00+05:30", 30 * MINUTE),
            ("2026-01-13T19:00:00-05:00", 0),
        ] {
            assert_eq!(TimeZone::default().parse(text), Ok(MIDNIGHT + after_midnight), "{text}");
        }
    }

    #[test]
    fn refuses_impossible_times() {
        for text in ["", "soon", "2026-02-30", "2026-01-14T24:01", "2026-01-14T10:60", "2026-01-14T10:00Zulu"] {
            assert!(TimeZone::default().parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_offset_can_change_the_date() {
        let civil = Civil::new(MIDNIGHT + 61, -5 * HOUR);
        assert_eq!((civil.date.to_string().as_str(), civil.hour, civil.minute, civil.second), ("2026-01-13", 19, 1, 1));
    }
}
