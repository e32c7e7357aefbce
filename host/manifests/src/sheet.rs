//! A CSV file as a spreadsheet saves it: any separator, titles above the header, blank rows.

use crate::error::InputError;
use crate::files::Source;

pub(crate) struct Row<'a> {
    header: &'a [String],
    record: &'a csv::StringRecord,
    pub delimiter: u8,
}

/// Hands each row to `sink`, whose complaint gets the row's line. The header must have the `required`
/// columns, and `rows` says what a row stands for.
pub(crate) fn for_each_row(
    source: &Source,
    required: &[&str],
    rows: &str,
    mut sink: impl FnMut(Row<'_>) -> Result<(), String>,
) -> Result<(), InputError> {
    let text = source.text.replace("\r\n", "\n").replace('\r', "\n");
    let Some((skipped, delimiter, header)) = find_header(&text, required) else {
        let message = format!("no row names the columns; start with a header that has {}", required.join(", "));
        return Err(source.error(1, message));
    };
    if let Some(missing) = required.iter().find(|column| !header.iter().any(|name| name == *column)) {
        return Err(source.error(skipped, format!("the column {missing} is missing; add it")));
    }
    if let Some((_, twice)) =
        header.iter().enumerate().find(|(index, name)| !name.is_empty() && header[..*index].contains(name))
    {
        return Err(source.error(skipped, format!("the column {twice} appears twice; remove one")));
    }
    let (body, mut is_empty) = (text.splitn(skipped + 1, '\n').nth(skipped).unwrap_or_default(), true);
    for record in reader(body, delimiter).records() {
        let record = record.map_err(|error| source.error(skipped, format!("malformed CSV: {error}")))?;
        let fault = |message: String| {
            // A position lies before any blank lines that precede its row.
            let start = record.position().map_or(0, |position| position.byte() as usize);
            let blank = body[start..].len() - body[start..].trim_start_matches('\n').len();
            source.error(skipped + 1 + body[..start + blank].matches('\n').count(), message)
        };
        if record.iter().all(str::is_empty) || record.iter().map(column_name).eq(header.iter().cloned()) {
            continue;
        }
        if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(fault("the row has more cells than the header; quote cells that hold the separator".into()));
        }
        let row = Row { header: &header, record: &record, delimiter };
        if let Some(empty) = required.iter().find(|column| row.cell(column).is_empty()) {
            return Err(fault(format!("{empty} is empty; fill it in, or remove the row")));
        }
        sink(row).map_err(fault)?;
        is_empty = false;
    }
    if is_empty {
        return Err(source.error(skipped, format!("no {rows} follow the header; add a row for each")));
    }
    Ok(())
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
}

fn column_name(cell: &str) -> String {
    cell.trim_matches('"').to_lowercase().replace([' ', '-', '\u{A0}'], "_")
}

/// The header's line number, the separator and the column names.
fn find_header(text: &str, required: &[&str]) -> Option<(usize, u8, Vec<String>)> {
    text.lines().take(50).zip(1..).find_map(|(line, number)| {
        b",;\t|".iter().find_map(|&delimiter| {
            let header: Vec<String> = reader(line, delimiter).records().next()?.ok()?.iter().map(column_name).collect();
            (header.iter().filter(|name| required.contains(&name.as_str())).count() >= 3)
                .then_some((number, delimiter, header))
        })
    })
}

impl<'a> Row<'a> {
    /// Empty if the column is absent.
    pub fn has(&self, column: &str) -> bool {
        self.header.iter().any(|name| name == column)
    }

    pub fn cell(&self, column: &str) -> &'a str {
        let index = self.header.iter().position(|name| name == column);
        index.and_then(|index| self.record.get(index)).unwrap_or_default().trim()
    }

    /// In a whole number, a mark before three digits can only group thousands.
    pub fn count(&self, column: &str) -> Result<u32, String> {
        let cell = self.cell(column);
        if let Ok(count) = cell.parse() {
            return Ok(count);
        }
        // A spreadsheet's 1.25E+07 has lost digits, so only one that spells them all out is taken.
        if let Some((mantissa, exponent)) = cell.split_once(['E', 'e']) {
            let digits = mantissa.replacen(['.', ','], "", 1);
            let length = exponent.parse::<usize>().ok().filter(|_| matches!(mantissa.find(['.', ',']), Some(1)));
            let parts = length.and_then(|length| digits.split_at_checked(length.checked_add(1)?));
            let count = parts.filter(|(_, rest)| rest.bytes().all(|it| it == b'0')).and_then(|it| it.0.parse().ok());
            return count.ok_or_else(|| format!("{column}: {cell:?} is not a whole number in full; write digits only"));
        }
        let mut groups: Vec<&str> = cell.split([',', '.', ' ', '\'', '\u{A0}', '\u{202F}']).collect();
        groups.pop_if(|decimals| matches!(*decimals, "0" | "00"));
        let grouped = groups.iter().skip(1).all(|group| group.len() == 3)
            && groups.first().is_some_and(|first| groups.len() == 1 || (first.len() <= 3 && *first != "0"));
        let count = if cell.is_empty() { Some(0) } else { groups.concat().parse().ok().filter(|_| grouped) };
        count.ok_or_else(|| format!("{column}: {cell:?} is not a whole number; write digits only"))
    }
}
