//! A cloud that costs nothing: its instances are Node objects, and `tenon-machine` plays their kubelets.
//!
//! It keeps no state of its own. A launch is a function of its token, and the kubelets follow the
//! NodeClaims and the Nodes, so the cloud carries on across a restart as a real one does.

mod fleet;
mod instance;
mod kubelet;
mod writes;

use jiff::Timestamp;
use kube::Client;
use tenon_cloud::Launcher;
use tenon_machine::Times;
use tenon_model::{Instance, Launched, NodeClaim, ProviderId};

use self::fleet::SCHEME;
use crate::decisions::LiveDecisions;

pub struct SimOptions {
    pub times: Times,
    /// Instance types for which every launch finds no capacity.
    pub sold_out: Vec<String>,
}

pub(crate) struct SimCloud {
    sold_out: Vec<String>,
}

impl SimCloud {
    pub fn start(client: Client, options: SimOptions, decisions: LiveDecisions) -> Self {
        crate::health::spawn("plays the kubelets", kubelet::run(client, options.times, decisions));
        Self { sold_out: options.sold_out }
    }
}

impl Launcher for SimCloud {
    async fn launch(&self, NodeClaim { request, .. }: &NodeClaim) -> Result<Launched, String> {
        let found = request.instance_types.iter().find(|name| !self.sold_out.iter().any(|out| **out == ***name));
        let Some(instance_type) = found else { return Ok(Launched::sold_out(request)) };
        let instance = |index| Instance {
            provider_id: format!("{SCHEME}/{}/{}-{index}", request.zone.as_deref().unwrap_or_default(), request.token)
                .into(),
            instance_type: instance_type.clone(),
            launched_at: Timestamp::now(),
            ..Instance::default()
        };
        Ok(Launched { instances: (0..=request.others).map(instance).collect(), ..Launched::default() })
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
