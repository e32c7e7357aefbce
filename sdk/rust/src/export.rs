//! Adapts a [`Policy`], which answers for one workload at a time, to the batched WIT exports.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use crate::bindings::exports::tenon::policy::{
    configured, consolidation, instances, limits, maintenance, metadata, pricing,
};
use crate::{Data, Description, Limit, Maintenance, Permission, Policy, Result, Selection, Verdict, log, parse_config};

pub struct Exports<P>(PhantomData<P>);

fn load<P: Policy>(config: &str) -> Result<P> {
    log::report_panics();
    parse_config(config)
}

fn load_with_data<P: Policy>(config: &str, extra: &[(String, String)]) -> Result<P> {
    let mut policy = load::<P>(config)?;
    policy.read_data(
        &extra.iter().filter_map(|(key, text)| Some((key.strip_prefix("data/")?, &**text))).collect::<Data>(),
    )?;
    Ok(policy)
}

impl<P: Policy> configured::Guest for Exports<P> {
    fn describe_configured(config: String) -> Result<Description> {
        Ok(load::<P>(&config)?.describe_configured())
    }
}

impl<P: Policy> metadata::Guest for Exports<P> {
    fn describe() -> Description {
        log::report_panics();
        P::describe()
    }

    fn validate(config: String) -> Result<()> {
        load::<P>(&config).map(drop)
    }
}

impl<P: Policy> instances::Guest for Exports<P> {
    fn select_instances(request: instances::InstancesRequest) -> Result<Vec<Selection>> {
        // The instance ends with the call, so freeing the catalog's thousands of strings is wasted fuel.
        let request = ManuallyDrop::new(request);
        let policy = load_with_data::<P>(&request.config, &request.extra)?;
        request.workloads.iter().map(|workload| policy.instances(workload, &request.catalog)).collect()
    }
}

impl<P: Policy> maintenance::Guest for Exports<P> {
    fn check_maintenance(request: maintenance::MaintenanceRequest) -> Result<Vec<Permission>> {
        let policy = load_with_data::<P>(&request.config, &request.extra)?;
        let mut pods_by_workload = vec![Vec::new(); request.workloads.len()];
        for pod in request.pods {
            pods_by_workload[pod.workload as usize].push(pod);
        }
        let (now, reason) = (request.now, request.reason.as_str());
        std::iter::zip(&request.workloads, &pods_by_workload)
            .map(|(workload, pods)| policy.maintenance(&Maintenance { now, reason, workload, pods }))
            .collect()
    }
}

impl<P: Policy> consolidation::Guest for Exports<P> {
    fn review_consolidation(request: consolidation::ConsolidationRequest) -> Result<Verdict> {
        load_with_data::<P>(&request.config, &request.extra)?.consolidation(&request)
    }
}

impl<P: Policy> pricing::Guest for Exports<P> {
    fn set_prices(request: pricing::PricingRequest) -> Result<pricing::Prices> {
        let request = ManuallyDrop::new(request);
        let per_hour = load_with_data::<P>(&request.config, &request.extra)?.pricing(&request.catalog)?;
        Ok(pricing::Prices { per_hour, extra: Vec::new() })
    }
}

impl<P: Policy> limits::Guest for Exports<P> {
    fn state_limits(request: limits::LimitsRequest) -> Result<Vec<Limit>> {
        load_with_data::<P>(&request.config, &request.extra)?.limits(&request.namespace)
    }
}
