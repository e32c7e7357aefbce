//! Recurring stretches of time, written as weekly hours or as cron plus a duration.

mod cron;
mod hours;
mod tokens;
mod week;

use std::fmt;
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer, value::MapAccessDeserializer};
use tenon_sdk::Result;
use tenon_sdk::time::{Duration, Timestamp};

use self::cron::Cron;
use self::week::Week;
use crate::clock::Clock;
use crate::schedule::{Effect, Rule};

/// Whether something is so at some moment, and for how long at least.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    pub on: bool,
    /// Nothing changes before this, and perhaps nothing does then. `None` is never.
    pub until: Option<Timestamp>,
}

impl State {
    /// Is on while any of `states` is.
    pub fn any(states: &[Self]) -> Self {
        let lasting_longest = states.iter().filter(|it| it.on).max_by_key(|it| it.until.unwrap_or(Timestamp::MAX));
        let off = || Self { on: false, until: states.iter().filter_map(|it| it.until).min() };
        lasting_longest.copied().unwrap_or_else(off)
    }
}

#[derive(Clone, Debug)]
pub enum Window {
    Weekly(Week),
    Cron(Box<Cron>),
}

impl Window {
    /// Is `on` inside the window.
    pub fn state(&self, at: Timestamp, clock: &impl Clock) -> Result<State> {
        match self {
            Self::Weekly(week) => week.state(at, clock),
            Self::Cron(cron) => cron.state(at, clock),
        }
    }
}

impl FromStr for Window {
    type Err = String;

    fn from_str(text: &str) -> Result<Self> {
        match hours::parse(text) {
            Ok(week) => Ok(Self::Weekly(week)),
            Err(_) if cron::resembles(text) => text.parse().map(|cron| Self::Cron(Box::new(cron))).map_err(|problem| {
                format!("cannot read `{text}`: {problem}; write cron and a duration, like `0 2 * * 6 4h`")
            }),
            Err(problem) => Err(format!("cannot read `{text}`: {problem}; write hours like `Mon-Fri 08:00-18:00`")),
        }
    }
}

/// The windows of one list item or annotation, with the text that the team wrote.
#[derive(Debug)]
pub struct Windows {
    windows: Vec<Window>,
    text: String,
}

impl Windows {
    pub fn union(parts: &[Self]) -> Self {
        Self {
            windows: parts.iter().flat_map(|part| part.windows.iter().cloned()).collect(),
            text: parts.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join("; "),
        }
    }

    pub fn rule<C: Clock + Clone + fmt::Display>(&self, effect: Effect, clock: &C) -> Rule<C> {
        let reason = match effect {
            Effect::Allow => format!("outside the maintenance window {} ({clock})", self.text),
            Effect::Deny => format!("inside the protected hours {} ({clock})", self.text),
        };
        Rule::recurring(effect, self.windows.clone(), clock.clone(), reason)
    }
}

impl FromStr for Windows {
    type Err = String;

    fn from_str(text: &str) -> Result<Self> {
        let entries: Vec<_> = text.split([';', '\n']).map(str::trim).filter(|entry| !entry.is_empty()).collect();
        if entries.is_empty() {
            return Err("it is empty; write hours like `Mon-Fri 08:00-18:00`".into());
        }
        let windows = entries.iter().map(|entry| entry.parse()).collect::<Result<_>>()?;
        Ok(Self { windows, text: entries.join("; ") })
    }
}

/// By hand, because an untagged enum would replace the parsers' errors with its own.
impl<'de> Deserialize<'de> for Windows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrSchedule)
    }
}

struct TextOrSchedule;

impl<'de> de::Visitor<'de> for TextOrSchedule {
    type Value = Windows;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("hours like `Mon-Fri 08:00-18:00`, or {schedule, duration}")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Windows, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Windows, A::Error> {
        #[derive(serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Fields {
            schedule: String,
            duration: Duration,
        }

        let Fields { schedule, duration } = Fields::deserialize(MapAccessDeserializer::new(map))?;
        let text = format!("{schedule} {duration}");
        let cron = Cron::new(&schedule, duration).map_err(|problem| {
            de::Error::custom(format!("cannot read `{text}`: {problem}; write {{schedule: 0 2 * * 6, duration: 4h}}"))
        })?;
        Ok(Windows { windows: vec![Window::Cron(Box::new(cron))], text })
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::testing::{NewYork, near_a_clock_change};

    #[test]
    fn any_text_is_refused_with_a_remedy_or_gives_windows_that_advance() {
        const PIECES: [&str; 28] = [
            "0",
            "8",
            "18",
            "24",
            "99999999999",
            ":",
            ":00",
            ":30",
            "-",
            "–",
            " ",
            " ",
            ",",
            ";",
            "*",
            "* * * ",
            "/",
            "@",
            "@daily ",
            "Mon",
            "fri",
            "am",
            "pm",
            "4h",
            "é",
            "L",
            "#",
            "08:00-18:00",
        ];
        let mut readable = 0;
        for seed in 0..30_000 {
            let mut rng = Rng::with_seed(seed);
            let text: String = (0..rng.u8(0..8)).map(|_| PIECES[rng.usize(0..PIECES.len())]).collect();
            match text.parse::<Windows>() {
                Err(problem) => assert!(problem.contains("; write "), "seed {seed}: {problem}"),
                Ok(Windows { windows, .. }) => {
                    readable += 1;
                    let at = near_a_clock_change(&mut rng, 1);
                    for window in windows {
                        let until = window.state(at, &NewYork).unwrap().until;
                        assert!(until.is_none_or(|until| until > at), "seed {seed}: {text}");
                    }
                }
            }
        }
        assert!(readable > 100, "only {readable} texts were readable");
    }
}
