//! The all-day events of an iCalendar file (RFC 5545). Events with a time of day are left out.

use std::collections::BTreeMap;

use tenon_sdk::time::{Date, Weekday};
use tenon_sdk::{Result, log};

use crate::calendar::{Calendar, Mistake, plain_date};
use crate::holiday::{Anchor, Holiday};

const EVENT_DAYS_MAX: i64 = 366;

/// An event's properties by name, each with its line and value.
type Event = BTreeMap<String, (usize, String)>;

pub fn read<'a>(
    lines: impl Iterator<Item = (usize, &'a str)>,
    file: &str,
    calendar: &mut Calendar,
) -> Result<(), Mistake> {
    let mut open: Vec<(usize, String, Event)> = Vec::new();
    for (number, line) in unfold(lines) {
        let (name, value) = property(&line).ok_or((number, "it is not of the form NAME:VALUE".into()))?;
        match (&*name, open.last_mut()) {
            ("BEGIN", _) => open.push((number, value.to_ascii_uppercase(), Event::new())),
            ("END", _) => match open.pop().filter(|(_, kind, _)| kind.eq_ignore_ascii_case(value)) {
                Some((begun, kind, event)) if kind == "VEVENT" => add_event(begun, &event, file, calendar)?,
                Some(_) => {}
                None => return Err((number, format!("END:{value} does not match the last BEGIN"))),
            },
            (_, Some((.., properties))) => drop(properties.insert(name, (number, value.into()))),
            (_, None) => return Err((number, "it is outside BEGIN:VCALENDAR and END:VCALENDAR".into())),
        }
    }
    open.pop().map_or(Ok(()), |(number, kind, _)| Err((number, format!("{kind} has no END; is the file cut short?"))))
}

/// A line that starts with a space or a tab continues the one before.
fn unfold<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Vec<(usize, String)> {
    let mut whole: Vec<(usize, String)> = Vec::new();
    for (number, line) in lines {
        match (line.strip_prefix([' ', '\t']), whole.last_mut()) {
            (Some(rest), Some((_, last))) => last.push_str(rest),
            _ => whole.push((number, line.into())),
        }
    }
    whole
}

/// The name without its parameters, which may have a colon in quotes, and the value.
fn property(line: &str) -> Option<(String, &str)> {
    let mut is_quoted = false;
    let (head, value) = line.split_once(|letter| {
        is_quoted ^= letter == '"';
        letter == ':' && !is_quoted
    })?;
    Some((head.split(';').next()?.trim().to_ascii_uppercase(), value.trim()))
}

fn add_event(begun: usize, event: &Event, file: &str, calendar: &mut Calendar) -> Result<(), Mistake> {
    if let Some((number, _)) = event.get("RECURRENCE-ID") {
        return Err((*number, "cannot follow RECURRENCE-ID; list the days as single events".into()));
    }
    if event.get("STATUS").is_some_and(|(_, status)| status.eq_ignore_ascii_case("CANCELLED")) {
        return Ok(());
    }
    let Some((first, days)) = span(begun, event)? else {
        log::warn(format!("{file}, line {begun}: the event is left out, as it does not last all day"));
        return Ok(());
    };
    if let Some((name, (number, _))) = ["EXDATE", "RDATE"].into_iter().find_map(|name| event.get_key_value(name)) {
        return Err((*number, format!("cannot follow {name}; list the days as single events")));
    }
    let summary = event.get("SUMMARY").map(|(_, text)| text.replace("\\n", " ").replace('\\', ""));
    let name = summary.unwrap_or_else(|| format!("listed in {file}"));
    let Some((number, rule)) = event.get("RRULE") else {
        calendar.dates.extend((0..days).map(|day| (first + day, name.clone())));
        return Ok(());
    };
    let (anchor, last) = yearly(&rule.to_ascii_uppercase(), first).ok_or_else(|| {
        (*number, format!("cannot follow `{rule}`; repeat the event once a year, or list the days as single events"))
    })?;
    calendar.yearly.extend((0..days).map(|day| Holiday::new(name.clone(), anchor, day as i16, first..=last)));
    Ok(())
}

/// The first day and the number of days; `None` for an event with a time of day.
fn span(begun: usize, event: &Event) -> Result<Option<(Date, i64)>, Mistake> {
    // Outlook writes a whole day as midnight to midnight.
    let day = |(number, value): &(usize, String)| {
        let (date, time) = value.split_once(['T', 't']).unwrap_or((value, "000000"));
        let date = plain_date(date).ok_or_else(|| (*number, format!("`{value}` is not a date; write 20261225")))?;
        Ok::<_, Mistake>((time == "000000").then_some(date))
    };
    let start = event.get("DTSTART").ok_or((begun, "the event has no DTSTART".into()))?;
    let Some(first) = day(start)? else { return Ok(None) };
    let (number, days) = match (event.get("DTEND"), event.get("DURATION")) {
        (Some(end), _) => (end.0, day(end)?.map(|end| end.epoch_days() - first.epoch_days())),
        (None, Some((number, duration))) => (*number, whole_days(*number, &duration.to_ascii_uppercase())?),
        (None, None) => (begun, Some(1)),
    };
    match days {
        // The end is exclusive, but some programs repeat the start for one day.
        Some(days @ 0..=EVENT_DAYS_MAX) => Ok(Some((first, days.max(1)))),
        Some(days) => Err((number, format!("the event lasts {days} days; make it 1 to {EVENT_DAYS_MAX}"))),
        None => Ok(None),
    }
}

fn whole_days(number: usize, duration: &str) -> Result<Option<i64>, Mistake> {
    let count = |unit| duration.strip_prefix('P')?.strip_suffix(unit)?.parse::<u16>().ok().map(i64::from);
    match count('D').or_else(|| count('W').map(|weeks| 7 * weeks)) {
        None if !duration.contains('T') => Err((number, format!("`{duration}` is not a duration; write P1D"))),
        days => Ok(days),
    }
}

/// The day of a rule that repeats once a year, and the last date on which it counts.
fn yearly(rule: &str, first: Date) -> Option<(Anchor, Date)> {
    let (year, mut month, mut day) = first.year_month_day();
    let mut parts: BTreeMap<&str, &str> =
        rule.split_terminator(';').map(|part| part.split_once('=')).collect::<Option<_>>()?;
    let has_month = parts.contains_key("BYMONTH");
    for (name, value) in [("BYMONTH", &mut month), ("BYMONTHDAY", &mut day)] {
        *value = parts.remove(name).map_or(Some(*value), |text| text.parse().ok())?;
    }
    let anchor = match parts.remove("BYDAY") {
        Some(text) if has_month => {
            let (nth, weekday) = text.split_at_checked(text.len().checked_sub(2)?)?;
            let nth = if nth.is_empty() { parts.remove("BYSETPOS")? } else { nth };
            match (nth.parse::<i8>().ok()?, Weekday::from_name(weekday)?) {
                (-1, weekday) => Anchor::Last { weekday, month },
                (nth @ 1..=4, weekday) => Anchor::Nth { nth: nth as u8, weekday, month },
                _ => return None,
            }
        }
        Some(_) => return None,
        None => Anchor::Fixed { month, day },
    };
    let last = match (parts.remove("UNTIL"), parts.remove("COUNT")) {
        (Some(until), _) => plain_date(until.get(..8)?)?,
        (None, Some(count)) => Date::new(year + i32::from(count.parse::<u16>().ok()?) - 1, 12, 31)?,
        (None, None) => Date::new(9999, 12, 31)?,
    };
    parts.retain(|&name, value| name != "WKST" && (name, *value) != ("INTERVAL", "1"));
    (parts.into_iter().eq([("FREQ", "YEARLY")]) && anchor.falls_on(first)).then_some((anchor, last))
}
