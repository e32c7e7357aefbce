//! Durations as Go, and so Kubernetes, writes them.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use super::{HOUR, MINUTE};
use crate::Result;

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// A length of time that is not negative, such as `30m` or `1h30m`. Fractions of a second round up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Duration(i64);

impl Duration {
    /// A negative number gives zero, as suits the age of something that another clock dated.
    pub const fn from_seconds(seconds: i64) -> Self {
        Self(if seconds < 0 { 0 } else { seconds })
    }

    pub const fn seconds(self) -> i64 {
        self.0
    }
}

fn parse_nanos(text: &str) -> Option<u64> {
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut total: u64 = 0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let unit_nanos = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => NANOS_PER_SECOND,
            "m" => NANOS_PER_SECOND * MINUTE as u64,
            "h" => NANOS_PER_SECOND * HOUR as u64,
            _ => return None,
        };
        total = total.checked_add(scale(number, unit_nanos)?)?;
        rest = tail;
        if rest.is_empty() {
            return Some(total);
        }
    }
}

/// Multiplies a decimal in integers: in floating point, `1.1h` would round up to 3,961 seconds.
fn scale(number: &str, unit_nanos: u64) -> Option<u64> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut nanos = if whole.is_empty() { 0 } else { whole.parse::<u64>().ok()?.checked_mul(unit_nanos)? };
    let mut place = unit_nanos;
    for digit in fraction.chars() {
        place /= 10;
        nanos = nanos.checked_add(u64::from(digit.to_digit(10)?) * place)?;
    }
    Some(nanos)
}

impl FromStr for Duration {
    type Err = String;

    fn from_str(text: &str) -> Result<Self> {
        parse_nanos(text.trim()).map(|nanos| Self(nanos.div_ceil(NANOS_PER_SECOND) as i64)).ok_or_else(|| {
            format!("`{text}` is not a duration; write hours, minutes and seconds, like 30m, 1h30m or 48h")
        })
    }
}

impl TryFrom<String> for Duration {
    type Error = String;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.0 == 0 {
            return formatter.write_str("0s");
        }
        [(self.0 / HOUR, 'h'), (self.0 % HOUR / MINUTE, 'm'), (self.0 % MINUTE, 's')]
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, unit)| write!(formatter, "{count}{unit}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_go_durations() {
        for (text, seconds) in
            [("0", 0), ("30m", 1800), ("1h30m15s", 5415), ("1.1h", 3960), (".5m", 30), ("+2s", 2), ("1500ms", 2)]
        {
            assert_eq!(text.parse(), Ok(Duration(seconds)), "{text}");
        }
    }

    #[test]
    fn refuses_anything_else() {
        for text in ["", "30", "1d", "-5m", "h", ".h", "1.2.3s", "1h 30m", "1h30", "99999999999h"] {
            assert!(text.parse::<Duration>().is_err(), "{text}");
        }
    }

    #[test]
    fn reads_what_it_prints() {
        assert_eq!(Duration(3605).to_string(), "1h5s");
        for duration in (0..10_000).map(Duration) {
            assert_eq!(duration.to_string().parse(), Ok(duration));
        }
    }
}
