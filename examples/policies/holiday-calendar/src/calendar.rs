//! The days of calendar files: iCalendar, or one day to a line.

use std::collections::BTreeMap;

use tenon_sdk::Result;
use tenon_sdk::time::Date;

use crate::holiday::Holiday;
use crate::icalendar;

/// A line's number, and what is wrong with it.
pub type Mistake = (usize, String);

const HEADINGS: [&str; 7] = ["date", "dates", "day", "days", "holiday", "holidays", "name"];

#[derive(Default)]
pub struct Calendar {
    /// Each with its name.
    pub dates: BTreeMap<Date, String>,
    pub yearly: Vec<Holiday>,
}

impl Calendar {
    pub fn name_of(&self, date: Date) -> Option<&String> {
        self.dates.get(&date).or_else(|| self.yearly.iter().find(|it| it.falls_on(date)).map(|it| &it.text))
    }

    pub fn read(&mut self, file: &str, text: &str) -> Result<()> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let lines = (1..).zip(text.split(['\n', '\r'])).filter(|(_, line)| !line.trim().is_empty());
        // A failed export must not lift every hold in silence.
        if text.trim().is_empty() {
            return Err(format!("{file} is empty; list its days, or write a # comment if there are none"));
        }
        let is_icalendar = lines.clone().any(|(_, line)| line.trim().eq_ignore_ascii_case("BEGIN:VCALENDAR"));
        let outcome = if is_icalendar { icalendar::read(lines, file, self) } else { self.read_list(lines, file) };
        outcome.map_err(|(number, why)| format!("{file}, line {number}: {why}"))
    }

    fn read_list<'a>(&mut self, lines: impl Iterator<Item = (usize, &'a str)>, file: &str) -> Result<(), Mistake> {
        let mut has_days = false;
        for (number, line) in lines {
            // A spreadsheet's note of its separator.
            if line.starts_with("sep=") {
                continue;
            }
            let line = line.split('#').next().unwrap_or_default();
            let cells = line.split([',', ';', '\t', '|']).map(|cell| cell.trim().trim_matches('"').trim());
            let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
            let is_heading = |cell: &&str| HEADINGS.contains(&&*cell.to_lowercase());
            let is_header = !has_days && cells.iter().any(is_heading) && !line.contains(char::is_numeric);
            match self.add_row(&cells, file) {
                Ok(()) => has_days |= !cells.is_empty(),
                Err(_) if is_header => {}
                Err(why) => return Err((number, why)),
            }
        }
        Ok(())
    }

    /// A row is a plain date with any name beside it, or starts with a yearly day.
    fn add_row(&mut self, cells: &[&str], file: &str) -> Result<()> {
        let Some(&first) = cells.first() else { return Ok(()) };
        let words = cells.iter().flat_map(|cell| cell.split_whitespace());
        let (dates, name): (Vec<&str>, Vec<&str>) = words.partition(|word| looks_like_date(word));
        let unreadable =
            |text: &str| format!("cannot read `{text}`; write 2026-12-25, December 25 or last Monday of May");
        match dates[..] {
            [date] => {
                let name = if name.is_empty() { format!("listed in {file}") } else { name.join(" ") };
                self.dates.insert(plain_date(date).ok_or_else(|| unreadable(date))?, name);
            }
            // `December 25, 2026` is not every year's.
            [] if cells.get(1).is_some_and(|cell| cell.parse::<u16>().is_ok()) => {
                return Err(unreadable(&cells.join(", ")));
            }
            [] => self.yearly.push(Holiday::try_from(first.to_owned()).map_err(|_| unreadable(first))?),
            _ => return Err("it has several dates; write one day to a line".into()),
        }
        Ok(())
    }
}

fn looks_like_date(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit()) && word.bytes().filter(u8::is_ascii_digit).count() > 4
}

/// Only with the year first, since 01/02/2026 can be either of two days.
pub fn plain_date(word: &str) -> Option<Date> {
    let word = word.strip_suffix("T00:00:00").unwrap_or(word).trim_end_matches(':');
    let [year, month, day] = match word.split(['-', '/', '.']).collect::<Vec<_>>()[..] {
        [year, month, day] if year.len() == 4 => [year, month, day],
        [digits] if digits.len() == 8 => [digits.get(..4)?, digits.get(4..6)?, digits.get(6..)?],
        _ => return None,
    };
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
}
