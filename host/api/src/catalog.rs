//! The catalog's CSV, as Tenon ships it or as a spreadsheet saves it.

use std::sync::Arc;

use ahash::AHashSet;
use tenon_model::{Catalog, Devices, InstanceType, Text};

use crate::error::InputError;
use crate::files::Source;

const REQUIRED: [&str; 8] =
    ["name", "arch", "vcpu", "memory_mib", "enis", "ipv4_per_eni", "zones", "on_demand_usd_per_hour"];

/// The instance types and on-demand prices of us-east-1.
pub fn embedded_catalog() -> Catalog {
    read_catalog(&Source::from_text("(the embedded catalog)", include_str!("../data/ec2-us-east-1.csv")))
        .expect("the embedded catalog is tested")
}

pub fn read_catalog(source: &Source) -> Result<Catalog, InputError> {
    let text = source.text.replace("\r\n", "\n").replace('\r', "\n");
    let Some((skipped, delimiter, header)) = find_header(&text) else {
        return Err(
            source.error(1, format!("no row names the columns; start with a header that has {}", REQUIRED.join(", ")))
        );
    };
    if let Some(missing) = REQUIRED.iter().find(|column| !header.iter().any(|name| name == *column)) {
        return Err(source.error(skipped, format!("the column {missing} is missing; add it")));
    }
    if let Some((_, twice)) =
        header.iter().enumerate().find(|(index, name)| !name.is_empty() && header[..*index].contains(name))
    {
        return Err(source.error(skipped, format!("the column {twice} appears twice; remove one")));
    }
    let body = text.splitn(skipped + 1, '\n').nth(skipped).unwrap_or_default();
    let (mut types, mut words, mut names) = (Vec::new(), AHashSet::new(), AHashSet::new());
    for record in rows(body, delimiter).records() {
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
        let instance =
            Row { header: &header, record: &record, words: &mut words, delimiter }.instance_type().map_err(fault)?;
        if !names.insert(instance.name.clone()) {
            return Err(fault(format!("{} is listed twice; remove one row", instance.name)));
        }
        types.push(Arc::new(instance));
    }
    if types.is_empty() {
        return Err(source.error(skipped, "no instance types follow the header; add a row for each"));
    }
    types.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Catalog { types })
}

fn rows(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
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

/// The header's line number, the separator and the column names. Titles may stand above it.
fn find_header(text: &str) -> Option<(usize, u8, Vec<String>)> {
    text.lines().take(50).zip(1..).find_map(|(line, number)| {
        b",;\t|".iter().find_map(|&delimiter| {
            let header: Vec<String> = rows(line, delimiter).records().next()?.ok()?.iter().map(column_name).collect();
            (header.iter().filter(|name| REQUIRED.contains(&name.as_str())).count() >= 3)
                .then_some((number, delimiter, header))
        })
    })
}

struct Row<'a> {
    header: &'a [String],
    record: &'a csv::StringRecord,
    words: &'a mut AHashSet<Text>,
    delimiter: u8,
}

impl<'a> Row<'a> {
    fn instance_type(mut self) -> Result<InstanceType, String> {
        if let Some(empty) = REQUIRED.iter().find(|column| self.cell(column).is_empty()) {
            return Err(format!("{empty} is empty; fill it in, or remove the row"));
        }
        let architecture = match &*self.word("arch") {
            "amd64" | "x86_64" => self.intern("amd64"),
            "arm64" | "aarch64" => self.intern("arm64"),
            other => return Err(format!("arch: {other:?} is unknown; write amd64 or arm64")),
        };
        let zones = self.cell("zones").to_lowercase();
        let mut zones: Vec<Text> = zones
            .split([' ', ',', ';', '\u{A0}', '\n'])
            .filter(|zone| !zone.is_empty())
            .map(|zone| self.intern(zone))
            .collect();
        let is_zone = |zone: &str| zone.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
        if let Some(odd) = zones.iter().find(|zone| !is_zone(zone)) {
            return Err(format!("zones: {odd:?} is no zone; write names such as us-east-1a, with spaces between"));
        }
        zones.sort();
        zones.dedup();
        Ok(InstanceType {
            name: self.cell("name").to_lowercase().into(),
            architecture,
            cpu_millis: self.count("vcpu")?.checked_mul(1000).ok_or("vcpu: too many; write the number of vCPUs")?,
            cpu_manufacturer: self.word("cpu_manufacturer"),
            memory_mib: self.count("memory_mib")?,
            gpus: self.devices("gpu")?,
            gpu_memory_mib: self.count("gpu_memory_mib")?,
            accelerators: self.devices("accelerator")?,
            local_nvme_gb: self.count("local_nvme_gb")?,
            hypervisor: self.word("hypervisor"),
            bare_metal: self.flag("bare_metal")?,
            burstable: self.flag("burstable")?,
            network_mbps: self.count("network_mbps")?,
            ebs_mbps: self.count("ebs_mbps")?,
            network_interfaces: self.count("enis")?.min(1 << 12),
            addresses_per_interface: self.count("ipv4_per_eni")?.min(1 << 12),
            spot_supported: self.flag("spot_supported")?,
            zones,
            on_demand_price: self.price("on_demand_usd_per_hour")?,
        })
    }

    fn cell(&self, column: &str) -> &'a str {
        self.header
            .iter()
            .position(|name| name == column)
            .and_then(|index| self.record.get(index))
            .unwrap_or_default()
            .trim()
    }

    fn intern(&mut self, word: &str) -> Text {
        self.words.get(word).cloned().unwrap_or_else(|| {
            self.words.insert(word.into());
            self.intern(word)
        })
    }

    fn word(&mut self, column: &str) -> Text {
        self.intern(&self.cell(column).to_lowercase())
    }

    fn devices(&mut self, kind: &str) -> Result<Devices, String> {
        let count = self.count(&format!("{kind}_count"))?;
        Ok(Devices {
            count,
            manufacturer: self.word(&format!("{kind}_manufacturer")),
            name: self.word(&format!("{kind}_name")),
        })
    }

    /// In a whole number, a mark before three digits can only group thousands.
    fn count(&self, column: &str) -> Result<u32, String> {
        let cell = self.cell(column);
        if let Ok(count) = cell.parse() {
            return Ok(count);
        }
        let mut groups: Vec<&str> = cell.split([',', '.', ' ', '\'', '\u{A0}', '\u{202F}']).collect();
        groups.pop_if(|decimals| matches!(*decimals, "0" | "00"));
        let grouped = groups.iter().skip(1).all(|group| group.len() == 3)
            && groups.first().is_some_and(|first| groups.len() == 1 || (first.len() <= 3 && *first != "0"));
        let count = if cell.is_empty() { Some(0) } else { groups.concat().parse().ok().filter(|_| grouped) };
        count.ok_or_else(|| format!("{column}: {cell:?} is not a whole number; write digits only"))
    }

    fn price(&self, column: &str) -> Result<f64, String> {
        let cell = self.cell(column);
        let number = cell.trim_start_matches("USD").trim_end_matches("USD").trim_matches(['$', ' ', '\u{A0}']);
        // Where commas separate cells, 1,234 is as likely a thousand as a fraction.
        if self.delimiter == b',' && number.split_once(',').is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3)
        {
            return Err(format!(
                "{column}: {cell:?} is ambiguous; write it with a decimal point and no thousands separator"
            ));
        }
        let price = number.replace(',', ".").parse::<f64>().ok().filter(|price| *price > 0.0 && *price < 1e6);
        price.ok_or_else(|| format!("{column}: {cell:?} is not a price; write dollars above zero, such as 0.096"))
    }

    fn flag(&self, column: &str) -> Result<bool, String> {
        match &*self.cell(column).to_lowercase() {
            "true" | "yes" | "y" | "1" => Ok(true),
            "false" | "no" | "n" | "0" | "" => Ok(false),
            other => Err(format!("{column}: {other:?} is neither true nor false; write one of those")),
        }
    }
}
