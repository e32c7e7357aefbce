//! `tenon smoke-test`.

use std::time::Duration;

use tenon_operator::SmokeTest;

use crate::failure::Failure;
use crate::output;
use crate::waiting::{block_on, interval};

#[derive(clap::Args)]
pub struct Args {
    /// The EC2NodeClass to try
    #[arg(long, value_name = "NAME", default_value = "default")]
    class: String,
    /// The class is an OutpostNodeClass
    #[arg(long)]
    outpost: bool,
    /// Where to run the pod [default: the kubeconfig's]
    #[arg(long, value_name = "NAME")]
    pod_namespace: Option<String>,
    /// The pod's image. It must keep running, as any user
    #[arg(long, value_name = "IMAGE", default_value = "registry.k8s.io/pause:3.10")]
    image: String,
    /// How long to wait for each step
    #[arg(long, value_name = "DURATION", value_parser = interval, default_value = "5m")]
    timeout: Duration,
}

pub fn run(Args { class, outpost, pod_namespace, image, timeout }: Args) -> Result<(), Failure> {
    let test = SmokeTest { class, is_outpost: outpost, namespace: pod_namespace, image, timeout };
    let say = |line: String| drop(output::print(&format!("{}\n", output::printable(&line))));
    let stop = async { drop(tokio::signal::ctrl_c().await) };
    block_on(async { test.run(say, stop).await.map_err(|error| format!("{error:#}")) }).map_err(Failure::Other)
}
