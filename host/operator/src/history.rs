//! The ConfigMap in which the pools' histories outlive the controller. Its evictions have one of their own.

use anyhow::Context;
use kube::Client;
use serde_json::{Value, json};
use tenon_crd::{is_later_history, read_history, write_history};
use tenon_model::PoolHistories;

use crate::kind::Kind;
use crate::write::apply;
use crate::{evictions, packing};

const NAME: &str = "tenon-history";
const KEY: &str = "history.json.gz";

enum Stored {
    Nothing,
    Pools(PoolHistories),
    /// By a later release.
    Later,
    Damaged(anyhow::Error),
}

pub(crate) async fn save(client: &Client, namespace: &str, pools: &PoolHistories) -> kube::Result<()> {
    let map = json!({ "metadata": { "name": NAME }, "binaryData": { KEY: pack(pools) } });
    apply(client, Kind::CONFIG_MAP, namespace, map).await
}

/// `None` if what is stored must stay as it is.
pub(crate) async fn load(client: &Client, namespace: &str) -> anyhow::Result<Option<PoolHistories>> {
    Ok(match fetch(client, namespace).await? {
        Stored::Nothing => Some(PoolHistories::new()),
        Stored::Pools(pools) => Some(pools),
        Stored::Later => {
            tracing::warn!(
                "ConfigMap {NAME} is from a later release, so it is neither read nor replaced; upgrade Tenon, or delete \
                 the ConfigMap and restart"
            );
            None
        }
        Stored::Damaged(error) => {
            tracing::warn!(error = format!("{error:#}"), "ConfigMap {NAME} is unreadable, so the history starts anew");
            Some(PoolHistories::new())
        }
    })
}

/// All that the operator has stored of its history, or `None` if it has stored none in this namespace.
pub(crate) async fn for_snapshot(client: &Client, namespace: &str) -> anyhow::Result<Option<Value>> {
    let evictions = evictions::load(client, namespace).await?.made;
    let pools = match fetch(client, namespace).await? {
        Stored::Nothing if evictions.is_empty() => return Ok(None),
        Stored::Nothing => PoolHistories::new(),
        Stored::Pools(pools) => pools,
        Stored::Later => anyhow::bail!("ConfigMap {namespace}/{NAME} is from a later release; upgrade tenon"),
        Stored::Damaged(error) => return Err(error.context(format!("ConfigMap {namespace}/{NAME} is unreadable"))),
    };
    Ok(Some(write_history(&pools, &evictions)))
}

async fn fetch(client: &Client, namespace: &str) -> anyhow::Result<Stored> {
    let map = Kind::CONFIG_MAP.api(client, Some(namespace)).get_opt(NAME).await;
    let map = map.with_context(|| format!("cannot read ConfigMap {namespace}/{NAME}"))?;
    let data = map.as_ref().and_then(|map| map.data["binaryData"][KEY].as_str());
    Ok(data.map_or(Stored::Nothing, |data| unpack(data).unwrap_or_else(Stored::Damaged)))
}

fn pack(pools: &PoolHistories) -> String {
    packing::pack(write_history(pools, &[]).to_string().as_bytes())
}

fn unpack(data: &str) -> anyhow::Result<Stored> {
    let value = serde_json::from_slice(&packing::unpack(data)?)?;
    if is_later_history(&value) {
        return Ok(Stored::Later);
    }
    Ok(Stored::Pools(read_history(&value).map_err(|fault| anyhow::anyhow!("{fault}"))?.pools))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use tenon_model::{PoolHistory, Standing};

    use super::*;

    #[test]
    fn the_standings_of_five_thousand_nodes_take_under_half_a_config_map_and_come_back_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut pools = PoolHistories::new();
        for _ in 0..5000 {
            let name = format!("i-{:017x}.ap-southeast-2.compute.internal", random.u64(..));
            let surplus_since = Timestamp::from_nanosecond(random.i128(1 << 60..1 << 61)).ok();
            let standing = Standing { deletion_cost: -random.i32(1..5), surplus_since, is_avoided: random.bool() };
            let pool: &mut PoolHistory = pools.entry(format!("pool-{}", random.u8(..50)).into()).or_default();
            pool.nodes.insert(name.into(), standing);
        }
        let data = pack(&pools);
        assert!(data.len() < 512 << 10, "{}", data.len());
        assert!(matches!(unpack(&data), Ok(Stored::Pools(read)) if read == pools));
    }
}
