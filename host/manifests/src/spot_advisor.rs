//! The file behind AWS's Spot Instance Advisor.

use std::collections::BTreeMap;

use serde::Deserialize;
use tenon_model::{SpotAdvisor, Text};

use crate::error::InputError;
use crate::files::Source;

/// The share of instances that each range stands for: under 5% a month, 5-10%, 10-15%, 15-20%, and over 20%.
const SHARES: [f64; 5] = [0.025, 0.075, 0.125, 0.175, 0.3];

#[derive(Deserialize)]
struct File {
    /// By region.
    spot_advisor: BTreeMap<Text, Systems>,
}

#[derive(Deserialize)]
struct Systems {
    #[serde(default, rename = "Linux", alias = "linux")]
    linux: BTreeMap<Text, Advice>,
}

#[derive(Deserialize)]
struct Advice {
    r: usize,
}

pub fn read_spot_advisor(source: &Source) -> Result<SpotAdvisor, InputError> {
    let file: File = serde_json::from_str(&source.text).map_err(|error| {
        source.error(error.line(), format!("{error}; give the Spot Advisor's spot-advisor-data.json"))
    })?;
    let share = |(name, Advice { r }): (Text, Advice)| match SHARES.get(r) {
        Some(share) => Ok((name, *share)),
        None => Err(InputError {
            file: source.name.clone(),
            line: None,
            message: format!("{name} has the range r: {r}; the Spot Advisor's ranges are 0 to 4"),
        }),
    };
    let region = |(name, it): (Text, Systems)| Ok((name, it.linux.into_iter().map(share).collect::<Result<_, _>>()?));
    file.spot_advisor.into_iter().map(region).collect::<Result<_, _>>().map(SpotAdvisor)
}
