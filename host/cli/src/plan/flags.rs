//! The flags that every command which plans has.

use std::path::PathBuf;

use tenon_manifests::Source;
use tenon_model::{Catalog, SpotAdvisor};
use tenon_planner::{Options, Simd};

use crate::failure::Failure;

/// What `plan` and `run` share.
#[derive(clap::Args)]
pub struct PlanningArgs {
    /// Instance types and prices [default: the embedded catalog of us-east-1; an operator that launches on AWS asks its region]
    #[arg(long, env = "TENON_CATALOG", value_name = "CSV")]
    pub catalog: Option<PathBuf>,
    /// AWS's spot-advisor-data.json, which says how often each type's spot instances are interrupted
    #[arg(long, env = "TENON_SPOT_ADVISOR", value_name = "JSON")]
    spot_advisor: Option<PathBuf>,
    /// Namespaces whose pods never wait for a policy
    #[arg(
        long,
        env = "TENON_CRITICAL_NAMESPACES",
        value_name = "NAMES",
        value_delimiter = ',',
        default_value = "kube-system"
    )]
    critical_namespaces: Vec<String>,
    /// The instruction set to pack with; the plan is the same for all [default: the widest]
    #[arg(long, env = "TENON_SIMD", value_name = "NAME", value_parser = instruction_set)]
    simd: Option<Simd>,
    /// How many threads call policies and pack; the plan is the same for all [default: the cores]
    #[arg(long, env = "TENON_THREADS", value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
}

impl PlanningArgs {
    pub fn catalog(&self) -> Result<Catalog, Failure> {
        self.given_catalog()?.map_or_else(|| self.advised(tenon_manifests::embedded_catalog()), Ok)
    }

    pub fn given_catalog(&self) -> Result<Option<Catalog>, Failure> {
        let Some(path) = &self.catalog else { return Ok(None) };
        self.advised(tenon_manifests::read_catalog(&Source::open(path)?)?).map(Some)
    }

    pub fn spot_advisor(&self) -> Result<Option<SpotAdvisor>, Failure> {
        let read = |path: &PathBuf| tenon_manifests::read_spot_advisor(&Source::open(path)?);
        Ok(self.spot_advisor.as_ref().map(read).transpose()?)
    }

    fn advised(&self, catalog: Catalog) -> Result<Catalog, Failure> {
        match self.spot_advisor()? {
            Some(advisor) => advisor.apply(catalog).map_err(Failure::Input),
            None => Ok(catalog),
        }
    }

    pub fn options(&self) -> Options {
        Options { simd: self.simd.unwrap_or_else(Simd::widest), threads: self.threads() }
    }

    pub fn threads(&self) -> usize {
        self.threads.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }

    pub fn critical_namespaces(&self) -> Vec<tenon_model::Text> {
        self.critical_namespaces.iter().map(|name| name.as_str().into()).collect()
    }
}

pub(super) fn instruction_set(name: &str) -> Result<Simd, String> {
    let available = Simd::available();
    let names = || available.iter().map(|simd| simd.name()).collect::<Vec<_>>().join(", ");
    available.iter().copied().find(|simd| simd.name() == name).ok_or_else(|| format!("this processor has {}", names()))
}
