//! The instance profile that gives nodes their role.

use aws_sdk_iam::types::Tag;
use serde_json::json;
use tenon_crd::EC2NodeClassSpec;

use super::Purpose;
use crate::client::Aws;
use crate::common::digest;
use crate::fault::{Called, Fault};
use crate::tags;

impl Aws {
    /// Classes with one role share a profile. It is never deleted, as nodes outlive their class.
    pub(super) async fn instance_profile(&self, spec: &EC2NodeClassSpec, purpose: Purpose) -> Result<String, Fault> {
        // A role may be given with its path.
        let Some(role) = spec.role.as_deref().and_then(|role| role.rsplit('/').next()) else {
            return Ok(spec.instance_profile.clone().unwrap_or_default());
        };
        let name = format!("tenon-{}", digest(&json!([self.options.cluster, self.region, role]), 32));
        let found = self.iam.get_instance_profile().instance_profile_name(&name).send().await;
        let found = match found.called("iam:GetInstanceProfile") {
            Err(fault) if fault.code == "NoSuchEntity" => None,
            found => found?.instance_profile,
        };
        if purpose == Purpose::Checking || found.as_ref().is_some_and(|profile| !profile.roles().is_empty()) {
            return Ok(name);
        }
        if found.is_none() {
            let tag = Tag::builder().key(tags::CLUSTER).value(&self.options.cluster).build();
            let request =
                self.iam.create_instance_profile().instance_profile_name(&name).set_tags(Some(Vec::from_iter(tag)));
            let created = request.send().await.called("iam:CreateInstanceProfile");
            created
                .map_err(|fault| Fault { may_pass: fault.may_pass || fault.code == "EntityAlreadyExists", ..fault })?;
        }
        let request = self.iam.add_role_to_instance_profile().instance_profile_name(&name).role_name(role);
        request.send().await.called("iam:AddRoleToInstanceProfile")?;
        Ok(name)
    }
}
