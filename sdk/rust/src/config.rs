//! Reads a config, with errors that name the field, and the checked numbers that configs often hold.

use serde::Deserialize;

use crate::{Policy, Result};

/// Deserializes and validates a config as every call does. Native tests can start from here too.
pub fn parse_config<P: Policy>(json: &str) -> Result<P> {
    let (mut json, mut unread) = (serde_json::Deserializer::from_str(json), None);
    let mut note_unread = |path: serde_ignored::Path| unread = Some(path.to_string());
    let fields = serde_ignored::Deserializer::new(&mut json, &mut note_unread);
    let policy: P = serde_path_to_error::deserialize(fields).map_err(explain)?;
    if let Some(field) = unread {
        return Err(format!("{field}: the policy's struct has no field of that name; check its spelling and its case"));
    }
    policy.validate()?;
    Ok(policy)
}

fn explain(error: serde_path_to_error::Error<serde_json::Error>) -> String {
    let cause = error.inner().to_string();
    // The position is in JSON that the user never wrote.
    let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
    if error.path().iter().len() == 0 { cause.into() } else { format!("{}: {cause}", error.path()) }
}

/// A number that is not negative, such as dollars per hour.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize)]
#[serde(try_from = "f64")]
pub struct Amount(pub f64);

impl TryFrom<f64> for Amount {
    type Error = String;

    fn try_from(value: f64) -> Result<Self> {
        if value >= 0.0 { Ok(Self(value)) } else { Err(format!("{value} is negative; write 0 or more")) }
    }
}

/// A whole number that is not negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "f64")]
pub struct Count(pub u32);

impl TryFrom<f64> for Count {
    type Error = String;

    fn try_from(value: f64) -> Result<Self> {
        if value >= 0.0 && value.fract() == 0.0 {
            Ok(Self(value as u32))
        } else {
            Err(format!("{value} is not a count; write a whole number, 0 or more"))
        }
    }
}

/// A number from 0 to 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize)]
#[serde(try_from = "f64")]
pub struct Percent(pub f64);

impl Percent {
    pub fn of(self, whole: f64) -> f64 {
        whole * (self.0 / 100.0)
    }
}

impl TryFrom<f64> for Percent {
    type Error = String;

    fn try_from(value: f64) -> Result<Self> {
        if (0.0..=100.0).contains(&value) {
            Ok(Self(value))
        } else {
            Err(format!("{value} is not a percentage; write a number from 0 to 100"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Description;

    #[derive(Debug, Deserialize)]
    struct Shares {
        shares: Vec<Percent>,
    }

    impl Policy for Shares {
        fn describe() -> Description {
            Description::new("shares", "1", "")
        }

        fn validate(&self) -> Result<()> {
            if self.shares.is_empty() { Err("shares: list at least one".into()) } else { Ok(()) }
        }
    }

    #[test]
    fn errors_name_the_field_and_no_position() {
        let error = |json| parse_config::<Shares>(json).unwrap_err();
        assert_eq!(error(r#"{"shares":[5,101]}"#), "shares[1]: 101 is not a percentage; write a number from 0 to 100");
        assert_eq!(error(r#"{"shares":true}"#), "shares: invalid type: boolean `true`, expected a sequence");
        assert!(error(r#"{"shares":[5],"minShare":1}"#).starts_with("minShare: the policy's struct has no field"));
        assert_eq!(error("{}"), "missing field `shares`");
        assert_eq!(error(r#"{"shares":[]}"#), "shares: list at least one");
    }
}
