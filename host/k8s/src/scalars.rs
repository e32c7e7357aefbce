//! Quantities, durations and other scalars, read as Kubernetes reads them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use jiff::SignedDuration;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use tenon_model::{Labels, Resources, keys};

/// No node has this much of anything, and sums of it stay far from overflow.
const MOST_UNITS: i128 = 1 << 56;
const MOST_DOLLARS: u32 = 1_000_000;

/// Reads a string, or a number or boolean that YAML's typing made of one.
fn scalar_text<'de, D: Deserializer<'de>>(
    deserializer: D,
    expected: &'static str,
    fractions: bool,
) -> Result<String, D::Error> {
    struct Visitor(&'static str, bool);
    impl de::Visitor<'_> for Visitor {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.0)
        }

        fn visit_str<E>(self, text: &str) -> Result<String, E> {
            Ok(text.to_owned())
        }

        fn visit_bool<E>(self, value: bool) -> Result<String, E> {
            Ok(value.to_string())
        }

        fn visit_i64<E>(self, value: i64) -> Result<String, E> {
            Ok(value.to_string())
        }

        fn visit_u64<E>(self, value: u64) -> Result<String, E> {
            Ok(value.to_string())
        }

        fn visit_f64<E: de::Error>(self, value: f64) -> Result<String, E> {
            // As a number, 1.10 has lost its zero, so it cannot stand for text.
            if self.1 { Ok(value.to_string()) } else { Err(E::invalid_type(de::Unexpected::Float(value), &self)) }
        }
    }
    deserializer.deserialize_any(Visitor(expected, fractions))
}

/// Defines a string type that is checked as it is read, and its schema.
macro_rules! checked_string {
    ($(#[$doc:meta])* $name:ident, $expected:literal, fractions: $fractions:literal, $check:expr, $schema:tt) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Serialize)]
        pub struct $name(pub String);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = scalar_text(deserializer, $expected, $fractions)?;
                let check: fn(&str) -> Result<(), String> = $check;
                check(&text).map_err(de::Error::custom)?;
                Ok(Self(text))
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

checked_string!(
    /// Text, such as a label's value.
    Word, "text, in quotes", fractions: false, |_| Ok(()), { "type": "string" }
);
checked_string!(
    /// Such as `500m` or `2Gi`.
    Quantity, "a quantity, such as 500m or 2Gi", fractions: true, |text| parse_millis(text).map(drop),
    { "x-kubernetes-int-or-string": true, "pattern": r"^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$" }
);
checked_string!(
    /// Such as `90s` or `1h30m`, or `Never`.
    Duration, "a duration, such as 30m", fractions: false,
    |text| if text == "Never" { Ok(()) } else { parse_duration(text).map(drop) },
    { "type": "string", "pattern": "^(([0-9]+(s|m|h))+|Never)$" }
);
checked_string!(
    /// Such as `10%`.
    Percent, "a percentage, such as 10%", fractions: true, |text| parse_percent(text).map(drop),
    { "type": "string", "pattern": r"^[0-9]+(\.[0-9]+)?%$" }
);
checked_string!(
    /// A count, or a percentage of some total.
    Portion, "a count or a percentage, such as 5 or 10%", fractions: false,
    |text| match text.strip_suffix('%') {
        Some(percent) if percent.parse::<u8>().is_ok_and(|percent| percent <= 100) => Ok(()),
        None if text.parse::<u32>().is_ok() => Ok(()),
        _ => Err(format!("{text:?} is no count or percentage; write a whole number, or 0% to 100%")),
    },
    { "x-kubernetes-int-or-string": true, "pattern": "^((100|[0-9]{1,2})%|[0-9]+)$" }
);
checked_string!(
    /// Such as `0.05`, with or without quotes.
    Dollars, "an amount of dollars, such as 0.05", fractions: true, |text| parse_dollars(text).map(drop),
    // A CRD has no type for "a number or a string". So each rule binds one type, and the last shuts out the others.
    {
        "x-kubernetes-preserve-unknown-fields": true,
        "pattern": r"^([0-9]{1,6}(\.[0-9]*)?|\.[0-9]+)$",
        "minimum": 0,
        "maximum": MOST_DOLLARS,
        "exclusiveMaximum": true,
        "not": { "minLength": 1, "maxLength": 0, "minimum": 1, "maximum": 0 },
    }
);

impl Dollars {
    pub fn value(&self) -> f64 {
        parse_dollars(&self.0).unwrap_or(0.0)
    }
}

impl Quantity {
    /// In the model's unit for the resource, rounded up.
    pub fn amount(&self, resource: &str) -> i64 {
        let millis = parse_millis(&self.0).unwrap_or(0);
        (if resource == keys::CPU { millis } else { (millis + 999) / 1000 }).min(MOST_UNITS) as i64
    }
}

impl Duration {
    /// `None` for `Never`.
    pub fn value(&self) -> Option<SignedDuration> {
        parse_duration(&self.0).ok()
    }
}

impl Portion {
    pub fn value(&self) -> tenon_model::Portion {
        match self.0.strip_suffix('%') {
            Some(percent) => tenon_model::Portion::Percent(percent.parse().unwrap_or(0)),
            None => tenon_model::Portion::Count(self.0.parse().unwrap_or(0)),
        }
    }
}

impl Percent {
    /// 0.1 for `10%`.
    pub fn share(&self) -> f64 {
        parse_percent(&self.0).unwrap_or(0.0) / 100.0
    }
}

pub type ResourceList = BTreeMap<String, Quantity>;
pub type StringMap = BTreeMap<String, Word>;

pub fn resources(list: &ResourceList) -> Resources {
    list.iter().map(|(name, quantity)| (name, quantity.amount(name))).collect()
}

pub fn resource_list(resources: &Resources) -> ResourceList {
    resources
        .iter()
        .map(|(name, amount)| (name.to_string(), Quantity(tenon_model::quantity_text(name, amount))))
        .collect()
}

pub fn labels(map: &StringMap) -> Labels {
    map.iter().map(|(key, value)| (&**key, &*value.0)).collect()
}

pub fn string_map(labels: &Labels) -> StringMap {
    labels.iter().map(|(key, value)| (key.to_string(), Word(value.to_string()))).collect()
}

pub fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok());
    percent
        .filter(|percent| (0.0..=1e6).contains(percent))
        .ok_or_else(|| format!("{text:?} is no percentage; write one such as 10%"))
}

fn parse_dollars(text: &str) -> Result<f64, String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let dollars = text.parse().ok().filter(|dollars| is_plain && *dollars < f64::from(MOST_DOLLARS));
    dollars.ok_or_else(|| {
        format!("{text:?} is no amount of dollars; write a number from 0 to under a million with no unit, such as 0.05")
    })
}

/// A quantity in thousandths, rounded up and capped far above any real amount.
pub fn parse_millis(text: &str) -> Result<i128, String> {
    let invalid = |remedy: &str| format!("{text:?} is not a quantity; {remedy}");
    let unsigned = text.trim().strip_prefix('+').unwrap_or(text.trim());
    if unsigned.starts_with('-') {
        return Err(invalid("it may not be negative"));
    }
    let (number, suffix) =
        unsigned.split_at(unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() == 0 || fraction.contains('.') {
        return Err(invalid("write a number with an optional unit, such as 500m, 2 or 4Gi"));
    }
    let position = |units: &[&str]| units.iter().position(|unit| *unit == suffix).map(|index| index as i64);
    let (twos, tens) = if let Some(index) = position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        (10 * (index + 1), 0)
    } else if let Some(index) = position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        (0, 3 * (index - 3))
    } else if let Some(exponent) = suffix.strip_prefix(['e', 'E']).and_then(|exponent| exponent.parse::<i32>().ok()) {
        (0, i64::from(exponent))
    } else {
        let meant = suffix
            .trim()
            .chars()
            .next()
            .map(|first| first.to_ascii_uppercase())
            .filter(|first| "KMGT".contains(*first));
        return Err(invalid(
            &meant.map_or("use a unit such as m, Mi or Gi, and a point for decimals".into(), |first| {
                format!("did you mean {number}{first}i?")
            }),
        ));
    };

    // Eighteen digits times the largest binary unit fit in 128 bits. Any beyond only round up.
    let digits =
        whole.bytes().chain(fraction.bytes()).skip_while(|&digit| digit == b'0').map(|digit| i128::from(digit - b'0'));
    let beyond = digits.clone().skip(18);
    let mantissa =
        digits.take(18).fold(0, |sum, digit| sum * 10 + digit) + i128::from(beyond.clone().any(|digit| digit > 0));
    let exponent = tens + 3 + beyond.count() as i64 - fraction.len() as i64;
    let (scaled, power) = (mantissa << twos, 10_i128.pow(exponent.unsigned_abs().min(38) as u32));
    let millis =
        if exponent >= 0 { scaled.saturating_mul(power) } else { scaled / power + i128::from(scaled % power > 0) };
    Ok(millis.min(MOST_UNITS * 1000))
}

/// A duration as Go writes it, such as `1h30m`. Negative ones are refused.
pub fn parse_duration(text: &str) -> Result<SignedDuration, String> {
    let invalid =
        || format!("{text:?} is not a duration; write hours, minutes and seconds, such as 90s or 1h30m (a day is 24h)");
    let (mut rest, mut seconds) = (text, 0.0);
    while !rest.is_empty() && rest != "0" {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.').ok_or_else(invalid)?);
        let (unit, tail) = tail.split_at(tail.find(|c: char| c.is_ascii_digit() || c == '.').unwrap_or(tail.len()));
        let units = [("h", 3600.0), ("m", 60.0), ("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("µs", 1e-6), ("ns", 1e-9)];
        let (_, scale) = units.into_iter().find(|(name, _)| *name == unit).ok_or_else(invalid)?;
        seconds += number.parse::<f64>().map_err(|_| invalid())? * scale;
        rest = tail;
    }
    // Go's durations end at about 292 years.
    let readable = !text.is_empty() && (rest.is_empty() || text == "0") && seconds < 9.2e9;
    readable.then(|| SignedDuration::from_secs_f64(seconds)).ok_or_else(invalid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_quantity_gives_the_same_amount() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let mebibytes = rng.i128(0..1 << 24);
            let bytes = mebibytes << 20;
            let spellings = [
                format!("{mebibytes}Mi"),
                format!("+0{}Ki", mebibytes << 10),
                format!("{bytes}."),
                format!("{bytes}000m"),
                format!("{bytes}00E-2"),
                format!("{}.{:03}k", bytes / 1000, bytes % 1000),
                format!("{}.{:06}e+6", bytes / 1_000_000, bytes % 1_000_000),
                format!("{}Gi", mebibytes as f64 / 1024.0),
            ];
            for spelling in spellings {
                assert_eq!(parse_millis(&spelling), Ok(bytes * 1000), "{spelling}");
            }
        }
    }

    #[test]
    fn tiny_quantities_round_up_and_huge_ones_are_capped() {
        assert_eq!(["1n", ".0001", "1e-999", "0e99"].map(parse_millis), [Ok(1), Ok(1), Ok(1), Ok(0)]);
        assert_eq!(["9Ei", "1e999", &"9".repeat(80)].map(parse_millis), [(); 3].map(|()| Ok(MOST_UNITS * 1000)));
    }

    #[test]
    fn a_wrong_unit_suggests_the_right_one() {
        assert!(parse_millis("4GB").unwrap_err().contains("did you mean 4Gi?"));
        for wrong in ["", ".", "Gi", "1.2.3", "-1", "1,5", "1e", "1 2"] {
            assert!(parse_millis(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn durations_add_their_parts() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let (hours, minutes, seconds) = (rng.i64(0..9_000), rng.i64(0..200), rng.i64(0..200));
            let expected = SignedDuration::from_secs(hours * 3600 + minutes * 60 + seconds);
            assert_eq!(parse_duration(&format!("{hours}h{minutes}m{seconds}s")), Ok(expected));
        }
        for wrong in ["", "5", "1d", "-1h", "h", "1h0", "1..2s", "99999999999h"] {
            assert!(parse_duration(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn noise_is_refused_or_read_within_range() {
        let mut rng = fastrand::Rng::with_seed(3);
        let alphabet: Vec<char> = "0123456789.+-eEKMGiTPmnukhsµ ".chars().collect();
        for _ in 0..20_000 {
            let text: String = (0..rng.usize(..12)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            assert!(
                parse_millis(&text).is_err() || (0..=MOST_UNITS * 1000).contains(&parse_millis(&text).unwrap()),
                "{text}"
            );
            assert!(!parse_duration(&text).is_ok_and(|duration| duration.is_negative()), "{text}");
        }
    }
}
