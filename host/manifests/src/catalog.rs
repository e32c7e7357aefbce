//! The catalog's CSV, as Tenon ships it or as a spreadsheet saves it.

use std::sync::{Arc, LazyLock};

use ahash::AHashSet;
use tenon_model::{Catalog, Devices, InstanceType, Text};

use crate::error::InputError;
use crate::files::Source;
use crate::sheet::{Row, for_each_row};

const REQUIRED: [&str; 8] =
    ["name", "arch", "vcpu", "memory_mib", "enis", "ipv4_per_eni", "zones", "on_demand_usd_per_hour"];

const DEDICATED_PRICE: &str = "dedicated_usd_per_hour";
const SPOT_PRICES: &str = "spot_usd_per_hour";

/// Between the words of one cell.
const SEPARATORS: [char; 5] = [' ', ',', ';', '\u{A0}', '\n'];

type Column = (&'static str, fn(&InstanceType) -> String);

const COLUMNS: [Column; 25] = [
    ("name", |it| it.name.to_string()),
    ("arch", |it| it.architecture.to_string()),
    ("vcpu", |it| (it.cpu_millis / 1000).to_string()),
    ("memory_mib", |it| it.memory_mib.to_string()),
    ("gpu_count", |it| it.gpus.count.to_string()),
    ("gpu_manufacturer", |it| it.gpus.manufacturer.to_string()),
    ("gpu_name", |it| it.gpus.name.to_string()),
    ("gpu_memory_mib", |it| it.gpu_memory_mib.to_string()),
    ("accelerator_count", |it| it.accelerators.count.to_string()),
    ("accelerator_manufacturer", |it| it.accelerators.manufacturer.to_string()),
    ("accelerator_name", |it| it.accelerators.name.to_string()),
    ("local_nvme_gb", |it| it.local_nvme_gb.to_string()),
    ("cpu_manufacturer", |it| it.cpu_manufacturer.to_string()),
    ("hypervisor", |it| it.hypervisor.to_string()),
    ("bare_metal", |it| it.bare_metal.to_string()),
    ("burstable", |it| it.burstable.to_string()),
    ("network_mbps", |it| it.network_mbps.to_string()),
    ("ebs_mbps", |it| it.ebs_mbps.to_string()),
    ("enis", |it| it.network_interfaces.to_string()),
    ("ipv4_per_eni", |it| it.addresses_per_interface.to_string()),
    ("spot_supported", |it| it.spot_supported.to_string()),
    ("zones", |it| it.zones.join(" ")),
    ("on_demand_usd_per_hour", |it| it.on_demand_price.to_string()),
    (DEDICATED_PRICE, |it| it.dedicated_price.map(|price| price.to_string()).unwrap_or_default()),
    (SPOT_PRICES, |it| {
        it.spot_prices.iter().map(|(zone, price)| format!("{zone}={price}")).collect::<Vec<_>>().join(" ")
    }),
];

/// A catalog that lacks one of these takes it from the embedded one.
const INHERITED_COLUMNS: [Column; 11] = [
    ("fractional_gpu", |it| it.has_fractional_gpu.to_string()),
    ("branch_enis", |it| it.branch_interfaces.to_string()),
    ("efa_interfaces", |it| it.efa_interfaces.to_string()),
    ("network_cards", |it| it.network_cards.to_string()),
    ("ebs_attachments", |it| it.ebs_attachments.to_string()),
    ("shared_attachments", |it| it.shares_attachments.to_string()),
    ("clock_mhz", |it| it.clock_mhz.to_string()),
    ("encryption_in_transit", |it| it.encrypts_in_transit.to_string()),
    ("nitro_enclaves", |it| it.has_nitro_enclaves.to_string()),
    ("nested_virtualization", |it| it.has_nested_virtualization.to_string()),
    ("placement_strategies", |it| it.placement_strategies.join(" ")),
];

static EMBEDDED: LazyLock<Catalog> = LazyLock::new(|| {
    let source = Source::from_text("(the embedded catalog)", include_str!("../data/ec2-us-east-1.csv"));
    read_catalog(&source).expect("the embedded catalog is tested")
});

pub fn write_catalog(catalog: &Catalog, out: impl std::io::Write) -> std::io::Result<()> {
    let mut sheet = csv::Writer::from_writer(out);
    let columns = || COLUMNS.iter().chain(&INHERITED_COLUMNS);
    sheet.write_record(columns().map(|(name, _)| name))?;
    catalog.types.iter().try_for_each(|instance| sheet.write_record(columns().map(|(_, cell)| cell(instance))))?;
    sheet.flush()
}

/// The instance types and on-demand prices of us-east-1.
pub fn embedded_catalog() -> Catalog {
    EMBEDDED.clone()
}

pub fn read_catalog(source: &Source) -> Result<Catalog, InputError> {
    let (mut types, mut words, mut names) = (Vec::new(), AHashSet::new(), AHashSet::new());
    for_each_row(source, &REQUIRED, "instance types", |row| {
        let instance = Entry { row, words: &mut words }.instance_type()?;
        if !names.insert(instance.name.clone()) {
            return Err(format!("{} is listed twice; remove one row", instance.name));
        }
        types.push(Arc::new(instance));
        Ok(())
    })?;
    types.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Catalog { types })
}

struct Entry<'a> {
    row: Row<'a>,
    words: &'a mut AHashSet<Text>,
}

impl Entry<'_> {
    fn instance_type(mut self) -> Result<InstanceType, String> {
        let architecture = match &*self.word("arch") {
            "amd64" | "x86_64" => self.intern("amd64"),
            "arm64" | "aarch64" => self.intern("arm64"),
            other => return Err(format!("arch: {other:?} is unknown; write amd64 or arm64")),
        };
        let zones = self.row.cell("zones").to_lowercase();
        let mut zones: Vec<Text> =
            zones.split(SEPARATORS).filter(|zone| !zone.is_empty()).map(|zone| self.intern(zone)).collect();
        let is_zone = |zone: &str| zone.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
        if let Some(odd) = zones.iter().find(|zone| !is_zone(zone)) {
            return Err(format!("zones: {odd:?} is no zone; write names such as us-east-1a, with spaces between"));
        }
        zones.sort();
        zones.dedup();
        let name: Text = self.row.cell("name").to_lowercase().into();
        let is_whole = INHERITED_COLUMNS.iter().all(|(column, _)| self.row.has(column));
        let known = if is_whole { Arc::default() } else { EMBEDDED.get(&name).cloned().unwrap_or_default() };
        let is_dedicated = !self.row.cell(DEDICATED_PRICE).is_empty();
        Ok(InstanceType {
            name,
            has_fractional_gpu: self.flag_or("fractional_gpu", known.has_fractional_gpu)?,
            branch_interfaces: self.count_or("branch_enis", known.branch_interfaces)?,
            efa_interfaces: self.count_or("efa_interfaces", known.efa_interfaces)?,
            network_cards: self.count_or("network_cards", known.network_cards)?,
            ebs_attachments: self.count_or("ebs_attachments", known.ebs_attachments)?,
            shares_attachments: self.flag_or("shared_attachments", known.shares_attachments)?,
            clock_mhz: self.count_or("clock_mhz", known.clock_mhz)?,
            encrypts_in_transit: self.flag_or("encryption_in_transit", known.encrypts_in_transit)?,
            has_nitro_enclaves: self.flag_or("nitro_enclaves", known.has_nitro_enclaves)?,
            has_nested_virtualization: self.flag_or("nested_virtualization", known.has_nested_virtualization)?,
            placement_strategies: self.placement_strategies(&known)?,
            dedicated_price: is_dedicated.then(|| self.price(DEDICATED_PRICE)).transpose()?,
            architecture,
            cpu_millis: self.row.count("vcpu")?.checked_mul(1000).ok_or("vcpu: too many; write the number of vCPUs")?,
            cpu_manufacturer: self.word("cpu_manufacturer"),
            memory_mib: self.row.count("memory_mib")?,
            gpus: self.devices("gpu")?,
            gpu_memory_mib: self.row.count("gpu_memory_mib")?,
            accelerators: self.devices("accelerator")?,
            local_nvme_gb: self.row.count("local_nvme_gb")?,
            hypervisor: self.word("hypervisor"),
            bare_metal: self.flag("bare_metal")?,
            burstable: self.flag("burstable")?,
            network_mbps: self.row.count("network_mbps")?,
            ebs_mbps: self.row.count("ebs_mbps")?,
            network_interfaces: self.row.count("enis")?.min(1 << 12),
            addresses_per_interface: self.row.count("ipv4_per_eni")?.min(1 << 12),
            spot_supported: self.flag("spot_supported")?,
            zones,
            is_unpriced: false,
            on_demand_price: self.price("on_demand_usd_per_hour")?,
            spot_prices: self.spot_prices()?,
            interruptions_per_hour: 0.0,
        })
    }

    fn count_or(&self, column: &str, absent: u32) -> Result<u32, String> {
        if self.row.has(column) { self.row.count(column) } else { Ok(absent) }
    }

    fn flag_or(&self, column: &str, absent: bool) -> Result<bool, String> {
        if self.row.has(column) { self.flag(column) } else { Ok(absent) }
    }

    fn placement_strategies(&mut self, known: &InstanceType) -> Result<Vec<Text>, String> {
        const COLUMN: &str = "placement_strategies";
        if !self.row.has(COLUMN) {
            return Ok(known.placement_strategies.clone());
        }
        let cell = self.row.cell(COLUMN).to_lowercase();
        let strategy = |word: &str| match word {
            "cluster" | "partition" | "spread" => Ok(self.intern(word)),
            _ => Err(format!("{COLUMN}: {word:?} is unknown; write cluster, partition or spread, with spaces between")),
        };
        cell.split(SEPARATORS).filter(|word| !word.is_empty()).map(strategy).collect()
    }

    fn spot_prices(&mut self) -> Result<Vec<(Text, f64)>, String> {
        let cell = self.row.cell(SPOT_PRICES).to_lowercase();
        let pair = |pair: &str| {
            let parsed = pair.split_once('=').and_then(|(zone, price)| Some((zone, price.parse::<f64>().ok()?)));
            let parsed = parsed.filter(|(_, price)| *price > 0.0 && *price < 1e6);
            let fault = || format!("{SPOT_PRICES}: {pair:?} is no zone with a price; write such as us-east-1a=0.035");
            parsed.map(|(zone, price)| (self.intern(zone), price)).ok_or_else(fault)
        };
        cell.split_whitespace().map(pair).collect()
    }

    fn intern(&mut self, word: &str) -> Text {
        self.words.get(word).cloned().unwrap_or_else(|| {
            self.words.insert(word.into());
            self.intern(word)
        })
    }

    fn word(&mut self, column: &str) -> Text {
        self.intern(&self.row.cell(column).to_lowercase())
    }

    fn devices(&mut self, kind: &str) -> Result<Devices, String> {
        let count = self.row.count(&format!("{kind}_count"))?;
        Ok(Devices {
            count,
            manufacturer: self.word(&format!("{kind}_manufacturer")),
            name: self.word(&format!("{kind}_name")),
        })
    }

    fn price(&self, column: &str) -> Result<f64, String> {
        let cell = self.row.cell(column);
        let number = cell.trim_start_matches("USD").trim_end_matches("USD").trim_matches(['$', ' ', '\u{A0}']);
        // Where commas separate cells, 1,234 is as likely a thousand as a fraction.
        if self.row.delimiter == b','
            && number.split_once(',').is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3)
        {
            return Err(format!(
                "{column}: {cell:?} is ambiguous; write it with a decimal point and no thousands separator"
            ));
        }
        let price = number.replace(',', ".").parse::<f64>().ok().filter(|price| *price > 0.0 && *price < 1e6);
        price.ok_or_else(|| format!("{column}: {cell:?} is not a price; write dollars above zero, such as 0.096"))
    }

    fn flag(&self, column: &str) -> Result<bool, String> {
        match &*self.row.cell(column).to_lowercase() {
            "true" | "yes" | "y" | "1" => Ok(true),
            "false" | "no" | "n" | "0" | "" => Ok(false),
            other => Err(format!("{column}: {other:?} is neither true nor false; write one of those")),
        }
    }
}
