//! Windows that open on a cron schedule and last a duration, in elapsed time. A start that daylight saving skips
//! happens when the clocks jump, and one that it repeats happens the first time.

use std::str::FromStr;

use croner::parser::CronParser;
use croner::{CronError, CronPattern};
use tenon_sdk::Result;
use tenon_sdk::time::{DAY, Date, Duration, HOUR, MINUTE, Timestamp, Weekday};

use super::State;
use crate::clock::{Clock, Local};

/// The longest wait for a schedule that ever fires: a given weekday on 29 February, across a century's end.
const DAYS_BETWEEN_STARTS_MAX: i64 = 40 * 366;

/// Bounds the search back for a window that is still open.
const DURATION_MAX: Duration = Duration::from_seconds(366 * DAY);

#[derive(Clone, Debug)]
pub struct Cron {
    /// Decides the days.
    pattern: CronPattern,
    /// Seconds since midnight, in order.
    starts: Vec<i64>,
    duration: Duration,
}

/// Whether unreadable text was meant as cron, and so should get cron's error.
pub fn resembles(text: &str) -> bool {
    let starts_with_digit = text.starts_with(|first: char| first.is_ascii_digit());
    text.contains(['*', '@']) || (starts_with_digit && !text.contains(':') && text.split_whitespace().count() >= 5)
}

impl Cron {
    pub fn new(schedule: &str, duration: Duration) -> Result<Self> {
        if duration.seconds() == 0 || duration > DURATION_MAX {
            return Err(format!("the duration must be from 1s to {DURATION_MAX}"));
        }
        let schedule = match schedule.split_whitespace().collect::<Vec<_>>()[..] {
            ["@midnight"] => "@daily",
            [nickname] if nickname.starts_with('@') => nickname,
            [_, _, _, _, _] => schedule,
            _ => return Err("a schedule has five fields: minute, hour, day, month and weekday".into()),
        };
        // Sloppy ranges are steps like `0/10`, which Kubernetes accepts.
        let pattern = CronParser::builder().sloppy_ranges(true).build().parse(schedule).map_err(explain)?.pattern;
        let minutes: Vec<_> = (0..60).filter(|&minute| matches!(pattern.minute_match(minute), Ok(true))).collect();
        let hours = (0..24).filter(|&hour| matches!(pattern.hour_match(hour), Ok(true)));
        let starts = hours
            .flat_map(|hour| minutes.iter().map(move |&minute| i64::from(hour) * HOUR + i64::from(minute) * MINUTE))
            .collect();
        let cron = Self { pattern, starts, duration };
        if cron.start_after(0).is_some() { Ok(cron) } else { Err("that day never comes".into()) }
    }

    pub fn state(&self, at: Timestamp, clock: &impl Clock) -> Result<State> {
        let local = clock.latest_shown(at)?;
        if let Some(start) = self.recent_start(local) {
            let opened = clock.first_showing(start)?;
            if at < opened + self.duration.seconds() {
                let last = self.last_of_run(start);
                let reopened = clock.first_showing(last)?;
                // A repeated hour stretches the run, and may tear it.
                let unbroken = if reopened - opened <= last - start { reopened } else { opened };
                return Ok(State { on: true, until: Some(unbroken + self.duration.seconds()) });
            }
        }
        Ok(State { on: false, until: self.start_after(local).map(|start| clock.first_showing(start)).transpose()? })
    }

    /// The last start up to `local`, unless its window is certain to have closed.
    fn recent_start(&self, local: Local) -> Option<Local> {
        let today = local.div_euclid(DAY);
        // One day for the rounding, and one for a change of the clocks.
        let earliest = today - self.duration.seconds() / DAY - 2;
        (earliest..=today).rev().filter(|&day| self.fires_on(day)).find_map(|day| {
            let passed = self.starts.partition_point(|start| day * DAY + start <= local);
            Some(day * DAY + self.starts[..passed].last()?)
        })
    }

    /// The day's last start that follows `start` with no gap between the windows. Without this, `* * * * 1-5` would
    /// be searched a minute at a time.
    fn last_of_run(&self, start: Local) -> Local {
        let midnight = start - start.rem_euclid(DAY);
        let later = &self.starts[self.starts.partition_point(|it| midnight + it < start)..];
        let joined = later.windows(2).take_while(|pair| pair[1] - pair[0] <= self.duration.seconds()).count();
        midnight + later[joined]
    }

    fn start_after(&self, local: Local) -> Option<Local> {
        let today = local.div_euclid(DAY);
        (today..=today + DAYS_BETWEEN_STARTS_MAX).filter(|&day| self.fires_on(day)).find_map(|day| {
            let passed = self.starts.partition_point(|start| day * DAY + start <= local);
            Some(day * DAY + self.starts.get(passed)?)
        })
    }

    fn fires_on(&self, epoch_day: i64) -> bool {
        let date = Date::from_epoch_days(epoch_day);
        let (year, month, day) = date.year_month_day();
        let weekday = croner::Weekday::from_days_from_sunday(date.weekday().days_since(Weekday::Sunday) as u32);
        matches!(self.pattern.month_match(month.into()), Ok(true))
            && matches!(self.pattern.day_match(year, month.into(), day.into(), weekday), Ok(true))
    }
}

fn explain(error: CronError) -> String {
    let detail = match error {
        CronError::InvalidPattern(detail)
        | CronError::IllegalCharacters(detail)
        | CronError::ComponentError(detail) => detail,
        other => other.to_string(),
    };
    format!("the schedule is not cron ({})", detail.trim_end_matches('.'))
}

impl FromStr for Cron {
    type Err = String;

    fn from_str(text: &str) -> Result<Self> {
        let fields: Vec<_> = text.split_whitespace().collect();
        let schedule_len = if text.starts_with('@') { 1 } else { 5 };
        let (schedule, rest) = fields.split_at(schedule_len.min(fields.len()));
        let duration = match (schedule, rest) {
            (_, [duration] | ["for", duration]) => {
                duration.parse().map_err(|_| format!("`{duration}` is not a duration in h, m and s"))?
            }
            // `* 18-19 * * *` names every minute of its window, whereas `0 18 * * *` only says when it opens.
            (["*", ..], []) => Duration::from_seconds(MINUTE),
            (_, []) if schedule.len() == schedule_len => return Err("the duration is missing".into()),
            _ => return Err("expected five fields and a duration".into()),
        };
        Self::new(&schedule.join(" "), duration)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::testing::{NewYork, near_a_clock_change, utc};

    #[test]
    fn finds_the_next_start() {
        for (text, start) in [
            ("0 2 * * sat 4h", "2026-01-17 07:00"),
            ("0 2 * * 7 for 4h", "2026-01-18 07:00"),
            ("@midnight 1h", "2026-01-15 05:00"),
            ("30 0/6 * * * 1h", "2026-01-14 17:30"),
            ("* 18-19 * * *", "2026-01-14 23:00"),
            ("0 0 29 2 * 1h", "2028-02-29 05:00"),
            ("0 0 * 2 TUE#2 1h", "2026-02-10 05:00"),
            // With both a day of the month and a weekday, either will do.
            ("0 0 20 * 5 1h", "2026-01-16 05:00"),
        ] {
            let state = text.parse::<Cron>().unwrap().state(utc("2026-01-14 14:00"), &NewYork);
            assert_eq!(state, Ok(State { on: false, until: Some(utc(start)) }), "{text}");
        }
    }

    #[test]
    fn unusable_schedules_are_refused() {
        for (text, problem) in [
            ("0 2 * * 6", "duration is missing"),
            ("@daily", "duration is missing"),
            ("0 2 * *", "five fields"),
            ("0 0 2 * * 6 4h", "five fields"),
            ("0 2 * * 6 1d", "`1d` is not a duration"),
            ("0 2 * * 6 0s", "must be from 1s"),
            ("0 25 * * * 1h", "not cron"),
            ("@often 1h", "not cron"),
            ("0 0 30 2 * 1h", "never comes"),
        ] {
            let error = text.parse::<Cron>().unwrap_err();
            assert!(error.contains(problem), "{text}: {error}");
        }
    }

    #[test]
    fn agrees_with_a_cron_daemon_that_wakes_every_minute() {
        for seed in 0..1000 {
            let mut rng = Rng::with_seed(seed);
            let (minute, hours, minutes_open) = (rng.i64(0..60), [rng.i64(0..4), rng.i64(0..6)], rng.i64(1..300));
            let text = format!("{minute} {},{} * * * {minutes_open}m", hours[0], hours[1]);
            let now = near_a_clock_change(&mut rng, MINUTE);
            let state = text.parse::<Cron>().unwrap().state(now, &NewYork).unwrap();
            let (mut handled, mut open_until) = (now - 2 * DAY, 0);
            for at in (now - DAY..state.until.unwrap()).step_by(MINUTE as usize) {
                while handled < at + NewYork.offset(at).unwrap() {
                    handled += MINUTE;
                    if handled % HOUR == minute * MINUTE && hours.contains(&(handled % DAY / HOUR)) {
                        open_until = at + minutes_open * MINUTE;
                    }
                }
                assert!(at < now || state.on == (at < open_until), "seed {seed}: {text} at {at}");
            }
        }
    }
}
