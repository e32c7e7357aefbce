//! Splits hours, as people type them, into days, times and punctuation.

use tenon_sdk::Result;
use tenon_sdk::time::{DAY, HOUR, MINUTE, Weekday};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Day(Weekday),
    Time(Time),
    Dash,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// Since midnight, up to 24:00.
    pub seconds: i64,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `17`
    Bare,
    /// `17:00`
    Clock,
    /// `5pm` or `5:00 pm`
    Meridiem,
}

pub fn split(text: &str) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        if first.is_ascii_digit() {
            tokens.push(Token::Time(time(&mut rest)?));
        } else if first.is_alphabetic() {
            tokens.extend(word(take(&mut rest, char::is_alphabetic))?);
            // As in `Mon-Fri: 08:00-18:00`.
            rest = rest.strip_prefix(':').unwrap_or(rest);
        } else {
            tokens.push(match first {
                // Editors and chat programs turn a hyphen into any of these.
                '-' | '\u{2010}'..='\u{2015}' | '\u{2212}' => Token::Dash,
                ',' => Token::Comma,
                _ => return Err(format!("unexpected `{first}`")),
            });
            rest = &rest[first.len_utf8()..];
        }
        rest = rest.trim_start();
    }
    Ok(tokens)
}

fn take<'a>(rest: &mut &'a str, belongs: fn(char) -> bool) -> &'a str {
    let (taken, tail) = rest.split_at(rest.find(|character| !belongs(character)).unwrap_or(rest.len()));
    *rest = tail;
    taken
}

fn word(word: &str) -> Result<Vec<Token>> {
    let through = |first, last| vec![Token::Day(first), Token::Dash, Token::Day(last)];
    Ok(match word.to_ascii_lowercase().as_str() {
        "to" => vec![Token::Dash],
        "and" => vec![Token::Comma],
        "daily" => through(Weekday::Monday, Weekday::Sunday),
        "weekday" | "weekdays" => through(Weekday::Monday, Weekday::Friday),
        "weekend" | "weekends" => through(Weekday::Saturday, Weekday::Sunday),
        name => {
            let day = Weekday::from_name(name.strip_suffix("days").unwrap_or(name));
            vec![Token::Day(day.ok_or_else(|| format!("`{word}` is not a day of the week"))?)]
        }
    })
}

fn time(rest: &mut &str) -> Result<Time> {
    let text = take(rest, |character| character.is_ascii_digit() || character == ':');
    let mut tail = rest.trim_start();
    let suffix = take(&mut tail, char::is_alphabetic);
    let half_day = ["am", "pm"].iter().position(|it| it.eq_ignore_ascii_case(suffix));
    let time = match half_day {
        Some(half_day) => {
            *rest = tail;
            let seconds = clock_seconds(text).filter(|seconds| (HOUR..13 * HOUR).contains(seconds));
            seconds.map(|it| Time { seconds: it % (12 * HOUR) + half_day as i64 * 12 * HOUR, style: Style::Meridiem })
        }
        None => {
            let style = if text.contains(':') { Style::Clock } else { Style::Bare };
            clock_seconds(text).map(|seconds| Time { seconds, style })
        }
    };
    time.ok_or_else(|| format!("`{text}{}` is not a time of day", half_day.map_or("", |_| suffix)))
}

/// Reads `H`, `H:MM` or `H:MM:SS`.
fn clock_seconds(text: &str) -> Option<i64> {
    let mut fields = text.split(':');
    let mut seconds = fields.next().filter(|hour| hour.len() <= 2)?.parse::<i64>().ok()? * HOUR;
    for (unit, field) in [MINUTE, 1].into_iter().zip(&mut fields) {
        seconds += field.parse::<i64>().ok().filter(|&value| field.len() == 2 && value < 60)? * unit;
    }
    (fields.next().is_none() && seconds <= DAY).then_some(seconds)
}
