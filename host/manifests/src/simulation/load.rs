//! A load curve, written as a map from times to replicas.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use tenon_k8s::{FieldError, MOST_PODS, parse_duration};
use tenon_scenario::{Cycle, LoadCurve};

const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Offset,
    TimeOfDay,
    TimeOfWeek,
}

pub(super) fn read(points: &BTreeMap<String, f64>, zone: &TimeZone) -> Result<LoadCurve, FieldError> {
    let (mut form, mut curve) = (None, BTreeMap::new());
    for (text, &replicas) in points {
        let refusal = |message: &str| Err(FieldError::new(format!("load.{text}"), message));
        let Some((its_form, time)) = time(text.trim()) else {
            return refusal("this is no time; write 09:00, Mon 09:00, or a time from the start such as 36h");
        };
        if *form.get_or_insert(its_form) != its_form {
            return refusal("the curve's times are of different forms; write them all like this one, or none");
        }
        if !(0.0..=MOST_PODS as f64).contains(&replicas) {
            return refusal(&format!("give the replicas that the load needs, from 0 to {MOST_PODS}"));
        }
        if curve.insert(time, replicas).is_some() {
            return refusal("the curve has this time twice; remove one");
        }
    }
    let cycle = match form {
        None => return Err(FieldError::new("load", "it is empty; write points such as {\"03:00\": 4, \"12:00\": 20}")),
        Some(Form::Offset) => Cycle::Once,
        Some(Form::TimeOfDay) => Cycle::Daily(zone.clone()),
        Some(Form::TimeOfWeek) => Cycle::Weekly(zone.clone()),
    };
    Ok(LoadCurve { cycle, points: curve.into_iter().collect() })
}

fn time(text: &str) -> Option<(Form, SignedDuration)> {
    if let Some((day, clock)) = text.split_once(' ') {
        let day = DAYS.iter().position(|name| [name, &name[..3]].iter().any(|it| it.eq_ignore_ascii_case(day)))?;
        return Some((Form::TimeOfWeek, SignedDuration::from_hours(24 * day as i64) + time_of_day(clock.trim())?));
    }
    time_of_day(text).map(|time| (Form::TimeOfDay, time)).or_else(|| Some((Form::Offset, parse_duration(text).ok()?)))
}

fn time_of_day(text: &str) -> Option<SignedDuration> {
    let (hours, minutes) = text.split_once(':').filter(|(_, minutes)| minutes.len() == 2)?;
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    (hours < 24 && minutes < 60).then(|| SignedDuration::from_mins(i64::from(hours) * 60 + i64::from(minutes)))
}
