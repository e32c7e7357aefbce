//! Karpenter's resources, without its controller.

use crate::control_plane::ControlPlane;
use crate::manifests::{Manifest, object};

fn definition(api_version: &str, kind: &str, plural: &str) -> Manifest {
    let (group, version) = api_version.split_once('/').expect("the resource has a group");
    let schema = "{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}";
    let spec = format!(
        "spec: {{group: {group}, scope: Cluster, names: {{kind: {kind}, plural: {plural}}}, \
         versions: [{{name: {version}, served: true, storage: true, schema: {schema}}}]}}"
    );
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("{plural}.{group}"), &spec)
}

pub fn install_resources(plane: &ControlPlane) {
    plane.put([
        definition("karpenter.sh/v1", "NodePool", "nodepools"),
        definition("karpenter.k8s.aws/v1", "EC2NodeClass", "ec2nodeclasses"),
    ]);
    plane.await_definitions();
}

/// Those of Karpenter 0.31 and earlier.
pub fn install_alpha_resources(plane: &ControlPlane) {
    plane.put([
        definition("karpenter.sh/v1alpha5", "Provisioner", "provisioners"),
        definition("karpenter.k8s.aws/v1alpha1", "AWSNodeTemplate", "awsnodetemplates"),
    ]);
    plane.await_definitions();
}
