//! Live prices. When they cannot be had, the last live ones stand in, and before those the embedded table.

use std::collections::BTreeMap;
use std::time::SystemTime;

use aws_sdk_pricing::types::{Filter, FilterType};
use serde_json::Value;
use tenon_model::{OFFLINE_SPOT_SHARE, Text};

use crate::client::Aws;
use crate::common::lock;
use crate::fault::{Called, Fault};
use crate::state::prices::Prices;

impl Aws {
    /// Also says which prices are not live.
    pub(crate) async fn refresh_prices(&self) -> (Prices, Vec<String>) {
        let (on_demand, spot) = tokio::join!(self.price_list(), self.spot_prices());
        let (mut known, mut fallbacks) = (lock(&self.prices), Vec::new());
        let mut fall_back = |kind: &str, fault: Fault, is_first: bool, first: String| {
            let stand_in = if is_first { first } else { "the last that were had".into() };
            fallbacks.push(format!("{kind} prices are {stand_in}, as {fault}"));
        };
        match on_demand {
            Ok(prices) => (known.on_demand, known.dedicated) = (prices.on_demand, prices.dedicated),
            Err(fault) => {
                fall_back("on-demand", fault, known.on_demand.is_empty(), "the embedded ones of us-east-1".into())
            }
        }
        match spot {
            Ok(prices) => known.spot = prices,
            Err(fault) => {
                let estimate = format!("estimated at {:.0}% of on-demand", OFFLINE_SPOT_SHARE * 100.0);
                fall_back("spot", fault, known.spot.is_empty(), estimate);
            }
        }
        let mut prices = known.clone();
        if prices.on_demand.is_empty() {
            let embedded = tenon_manifests::embedded_catalog();
            prices.on_demand = embedded.types.iter().map(|it| (it.name.to_string(), it.on_demand_price)).collect();
        }
        (prices, fallbacks)
    }

    /// Empty in an isolated VPC, where the embedded prices are what the user has asked for.
    async fn price_list(&self) -> Result<Prices, Fault> {
        if self.options.is_isolated {
            return Ok(Prices::default());
        }
        let (mut on_demand, dedicated, metal) = tokio::try_join!(
            self.list_prices("Compute Instance", "Shared"),
            self.list_prices("Compute Instance", "Dedicated"),
            self.list_prices("Compute Instance (bare metal)", "Dedicated"),
        )?;
        on_demand.extend(metal);
        if on_demand.is_empty() {
            return Err(Fault::lasting(format!("the price list has none for {}", self.region)));
        }
        Ok(Prices { on_demand, dedicated, ..Prices::default() })
    }

    async fn list_prices(&self, family: &str, tenancy: &str) -> Result<BTreeMap<String, f64>, Fault> {
        let terms = [
            ("regionCode", &*self.region),
            ("productFamily", family),
            ("tenancy", tenancy),
            ("operatingSystem", "Linux"),
            ("preInstalledSw", "NA"),
            ("capacitystatus", "Used"),
            ("marketoption", "OnDemand"),
        ];
        let filter = |(field, value)| Filter::builder().r#type(FilterType::TermMatch).field(field).value(value).build();
        let request = self.pricing.get_products().service_code("AmazonEC2");
        let pages = request.set_filters(Some(terms.into_iter().flat_map(filter).collect())).into_paginator();
        let products = pages.items().send().try_collect().await.called("pricing:GetProducts")?;
        Ok(products.iter().filter_map(|product| list_price(product)).collect())
    }

    pub(crate) async fn spot_prices(&self) -> Result<BTreeMap<String, BTreeMap<Text, f64>>, Fault> {
        let request = self.ec2.describe_spot_price_history().start_time(SystemTime::now().into());
        let pages =
            request.product_descriptions("Linux/UNIX").product_descriptions("Linux/UNIX (Amazon VPC)").into_paginator();
        let mut quotes = pages.items().send().try_collect().await.called("ec2:DescribeSpotPriceHistory")?;
        quotes.sort_by_key(|quote| quote.timestamp);
        let mut prices = BTreeMap::<String, BTreeMap<Text, f64>>::new();
        for quote in quotes {
            let price = quote.spot_price().and_then(dollars);
            if let (Some(name), Some(zone), Some(price)) = (quote.instance_type(), quote.availability_zone(), price) {
                prices.entry(name.as_str().into()).or_default().insert(zone.into(), price);
            }
        }
        if prices.is_empty() { Err(Fault::lasting("EC2 quotes none")) } else { Ok(prices) }
    }
}

fn dollars(text: &str) -> Option<f64> {
    text.parse().ok().filter(|price| *price > 0.0 && *price < 1e6)
}

/// China's price list is in yuan, as its spot prices are.
fn list_price(product: &str) -> Option<(String, f64)> {
    let product: Value = product.parse().ok()?;
    let terms = product["terms"]["OnDemand"].as_object()?.values();
    let mut rates = terms.filter_map(|term| term["priceDimensions"].as_object()).flat_map(|rates| rates.values());
    let price =
        rates.find_map(|rate| ["USD", "CNY"].iter().find_map(|unit| dollars(rate["pricePerUnit"][unit].as_str()?)))?;
    Some((product["product"]["attributes"]["instanceType"].as_str()?.into(), price))
}
