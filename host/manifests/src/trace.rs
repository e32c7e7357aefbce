//! A trace: a CSV of pods, with when each arrives and leaves.

use std::sync::Arc;

use ahash::AHashSet;
use jiff::SignedDuration;
use tenon_model::{Resources, Shape, Text, keys};
use tenon_scenario::{Action, When};

use crate::error::InputError;
use crate::files::Source;
use crate::sheet::for_each_row;

const REQUIRED: [&str; 4] = ["name", "cpu_milli", "memory_mib", "creation_time"];

/// Times are seconds from the start. Each pod stands for a Job, which replaces it if it is evicted.
pub fn read_trace(source: &Source) -> Result<Vec<(When, Action)>, InputError> {
    let (mut events, mut names) = (Vec::new(), AHashSet::new());
    // What the pods share is worked out once for all of them.
    let plain = Shape::default();
    for_each_row(source, &REQUIRED, "pods", |row| {
        let (name, namespace) =
            (row.cell("name"), Some(row.cell("namespace")).filter(|it| !it.is_empty()).unwrap_or("default"));
        let id: Text = format!("{namespace}/{name}").into();
        if name.contains('/') || namespace.contains('/') {
            return Err(format!("{id:?} has a slash in its name or namespace; remove it"));
        }
        let is_allowed = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '-';
        if !namespace.chars().all(is_allowed) || namespace.starts_with('-') || namespace.ends_with('-') {
            let meant = namespace.to_lowercase().replace(|letter| !is_allowed(letter), "-");
            return Err(format!(
                "{namespace:?} is no namespace, as those have only lower-case letters, digits and inner hyphens; write {:?}",
                meant.trim_matches('-')
            ));
        }
        if ["total", "totals", "sum", "grand total"].contains(&name.to_lowercase().trim_end_matches(':')) {
            return Err(format!("{name} looks like a row of sums; remove it, or rename the pod"));
        }
        if !names.insert(id.clone()) {
            return Err(format!("{name} is listed twice; remove or rename one row"));
        }
        let arrival = row.count("creation_time")?;
        let lifetime = match row.cell("deletion_time") {
            "" => None,
            _ => Some(
                row.count("deletion_time")?
                    .checked_sub(arrival)
                    .ok_or("deletion_time is before creation_time; correct it")?,
            ),
        };
        let mut requests = Resources::default();
        let amounts =
            [(keys::CPU, "cpu_milli", 1), (keys::MEMORY, "memory_mib", 1 << 20), (keys::NVIDIA_GPU, "num_gpu", 1)];
        for (resource, column, unit) in amounts {
            if let amount @ 1.. = i64::from(row.count(column)?) {
                requests.set(resource, amount * unit);
            }
        }
        requests.set(keys::PODS, 1);
        let shape =
            Shape { namespace: namespace.into(), owner: Some(format!("Job/{name}").into()), requests, ..plain.clone() };
        let seconds = |count: u32| SignedDuration::from_secs(count.into());
        events.push((When::After(seconds(arrival)), Action::Arrive(id, Arc::new(shape), lifetime.map(seconds))));
        Ok(())
    })?;
    Ok(events)
}
