//! `tenon catalog`.

use tenon_cloud::LiveCatalog;
use tenon_model::InstanceType;

use crate::failure::Failure;
use crate::{aws, output};

#[derive(clap::Args)]
pub struct Args {
    /// The AWS region [default: that of AWS_REGION, the profile or the instance]
    #[arg(long, env = "TENON_REGION", value_name = "NAME")]
    region: Option<String>,
    /// Show the embedded catalog of us-east-1, and ask AWS nothing
    #[arg(long)]
    embedded: bool,
    #[arg(short, long, value_enum, default_value = "table")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let LiveCatalog { mut catalog, fallbacks } = match args.embedded {
        true => LiveCatalog { catalog: tenon_manifests::embedded_catalog(), fallbacks: Vec::new() },
        false => aws::catalog(args.region.clone())?,
    };
    catalog.types.retain(|it| !it.is_unpriced);
    fallbacks.iter().for_each(|fallback| output::note("warning", fallback));
    let header = ["TYPE", "ARCH", "VCPU", "MEMORY GIB", "GPUS", "ZONES", "ON-DEMAND $/H", "LOWEST SPOT $/H"];
    match args.output {
        Format::Csv => output::write(|out| tenon_manifests::write_catalog(&catalog, out)),
        Format::Table => output::print(&output::table(header, catalog.types.iter().map(|it| row(it)))),
    }
}

fn row(it: &InstanceType) -> [String; 8] {
    let spot = it.spot_prices.iter().map(|(_, price)| *price).reduce(f64::min);
    [
        it.name.to_string(),
        it.architecture.to_string(),
        (it.cpu_millis / 1000).to_string(),
        format!("{:.1}", f64::from(it.memory_mib) / 1024.0),
        it.gpus.count.to_string(),
        it.zones.len().to_string(),
        format!("{:.4}", it.on_demand_price),
        spot.map_or("-".into(), |price| format!("{price:.4}")),
    ]
}
