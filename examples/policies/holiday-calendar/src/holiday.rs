//! Yearly days, as a calendar would describe them.

use std::ops::RangeInclusive;

use serde::Deserialize;
use tenon_sdk::Result;
use tenon_sdk::time::{Date, Weekday};

const MONTHS: &str = "january february march april may june july august september october november december";
const ORDINALS: &str = "first second third fourth";

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Holiday {
    pub text: String,
    anchor: Anchor,
    days_after: i16,
    /// The anchor counts only on these days.
    within: Option<RangeInclusive<Date>>,
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Fixed { month: u8, day: u8 },
    Nth { nth: u8, weekday: Weekday, month: u8 },
    Last { weekday: Weekday, month: u8 },
    Easter,
}

impl Holiday {
    pub fn new(text: String, anchor: Anchor, days_after: i16, within: RangeInclusive<Date>) -> Self {
        Self { text, anchor, days_after, within: Some(within) }
    }

    pub fn falls_on(&self, date: Date) -> bool {
        let date = date + -i64::from(self.days_after);
        self.within.as_ref().is_none_or(|within| within.contains(&date)) && self.anchor.falls_on(date)
    }
}

impl Anchor {
    pub fn falls_on(self, date: Date) -> bool {
        let (year, this_month, this_day) = date.year_month_day();
        let is = |weekday, month| date.weekday() == weekday && this_month == month;
        match self {
            Self::Fixed { month, day } => (this_month, this_day) == (month, day),
            Self::Nth { nth, weekday, month } => is(weekday, month) && this_day.div_ceil(7) == nth,
            Self::Last { weekday, month } => is(weekday, month) && (date + 7).year_month_day().1 != month,
            Self::Easter => (this_month, this_day) == easter(year),
        }
    }
}

/// The month and day of Western Easter, by the anonymous Gregorian algorithm.
fn easter(year: i32) -> (u8, u8) {
    let (cycle, century, of_century) = (year % 19, year / 100, year % 100);
    let lunar_correction = (century - (century + 8) / 25 + 1) / 3;
    let to_full_moon = (19 * cycle + century - century / 4 - lunar_correction + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (of_century / 4) - to_full_moon - of_century % 4) % 7;
    let late = (cycle + 11 * to_full_moon + 22 * to_sunday) / 451;
    let days = to_full_moon + to_sunday - 7 * late + 114;
    ((days / 31) as u8, (days % 31 + 1) as u8)
}

fn parse(text: &str) -> Option<(Anchor, i16)> {
    let (name, shift) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let days_after = if shift.is_empty() { 0 } else { shift.replace(' ', "").parse().ok()? };
    let number = |names: &str, name| names.split(' ').position(|it| it == name).map(|index| index as u8 + 1);
    let anchor = match name.split_whitespace().collect::<Vec<_>>()[..] {
        ["easter"] => Anchor::Easter,
        [month, day] => {
            let (month, day) = (number(MONTHS, month)?, day.parse().ok()?);
            // A leap year has every day.
            Date::new(2000, month, day).map(|_| Anchor::Fixed { month, day })?
        }
        [nth, weekday, "of", month] => {
            let (weekday, month) = (Weekday::from_name(weekday)?, number(MONTHS, month)?);
            match nth {
                "last" => Anchor::Last { weekday, month },
                _ => Anchor::Nth { nth: number(ORDINALS, nth)?, weekday, month },
            }
        }
        _ => return None,
    };
    Some((anchor, days_after))
}

impl TryFrom<String> for Holiday {
    type Error = String;

    fn try_from(text: String) -> Result<Self> {
        match parse(&text.to_ascii_lowercase()) {
            Some((anchor, days_after)) => Ok(Self { text, anchor, days_after, within: None }),
            None => Err(format!("cannot read `{text}`; write December 25, last Monday of May or Easter - 2")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn easter_is_right_in_its_earliest_latest_and_exceptional_years() {
        let years = [1818, 1943, 1954, 1981, 2026, 2038, 2285];
        assert_eq!(years.map(easter), [(3, 22), (4, 25), (4, 18), (4, 19), (4, 5), (4, 25), (3, 22)]);
    }
}
