//! Reads a table of speeds, as a spreadsheet or a person writes it.

use std::collections::BTreeMap;

use tenon_sdk::Result;

/// By family or instance type, in lower case.
pub type Speeds = BTreeMap<String, f64>;

/// Adds a file's rows. Each has a name and a speed, which a header must point out if there are more columns.
pub fn read(file: &str, text: &str, speeds: &mut Speeds) -> Result<()> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").to_lowercase();
    let (mut speed_column, mut has_rows) = (None, false);
    for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
        let cells = cells(line);
        if cells.iter().all(|cell| cell.is_empty()) || cells[0].starts_with('#') {
            continue;
        }
        let is_number = |cell: &&str| cell.replace(',', ".").parse::<f64>().is_ok();
        if !has_rows && !cells.iter().any(|cell| is_name(cell) || is_number(cell)) {
            speed_column = cells.iter().position(|cell| *cell == "speed").map(|column| (column, cells.len()));
            continue;
        }
        has_rows = true;
        add_row(&cells, speed_column, speeds).map_err(|why| format!("{file}, line {number}: {why}"))?;
    }
    if !has_rows {
        return Err(format!("{file} has no benchmark; write one to a line, such as m7g,1.25"));
    }
    Ok(())
}

/// `header` is the speed's column, and the number of columns.
fn add_row(cells: &[&str], header: Option<(usize, usize)>, speeds: &mut Speeds) -> Result<()> {
    let filled: Vec<&str> = cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
    let name = filled.iter().find(|cell| is_name(cell));
    let name = name.ok_or_else(|| format!("`{}` is no family or instance type; write m7g or m7g.large", filled[0]))?;
    let speed = match (header, &filled[..]) {
        (_, [_]) => return Err(format!("{name} has no speed; add one, as in {name},1.25")),
        (Some((column, width)), _) if cells.iter().skip(width).all(|cell| cell.is_empty()) => {
            parse_speed(cells.get(column).unwrap_or(&""))?
        }
        (None, [first, second]) => parse_speed(if first == name { second } else { first })?,
        _ => return Err("it has too many columns; write decimals with a point, or head one column `speed`".into()),
    };
    match speeds.insert((*name).into(), speed) {
        Some(other) if other != speed => Err(format!("{name} already has the speed {other}; keep one of the two")),
        _ => Ok(()),
    }
}

fn cells(line: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let mut is_bare = |letter: char| {
        is_quoted ^= letter == '"';
        !is_quoted
    };
    let bare: String = line.chars().filter(|&letter| is_bare(letter)).collect();
    let separator = ['\t', ';', ',', '|', ':', '='].into_iter().find(|&separator| bare.contains(separator));
    let Some(separator) = separator else { return line.split_whitespace().map(|it| it.trim_matches('"')).collect() };
    line.split(|letter| is_bare(letter) && letter == separator).map(|it| it.trim().trim_matches('"').trim()).collect()
}

fn is_name(cell: &str) -> bool {
    cell.starts_with(|first: char| first.is_ascii_lowercase())
        && cell.contains(|letter: char| letter.is_ascii_digit())
        && cell.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-".contains(letter))
}

fn parse_speed(cell: &str) -> Result<f64> {
    if cell.split_once(',').is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3) {
        return Err(format!("the comma in `{cell}` may mark thousands or decimals; remove it, or write a point"));
    }
    let speed = cell.replace(',', ".").parse().ok().filter(|speed: &f64| speed.is_finite() && *speed > 0.0);
    speed.ok_or_else(|| format!("`{cell}` is not a speed; write a number above 0"))
}
