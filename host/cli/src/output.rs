//! Results go to standard output, and everything else to standard error.

use std::io::{BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use comfy_table::Table;

use crate::failure::Failure;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
}

/// A reader that stops early, as `head` does, is no failure.
pub fn write(body: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<(), Failure> {
    let mut stdout = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    match body(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Other(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn print(text: &str) -> Result<(), Failure> {
    write(|out| out.write_all(text.as_bytes()))
}

pub fn note(level: &str, message: &str) {
    // With standard error closed, there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{level}: {}", printable(message));
}

/// Users' text may not steer the terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .flat_map(|letter| if letter.is_control() { letter.escape_default().collect() } else { vec![letter] })
        .collect()
}

/// Columns without borders, as kubectl prints them.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table
        .load_style(comfy_table::presets::NOTHING)
        .set_header(header)
        .add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt() + "\n"
}

/// Prints the error, and returns the status to exit with.
pub fn report(failure: Failure) -> ExitCode {
    let (status, message) = match failure {
        Failure::Input(message) => (2, message),
        Failure::Other(message) => (1, message),
    };
    note("error", &message);
    ExitCode::from(status)
}
