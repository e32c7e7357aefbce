//! TeamPolicy and PlatformPolicy.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tenon_k8s::limits::check_selectors;
use tenon_k8s::{FieldError, LabelSelector};
use tenon_model::{PolicyId, PolicySpec, Selector};

use crate::common::{Moment, StatusCondition};

macro_rules! policy_kind {
    ($name:ident, $kind:tt, $short:tt, $doc:tt, [$($scope:tt)*], { $($own:tt)* }) => {
        #[doc = $doc]
        #[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
        #[kube(group = "tenon.dev", version = "v1", kind = $kind, shortname = $short, category = "tenon", status = "PolicyStatus", doc = $doc, $($scope)*)]
        #[kube(printcolumn(name = "Module", type_ = "string", json_path = ".spec.module"))]
        #[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"))]
        #[kube(printcolumn(name = "Current", type_ = "string", json_path = ".status.conditions[?(@.type==\"Current\")].status"))]
        #[kube(printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Current\")].reason"))]
        #[kube(printcolumn(name = "Mode", type_ = "string", json_path = ".spec.mode"))]
        #[kube(printcolumn(name = "Digest", type_ = "string", json_path = ".status.live.digest", priority = 1))]
        #[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name {
            /// builtin:NAME, file:PATH, configmap:NAME/KEY or oci://REF.
            #[schemars(regex(pattern = "^(builtin:|file:|configmap:[^/]+/|oci://).+$"))]
            pub module: String,
            /// The module's settings. It is refused at load if the module does not declare them.
            #[serde(default)]
            #[schemars(schema_with = "free_form")]
            pub config: Map<String, Value>,
            /// The pods that the policy governs. All, if absent.
            pub pod_selector: Option<LabelSelector>,
            /// When the policy fails: Fail, the default, leaves its pods pending or unmoved; Ignore skips it.
            pub failure_policy: Option<FailurePolicy>,
            /// Enforce, the default, or Audit, which only reports what the policy would change.
            pub mode: Option<Mode>,
            /// Secrets with credentials for an oci:// module, in the policy's namespace (the operator's, for a PlatformPolicy).
            #[serde(default)]
            pub image_pull_secrets: Vec<SecretName>,
            /// ConfigMaps whose entries the module is given, in the policy's namespace (the operator's, for a PlatformPolicy). A later one wins a key.
            #[serde(default)]
            #[schemars(length(max = 16))]
            pub data_from: Vec<DataSource>,
            $($own)*
        }

        impl $name {
            fn read_shared(&self, id: PolicyId) -> Result<PolicySpec, FieldError> {
                let pod_selector = self.pod_selector.as_ref().map(LabelSelector::selector).unwrap_or_default();
                check_selectors([&pod_selector].into_iter())
                    .map_err(|why| FieldError::new("spec.podSelector", format!("{why}; shorten them")))?;
                if self.data_from.len() > 16 {
                    return Err(FieldError::new("spec.dataFrom", "it names more than 16 ConfigMaps; merge some"));
                }
                Ok(PolicySpec {
                    id,
                    data_from: self.data_from.iter().map(|source| source.config_map.as_str().into()).collect(),
                    module: self.module.parse().map_err(|message: String| FieldError::new("spec.module", message))?,
                    config: Value::Object(self.config.clone()).to_string().into(),
                    pod_selector,
                    namespace_selector: Selector::default(),
                    pools: Vec::new(),
                    ignore_failure: matches!(self.failure_policy, Some(FailurePolicy::Ignore)),
                    audit: matches!(self.mode, Some(Mode::Audit)),
                    pull_secrets: self.image_pull_secrets.iter().map(|secret| secret.name.as_str().into()).collect(),
                })
            }
        }
    };
}

policy_kind!(
    TeamPolicySpec,
    "TeamPolicy",
    "ttp",
    "A WebAssembly policy for the pods of its namespace.",
    [namespaced],
    {}
);

policy_kind!(PlatformPolicySpec, "PlatformPolicy", "tpp", "A WebAssembly policy for pods of any namespace.", [], {
    /// The namespaces that the policy governs. All, if absent.
    pub namespace_selector: Option<LabelSelector>,
    /// The pools that the policy governs. All, if absent.
    #[serde(default)]
    pub node_pools: Vec<String>,
});

fn free_form(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true })
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
pub enum FailurePolicy {
    Fail,
    Ignore,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
pub enum Mode {
    Enforce,
    Audit,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretName {
    pub name: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct DataSource {
    pub config_map: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct PolicyNote {
    /// When the policy first said so.
    pub at: Moment,
    pub text: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct PolicyStatus {
    /// The version that answers questions. It is the last that loaded, which may be older than the spec.
    pub live: Option<LiveVersion>,
    pub conditions: Vec<StatusCondition>,
    /// The live version's last 20 distinct log lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<PolicyNote>,
    /// Its last answers, for up to 10 workloads and hooks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<PolicyNote>,
    /// Its last 10 distinct failures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<PolicyNote>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct LiveVersion {
    pub module: String,
    /// The module's SHA-256.
    pub digest: String,
    /// The config, as JSON.
    pub config: String,
    /// The SHA-256 of its entries from dataFrom, if it has any.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub data: String,
    /// The name and version that the module declares.
    pub name: String,
    pub version: String,
    pub hooks: Vec<String>,
}

impl TeamPolicySpec {
    pub(crate) fn read(&self, namespace: &str, name: &str) -> Result<PolicySpec, FieldError> {
        self.read_shared(PolicyId { namespace: Some(namespace.into()), name: name.into() })
    }
}

impl PlatformPolicySpec {
    pub(crate) fn read(&self, name: &str) -> Result<PolicySpec, FieldError> {
        Ok(PolicySpec {
            namespace_selector: self.namespace_selector.as_ref().map(LabelSelector::selector).unwrap_or_default(),
            pools: self.node_pools.iter().map(|pool| pool.as_str().into()).collect(),
            ..self.read_shared(PolicyId { namespace: None, name: name.into() })?
        })
    }
}
