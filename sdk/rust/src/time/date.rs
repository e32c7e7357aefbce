//! Days of the Gregorian calendar.

use std::fmt;
use std::ops::Add;
use std::str::FromStr;

use super::digits;
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weekday {
    Monday,
    Tuesday,
    Wednesday,
    Thursday,
    Friday,
    Saturday,
    Sunday,
}

impl Weekday {
    const ALL: [(Self, &str); 7] = [
        (Self::Monday, "monday"),
        (Self::Tuesday, "tuesday"),
        (Self::Wednesday, "wednesday"),
        (Self::Thursday, "thursday"),
        (Self::Friday, "friday"),
        (Self::Saturday, "saturday"),
        (Self::Sunday, "sunday"),
    ];

    /// Reads an English name, or its first two or more letters, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        let starts = |full: &str| full.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        Self::ALL.into_iter().find(|(_, full)| name.len() >= 2 && starts(full)).map(|(weekday, _)| weekday)
    }

    /// How many days after `earlier` this weekday next comes: 0 to 6.
    pub fn days_since(self, earlier: Self) -> i64 {
        (self as i64 - earlier as i64).rem_euclid(7)
    }
}

/// A day, in no particular time zone. Add a number of days to it with `+`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(i64);

// The arithmetic counts years from March, which puts the leap day last, in eras of 400 years.
const DAYS_PER_ERA: i64 = 146_097;
const DAYS_FROM_MARCH_OF_YEAR_0_TO_EPOCH: i64 = 719_468;

impl Date {
    /// `None` if the calendar has no such day.
    pub fn new(year: i32, month: u8, day: u8) -> Option<Self> {
        let march_year = i64::from(year) - i64::from(month <= 2);
        let (era, year_of_era) = (march_year.div_euclid(400), march_year.rem_euclid(400));
        let day_of_year = (153 * ((i64::from(month) + 9) % 12) + 2) / 5 + i64::from(day) - 1;
        let day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
        let date = Self(era * DAYS_PER_ERA + day_of_era - DAYS_FROM_MARCH_OF_YEAR_0_TO_EPOCH);
        (date.year_month_day() == (year, month, day)).then_some(date)
    }

    /// The day that comes `days` after 1970-01-01.
    pub fn from_epoch_days(days: i64) -> Self {
        Self(days)
    }

    pub fn epoch_days(self) -> i64 {
        self.0
    }

    pub fn year_month_day(self) -> (i32, u8, u8) {
        let days = self.0 + DAYS_FROM_MARCH_OF_YEAR_0_TO_EPOCH;
        let (era, day_of_era) = (days.div_euclid(DAYS_PER_ERA), days.rem_euclid(DAYS_PER_ERA));
        let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
        let day_of_year = day_of_era - (year_of_era * 365 + year_of_era / 4 - year_of_era / 100);
        let march_month = (5 * day_of_year + 2) / 153;
        let month = (march_month + 2) % 12 + 1;
        let day = day_of_year - (153 * march_month + 2) / 5 + 1;
        ((era * 400 + year_of_era + i64::from(month <= 2)) as i32, month as u8, day as u8)
    }

    pub fn weekday(self) -> Weekday {
        Weekday::ALL[(self.0 + Weekday::Thursday as i64).rem_euclid(7) as usize].0
    }
}

impl Add<i64> for Date {
    type Output = Self;

    fn add(self, days: i64) -> Self {
        Self(self.0 + days)
    }
}

impl FromStr for Date {
    type Err = String;

    fn from_str(text: &str) -> Result<Self> {
        let read = || {
            let (year, rest) = text.split_once('-')?;
            let (month, day) = rest.split_once('-')?;
            Self::new(digits(year, 4)? as i32, digits(month, 2)? as u8, digits(day, 2)? as u8)
        };
        read().ok_or_else(|| format!("`{text}` is not a date; write one like 2026-12-24"))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (year, month, day) = self.year_month_day();
        write!(formatter, "{year:04}-{month:02}-{day:02}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_every_day_of_four_centuries() {
        let mut expected = Date::from_epoch_days(-25_567);
        for year in 1900..2300 {
            let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            for (month, length) in (1..).zip([31, 28 + u8::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
                for day in 1..=length {
                    assert_eq!(Date::new(year, month, day), Some(expected));
                    expected = expected + 1;
                }
                assert_eq!(Date::new(year, month, length + 1), None);
            }
        }
    }

    #[test]
    fn reads_and_prints_iso_dates() {
        let date: Date = "2026-01-14".parse().unwrap();
        assert_eq!((date.to_string().as_str(), date.weekday()), ("2026-01-14", Weekday::Wednesday));
        for text in ["2026-13-01", "2026-00-10", "2026-01-00", "2026-1-14", "+026-01-14", "14/01/2026"] {
            assert!(text.parse::<Date>().is_err(), "{text}");
        }
    }

    #[test]
    fn reads_weekdays_by_their_first_letters() {
        assert_eq!(Weekday::from_name("THURS"), Some(Weekday::Thursday));
        assert_eq!(Weekday::from_name("su"), Some(Weekday::Sunday));
        assert_eq!(["t", "month", ""].map(Weekday::from_name), [None; 3]);
    }
}
