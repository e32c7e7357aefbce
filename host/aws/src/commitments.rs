//! Reads the account's Reserved Instances and Savings Plans.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::{Filter, ReservedInstances, Scope, Tenancy};
use aws_sdk_savingsplans::types::{
    CurrencyCode, SavingsPlan, SavingsPlanRate, SavingsPlanRateFilter, SavingsPlanRateFilterName,
    SavingsPlanRatePropertyKey, SavingsPlanState, SavingsPlanType,
};
use jiff::Timestamp;
use tenon_crd::{CommitmentSpec, CommitmentType, Moment};
use tenon_model::{Catalog, FARGATE_FAMILY, FARGATE_PRICE_PER_CPU};

use crate::client::Aws;
use crate::fault::{Called, Fault};

const LINUX: &str = "Linux/UNIX";
/// A family is listed apart if its discount differs from the plan's by so many points.
const NOTABLE_DIFFERENCE: f64 = 1.0;

#[derive(Default)]
pub struct AccountCommitments {
    /// By AWS's ID.
    pub found: BTreeMap<String, CommitmentSpec>,
    /// What was left out or estimated, and why.
    pub warnings: Vec<String>,
}

impl AccountCommitments {
    fn add(&mut self, kind: &str, id: Option<&str>, spec: Result<CommitmentSpec, String>) {
        let id = id.unwrap_or_default();
        match spec {
            Ok(spec) => drop(self.found.insert(id.into(), spec)),
            Err(why) => self.warnings.push(format!("{kind} {id} is left out, as {why}")),
        }
    }
}

impl Aws {
    /// The active ones that can cover Linux nodes in the region.
    pub async fn commitments(&self) -> Result<AccountCommitments, String> {
        let mut all = AccountCommitments::default();
        let active =
            self.ec2.describe_reserved_instances().filters(Filter::builder().name("state").values("active").build());
        for it in active.send().await.called("ec2:DescribeReservedInstances")?.reserved_instances() {
            all.add("Reserved Instance", it.reserved_instances_id(), reserved_instance(it));
        }
        let plans = self.active_plans().await?;
        if plans.is_empty() {
            return Ok(all);
        }
        let live = self.discover_catalog().await?;
        all.warnings.extend(live.fallbacks.into_iter().filter(|it| it.starts_with("on-demand")));
        for plan in &plans {
            let spec = match self.why_not_applicable(plan) {
                Some(why) => Err(why),
                None => savings_plan(plan, self.discounts(plan, &live.catalog).await?),
            };
            all.add("Savings Plan", plan.savings_plan_id(), spec);
        }
        Ok(all)
    }

    async fn active_plans(&self) -> Result<Vec<SavingsPlan>, Fault> {
        let (mut plans, mut token) = (Vec::new(), None);
        loop {
            let request =
                self.savings_plans.describe_savings_plans().states(SavingsPlanState::Active).set_next_token(token);
            let page = request.send().await.called("savingsplans:DescribeSavingsPlans")?;
            plans.extend(page.savings_plans.unwrap_or_default());
            token = page.next_token.filter(|it| !it.is_empty());
            if token.is_none() {
                return Ok(plans);
            }
        }
    }

    fn why_not_applicable(&self, plan: &SavingsPlan) -> Option<String> {
        match plan.savings_plan_type() {
            _ if plan.currency().is_some_and(|it| *it != CurrencyCode::Usd) => Some("it is not in dollars".into()),
            Some(SavingsPlanType::Compute) => None,
            Some(SavingsPlanType::Ec2Instance) => {
                plan.region().filter(|it| *it != self.region).map(|region| format!("it is for {region}"))
            }
            _ => Some("it does not cover EC2".into()),
        }
    }

    async fn rates(
        &self,
        plan: &SavingsPlan,
        filters: &[(SavingsPlanRateFilterName, &str)],
    ) -> Result<Vec<SavingsPlanRate>, Fault> {
        let in_region = [(SavingsPlanRateFilterName::Region, &*self.region)];
        let filter = |(name, value): &(SavingsPlanRateFilterName, &str)| {
            SavingsPlanRateFilter::builder().name(name.clone()).values(*value).build()
        };
        let request =
            self.savings_plans.describe_savings_plan_rates().set_savings_plan_id(plan.savings_plan_id.clone());
        let request =
            request.set_filters(Some(filters.iter().chain(&in_region).map(filter).collect())).max_results(1000);
        let (mut rates, mut token) = (Vec::new(), None);
        loop {
            let page =
                request.clone().set_next_token(token).send().await.called("savingsplans:DescribeSavingsPlanRates")?;
            rates.extend(page.search_results.unwrap_or_default());
            token = page.next_token.filter(|it| !it.is_empty());
            if token.is_none() {
                return Ok(rates);
            }
        }
    }

    /// In percent, by family.
    async fn discounts(&self, plan: &SavingsPlan, catalog: &Catalog) -> Result<BTreeMap<String, f64>, Fault> {
        use SavingsPlanRateFilterName::{ProductDescription, ProductType, Tenancy};
        let percent = |it: &SavingsPlanRate, list_price: f64| {
            Some(100.0 * (1.0 - it.rate()?.parse::<f64>().ok()? / list_price)).filter(|it| it.is_finite())
        };
        let mut by_family = BTreeMap::<String, Vec<f64>>::new();
        for it in self.rates(plan, &[(ProductType, "EC2"), (ProductDescription, LINUX), (Tenancy, "shared")]).await? {
            let named = it.properties().iter().find(|it| it.name() == Some(&SavingsPlanRatePropertyKey::InstanceType));
            if let Some(instance) = named.and_then(|it| catalog.get(it.value()?)) {
                by_family.entry(instance.family().into()).or_default().extend(percent(&it, instance.on_demand_price));
            }
        }
        if plan.savings_plan_type() == Some(&SavingsPlanType::Compute) {
            let rates = self.rates(plan, &[(ProductType, "Fargate")]).await?;
            let per_cpu =
                rates.iter().find(|it| it.usage_type().is_some_and(|it| it.ends_with("Fargate-vCPU-Hours:perCPU")));
            by_family.insert(
                FARGATE_FAMILY.into(),
                Vec::from_iter(per_cpu.and_then(|it| percent(it, FARGATE_PRICE_PER_CPU))),
            );
        }
        Ok(by_family.into_iter().filter_map(|(family, percents)| Some((family, median(percents)?))).collect())
    }
}

/// To a tenth of a point, and within what a Commitment may state.
fn median(mut percents: Vec<f64>) -> Option<f64> {
    percents.sort_by(f64::total_cmp);
    percents.get(percents.len() / 2).map(|it| (it.clamp(0.0, 99.0) * 10.0).round() / 10.0)
}

fn reserved_instance(it: &ReservedInstances) -> Result<CommitmentSpec, String> {
    let platform = it.product_description().map_or(LINUX, |it| it.as_str());
    if !platform.starts_with(LINUX) {
        return Err(format!("it is for {platform}"));
    }
    if it.instance_tenancy().is_some_and(|it| *it != Tenancy::Default) {
        return Err("it is for dedicated tenancy".into());
    }
    let count = it.instance_count().unwrap_or(1).unsigned_abs();
    let hours = it.duration().unwrap_or_default().max(3600) as f64 / 3600.0;
    let hourly: f64 = it.recurring_charges().iter().filter_map(|it| it.amount()).sum();
    let each = hourly
        + f64::from(it.usage_price().unwrap_or_default())
        + f64::from(it.fixed_price().unwrap_or_default()) / hours;
    let until = it.end().and_then(|end| Timestamp::from_second(end.secs()).ok()).map(Moment);
    Ok(CommitmentSpec {
        instance_type: it.instance_type().map(|it| it.as_str().into()),
        count: Some(count),
        zone: it.availability_zone().filter(|_| it.scope() != Some(&Scope::Regional)).map(String::from),
        ..CommitmentSpec::new(CommitmentType::ReservedInstance, each * f64::from(count), until)
    })
}

fn savings_plan(plan: &SavingsPlan, mut discounts: BTreeMap<String, f64>) -> Result<CommitmentSpec, String> {
    let dollars = plan.commitment().and_then(|it| it.parse().ok()).ok_or("AWS gave no amount for it")?;
    let of_ec2 = discounts.iter().filter(|(family, _)| *family != FARGATE_FAMILY).map(|(_, percent)| *percent);
    let usual = median(of_ec2.collect()).ok_or("it has no rate for any instance type of the region")?;
    discounts.retain(|_, percent| (*percent - usual).abs() >= NOTABLE_DIFFERENCE);
    let until = plan.end().and_then(|end| end.parse().ok()).map(Moment);
    let of_type = |kind| CommitmentSpec { discount_percent: Some(usual), ..CommitmentSpec::new(kind, dollars, until) };
    Ok(match plan.savings_plan_type() {
        Some(SavingsPlanType::Compute) => {
            CommitmentSpec { family_discount_percents: discounts, ..of_type(CommitmentType::ComputeSavingsPlan) }
        }
        _ => {
            CommitmentSpec { family: plan.ec2_instance_family.clone(), ..of_type(CommitmentType::InstanceSavingsPlan) }
        }
    })
}
