//! Karpenter's resources, without its controller.

use crate::control_plane::ControlPlane;
use crate::manifests::object;

pub fn install_resources(plane: &ControlPlane) {
    let definition = |group: &str, kind: &str, plural: &str| {
        let schema = "{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}";
        let spec = format!(
            "spec: {{group: {group}, scope: Cluster, names: {{kind: {kind}, plural: {plural}}}, \
             versions: [{{name: v1, served: true, storage: true, schema: {schema}}}]}}"
        );
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("{plural}.{group}"), &spec)
    };
    plane.put([
        definition("karpenter.sh", "NodePool", "nodepools"),
        definition("karpenter.k8s.aws", "EC2NodeClass", "ec2nodeclasses"),
    ]);
    plane.await_definitions();
}
