//! A cloud that costs nothing: its instances are Node objects, and `tenon-machine` plays their kubelets.
//!
//! It keeps no state but what is left of the types that run out. A launch is a function of its token, and the kubelets follow the
//! NodeClaims and the Nodes, so the cloud carries on across a restart as a real one does.

mod fleet;
mod instance;
mod kubelet;
mod stock;
mod writes;

use jiff::Timestamp;
use kube::Client;
use tenon_cloud::Launcher;
use tenon_machine::Times;
use tenon_model::{Instance, Launched, NodeClaim, ProviderId};

use self::fleet::SCHEME;
pub use self::stock::SoldOut;
use self::stock::Stock;
use crate::decisions::LiveDecisions;

pub struct SimOptions {
    pub times: Times,
    pub sold_out: Vec<SoldOut>,
}

pub(crate) struct SimCloud {
    stock: tokio::sync::Mutex<Stock>,
}

impl SimCloud {
    pub fn start(client: Client, options: SimOptions, decisions: LiveDecisions) -> Self {
        crate::health::spawn("plays the kubelets", kubelet::run(client, options.times, decisions));
        Self { stock: Stock::new(options.sold_out).into() }
    }
}

impl Launcher for SimCloud {
    async fn launch(&self, NodeClaim { request, .. }: &NodeClaim) -> Result<Launched, String> {
        let types = self.stock.lock().await.draw(request);
        let instance = |(index, instance_type)| Instance {
            provider_id: format!("{SCHEME}/{}/{}-{index}", request.zone.as_deref().unwrap_or_default(), request.token)
                .into(),
            instance_type,
            launched_at: Timestamp::now(),
            ..Instance::default()
        };
        let rest =
            if types.len() > request.others as usize { Launched::default() } else { Launched::sold_out(request) };
        Ok(Launched { instances: types.into_iter().enumerate().map(instance).collect(), ..rest })
    }

    /// An instance is nothing but its Node, which the controller deletes.
    async fn terminate(&self, _: &NodeClaim, _: &[ProviderId]) -> Result<(), String> {
        Ok(())
    }

    /// The instance of a machine that has died runs until it is ended.
    async fn is_running(&self, _: &ProviderId) -> Result<bool, String> {
        Ok(true)
    }
}
