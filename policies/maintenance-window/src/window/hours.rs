//! The grammar of weekly hours. Text with two plausible meanings is refused, since a wrong guess restarts pods at
//! the wrong time and tells nobody.
//!
//! ```text
//! hours  = ranges [days] | group ([","] group)*
//! group  = DAY TIME "-" DAY TIME | days [ranges]
//! days   = DAY ["-" DAY] ([","] days)?
//! ranges = TIME "-" TIME ("," ranges)?
//! ```

use std::ops::Range;

use tenon_sdk::Result;
use tenon_sdk::time::{DAY, HOUR};

use super::tokens::Token::{Comma, Dash, Day, Time};
use super::tokens::{self, Style, Token};
use super::week::{WEEK, Week};

/// Seconds since midnight, or since Monday 00:00.
type Span = Range<i64>;

pub fn parse(text: &str) -> Result<Week> {
    let tokens = tokens::split(text)?;
    let mut rest = tokens.as_slice();
    let mut spans = Vec::new();
    if let [Time(_), ..] = rest {
        let ranges = ranges(&mut rest)?;
        let days = if rest.is_empty() { (0..7).collect() } else { days(&mut rest) };
        if days.is_empty() || !rest.is_empty() {
            return Err("days go before their hours, and `;` between windows".into());
        }
        spans.extend(on_days(&days, &ranges));
    } else {
        spans.extend(group(&mut rest)?);
        while !rest.is_empty() {
            rest = rest.strip_prefix(&[Comma]).unwrap_or(rest);
            spans.extend(group(&mut rest)?);
        }
    }
    Ok(Week::new(spans))
}

fn group(rest: &mut &[Token]) -> Result<Vec<Span>> {
    if let [Day(first), Time(from), Dash, Day(last), Time(to), tail @ ..] = *rest {
        *rest = tail;
        let (start, end) = (*first as i64 * DAY + from.seconds, *last as i64 * DAY + to.seconds);
        return Ok(vec![span(start, end, WEEK)?]);
    }
    let days = days(rest);
    if days.is_empty() {
        return Err("expected a day or a range of hours".into());
    }
    if let [Comma, Time(_), ..] = rest {
        *rest = &rest[1..];
    }
    let ranges = if let [Time(_), ..] = rest { ranges(rest)? } else { vec![Span { start: 0, end: DAY }] };
    Ok(on_days(&days, &ranges))
}

/// As days since Monday, which may run on into the next week.
fn days(rest: &mut &[Token]) -> Vec<i64> {
    let mut days = Vec::new();
    loop {
        let item = if days.is_empty() { *rest } else { rest.strip_prefix(&[Comma]).unwrap_or(rest) };
        let (first, last, tail) = match item {
            [Day(first), Dash, Day(last), tail @ ..] => (*first, *last, tail),
            [Day(day), tail @ ..] => (*day, *day, tail),
            _ => return days,
        };
        days.extend((0..=last.days_since(first)).map(|offset| first as i64 + offset));
        *rest = tail;
    }
}

fn ranges(rest: &mut &[Token]) -> Result<Vec<Span>> {
    let mut ranges = Vec::new();
    loop {
        let [Time(from), Dash, Time(to), tail @ ..] = *rest else {
            return Err("a range of hours needs a start, a dash and an end".into());
        };
        ranges.push(range(*from, *to)?);
        match tail {
            [Comma, Time(_), ..] => *rest = &tail[1..],
            _ => {
                *rest = tail;
                return Ok(ranges);
            }
        }
    }
}

fn range(from: tokens::Time, to: tokens::Time) -> Result<Span> {
    let could_be_afternoon =
        |time: tokens::Time| time.style != Style::Meridiem && (HOUR..13 * HOUR).contains(&time.seconds);
    let half_marked = [from, to].iter().any(|time| time.style == Style::Meridiem);
    if half_marked && (could_be_afternoon(from) || could_be_afternoon(to)) {
        return Err("only one of the times has am or pm".into());
    }
    // `9-5` is hardly meant to last twenty hours.
    if to.style == Style::Bare && to.seconds < from.seconds && could_be_afternoon(from) && could_be_afternoon(to) {
        return Err("the end could be morning or afternoon".into());
    }
    span(from.seconds, to.seconds, DAY)
}

/// An end before the start lies in the next day or week.
fn span(start: i64, end: i64, period: i64) -> Result<Span> {
    let end = if end < start { end + period } else { end };
    if start == end { Err("it ends when it starts, and a whole day is 00:00-24:00".into()) } else { Ok(start..end) }
}

fn on_days(days: &[i64], ranges: &[Span]) -> Vec<Span> {
    days.iter().flat_map(|day| ranges.iter().map(move |range| day * DAY + range.start..day * DAY + range.end)).collect()
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use tenon_sdk::time::{Date, MINUTE};

    use super::*;
    use crate::clock::Clock;
    use crate::testing::{NewYork, near_a_clock_change};

    #[test]
    fn spellings_of_the_same_hours_agree() {
        for (text, plain) in [
            ("weekdays 9am to 5:30 PM", "Mon-Fri 09:00-17:30"),
            ("9-17 Mon-Fri", "Mon-Fri 09:00-17:00"),
            ("Mon-Fri: 22-6", "Mon-Fri 22:00-06:00"),
            ("Mon-Fri, 08:00:00-18:00:00", "Mon-Fri 08:00-18:00"),
            ("12am-12pm", "00:00-12:00"),
            ("Saturdays and Sundays", "Sat-Sun 00:00-24:00"),
            ("daily 18:00-00:00", "18:00-24:00"),
            ("Fri-Mon", "Mon Fri Sat Sun"),
            ("Sun 24:00-02:00", "Mon 00:00-02:00"),
            ("Fri 18:00 - Mon 06:00", "Fri 18:00-24:00, Mon 00:00-06:00, weekends"),
            ("Tue 08:00-12:00, 11:00-14:00, 14:00-15:00", "Tue 08:00-15:00"),
        ] {
            assert_eq!(parse(text), Ok(parse(plain).unwrap()), "{text}");
        }
    }

    #[test]
    fn unclear_hours_are_refused() {
        for (text, problem) in [
            ("08:00", "needs a start, a dash and an end"),
            ("08:00-", "needs a start, a dash and an end"),
            ("08:00-25:00", "`25:00` is not a time"),
            ("08:00-24:01", "`24:01` is not a time"),
            ("8:5-9:00", "`8:5` is not a time"),
            ("13pm-2pm", "`13pm` is not a time"),
            ("08:00-08:00", "ends when it starts"),
            ("9-5", "morning or afternoon"),
            ("1-5pm", "only one of the times"),
            ("22:00-06:00, Sat", "days go before their hours"),
            ("Mon-", "expected a day"),
            ("08:00-18:00 CET", "`CET` is not a day"),
            ("true", "`true` is not a day"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.contains(problem), "{text}: {error}");
        }
    }

    fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
        choices[rng.usize(0..choices.len())]
    }

    fn spell_day(rng: &mut Rng, day: i64) -> String {
        let name = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"][day as usize % 7];
        let name = if rng.bool() { name } else { &name[..3] };
        name.chars().map(|letter| if rng.bool() { letter.to_ascii_uppercase() } else { letter }).collect()
    }

    fn spell_time(rng: &mut Rng, minutes: i64) -> String {
        let hour = if minutes == 0 && rng.bool() { 24 } else { minutes / 60 };
        format!("{hour:0width$}:{:02}", minutes % 60, width = rng.usize(1..=2))
    }

    #[test]
    fn any_spelling_is_open_exactly_when_the_clocks_show_its_hours() {
        for seed in 0..2000 {
            let mut rng = Rng::with_seed(seed);
            let (first, count) = (rng.i64(0..7), rng.i64(1..=7));
            let (start, length) = (rng.i64(1..1440), rng.i64(1..1440));
            let dash = pick(&mut rng, &["-", " - ", "–", " – ", "\u{a0}—\u{a0}", " to "]);
            let names: Vec<_> = (first..first + count).map(|day| spell_day(&mut rng, day)).collect();
            let days = match rng.bool() {
                true => format!("{}{dash}{}", names[0], names[names.len() - 1]),
                false => names.join(pick(&mut rng, &[",", ", ", " "])),
            };
            let (from, to) = (spell_time(&mut rng, start), spell_time(&mut rng, (start + length) % 1440));
            let text = format!(" {days} {from}{dash}{to} ");
            let week = parse(&text).unwrap_or_else(|error| panic!("seed {seed}: {text}: {error}"));

            let expected = |at: i64| {
                let since_start = at + NewYork.offset(at).unwrap() - start * MINUTE;
                let started_on = Date::from_epoch_days(since_start.div_euclid(DAY)).weekday() as i64;
                (started_on - first).rem_euclid(7) < count && since_start.rem_euclid(DAY) < length * MINUTE
            };
            let at = near_a_clock_change(&mut rng, 1);
            let state = week.state(at, &NewYork).unwrap();
            let until = state.until.unwrap();
            for moment in [at, rng.i64(at..until), until - 1] {
                assert_eq!(state.on, expected(moment), "seed {seed}: {text} at {moment}");
            }
        }
    }
}
