//! The digests that NodeClaims store. They never change from one release to the next.
//!
//! So a shape's bytes are spelt out here, and do not follow a derived `Hash`. Every struct is taken apart by name,
//! which makes a new field an error here. Write such a field last, and only when it is set.

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::{
    Condition, Effect, GangName, HostPort, Namespaces, PodClaim, Requirement, SchedulingConstraints, Selector, Shape,
    ShapeHash, Spread, Text, Toleration, TopologyConstraint, TopologyConstraintKind, Volume, keys,
};

/// Of the text that describes a pool's template or a node class.
pub fn template_digest(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

impl Shape {
    /// Names the shape across restarts. It is only used for hints, which a mismatch merely loses.
    pub fn digest(&self) -> ShapeHash {
        let Self { namespace, owner, labels, requests, constraints, annotations: _, priority: _ } = self;
        let mut out = Writer(Xxh3Default::new());
        out.text(namespace);
        out.optional_text(owner.as_deref());
        // A pod must have the same digest before and after it is bound.
        let own_labels = || labels.iter().filter(|(key, _)| !keys::is_set_by_binding(key));
        out.length(own_labels().count());
        for (key, value) in own_labels() {
            out.text(key);
            out.text(value);
        }
        out.list(requests.iter(), |out, (name, amount)| {
            out.text(name);
            out.bytes(amount.to_le_bytes());
        });
        out.constraints(constraints);
        ShapeHash(out.0.digest())
    }
}

struct Writer(Xxh3Default);

impl Writer {
    fn bytes<const N: usize>(&mut self, bytes: [u8; N]) {
        self.0.update(&bytes);
    }

    fn variant(&mut self, index: u64) {
        self.bytes(index.to_le_bytes());
    }

    fn length(&mut self, length: usize) {
        self.bytes((length as u64).to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.0.update(text.as_bytes());
        self.bytes([0xff]);
    }

    fn optional<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.variant(value.is_some().into());
        if let Some(value) = value {
            write(self, value);
        }
    }

    fn list<T>(&mut self, items: impl ExactSizeIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        self.length(items.len());
        items.for_each(|item| write(self, item));
    }

    fn optional_text(&mut self, text: Option<&str>) {
        self.optional(text, Self::text);
    }

    fn texts(&mut self, texts: &[Text]) {
        self.list(texts.iter(), |out, text| out.text(text));
    }

    fn constraints(&mut self, constraints: &SchedulingConstraints) {
        let SchedulingConstraints {
            node_selector,
            node_affinity: _,
            policy_labels: _,
            node_preferences,
            tolerations,
            topology_constraints,
            host_ports,
            volumes,
            resource_claims,
            gang,
            unfit_for_fargate,
            breaks_on_fargate: _,
            unsupported,
        } = constraints;
        self.selector(node_selector);
        // A pod must have its predecessor's digest, whatever its policies have come to refuse.
        self.optional((*constraints.own_node_affinity()).as_ref(), |out, terms| {
            out.list(terms.0.iter(), Self::selector)
        });
        self.list(node_preferences.iter(), |out, (weight, term)| {
            out.bytes(weight.to_le_bytes());
            out.selector(term);
        });
        self.list(tolerations.iter(), Self::toleration);
        self.list(topology_constraints.iter(), Self::topology_constraint);
        self.list(host_ports.iter(), Self::host_port);
        self.list(volumes.iter(), Self::volume);
        self.optional_text(*unfit_for_fargate);
        self.optional_text(*unsupported);
        for claim in resource_claims {
            let (PodClaim::Named(name) | PodClaim::Template(name)) = claim;
            self.variant(matches!(claim, PodClaim::Named(_)).into());
            self.text(name);
        }
        if let Some(GangName { kind: _, id, group, replica }) = gang {
            [id, group, replica].into_iter().for_each(|part| self.text(part));
        }
    }

    fn selector(&mut self, selector: &Selector) {
        self.list(selector.0.iter(), Self::requirement);
    }

    fn requirement(&mut self, Requirement { key, condition }: &Requirement) {
        self.text(key);
        self.variant(match condition {
            Condition::In(_) => 0,
            Condition::NotIn(_) => 1,
            Condition::Exists => 2,
            Condition::DoesNotExist => 3,
            Condition::Gt(_) => 4,
            Condition::Lt(_) => 5,
            Condition::Gte(_) => 6,
            Condition::Lte(_) => 7,
        });
        match condition {
            Condition::In(values) | Condition::NotIn(values) => self.texts(values),
            Condition::Exists | Condition::DoesNotExist => {}
            Condition::Gt(bound) | Condition::Lt(bound) | Condition::Gte(bound) | Condition::Lte(bound) => {
                self.bytes(bound.to_le_bytes());
            }
        }
    }

    fn toleration(&mut self, Toleration { key, value, effect }: &Toleration) {
        self.text(key);
        self.optional_text(value.as_deref());
        let index = effect.map(|effect| match effect {
            Effect::NoSchedule => 0,
            Effect::PreferNoSchedule => 1,
            Effect::NoExecute => 2,
        });
        self.optional(index, Self::variant);
    }

    fn topology_constraint(
        &mut self,
        TopologyConstraint { kind, topology_key, selector, namespaces, weight }: &TopologyConstraint,
    ) {
        match *kind {
            TopologyConstraintKind::Affinity => self.variant(0),
            TopologyConstraintKind::AntiAffinity => self.variant(1),
            TopologyConstraintKind::Spread(Spread { max_skew, min_domains, honours_affinity, honours_taints }) => {
                self.variant(2);
                self.bytes(max_skew.to_le_bytes());
                self.bytes(min_domains.to_le_bytes());
                self.bytes([honours_affinity.into(), honours_taints.into()]);
            }
        }
        self.text(topology_key);
        self.selector(selector);
        let Namespaces { names, selector } = namespaces;
        self.texts(names);
        self.optional(selector.as_ref(), Self::selector);
        self.optional(weight.map(u32::to_le_bytes), Self::bytes);
    }

    fn host_port(&mut self, HostPort { address, protocol, port }: &HostPort) {
        self.optional_text(address.as_deref());
        self.text(protocol);
        self.bytes(port.to_le_bytes());
    }

    fn volume(&mut self, volume: &Volume) {
        match volume {
            Volume::Claim(name) => {
                self.variant(0);
                self.text(name);
            }
            Volume::Template { claim, class, bytes: _ } => {
                self.variant(1);
                self.optional_text(claim.as_deref());
                self.optional_text(class.as_deref());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{AnyOf, Reason, Stage};

    /// It has every variant and every field that the digest covers.
    fn full_shape() -> Shape {
        let conditions = [
            Condition::In(vec!["a".into(), "b".into()]),
            Condition::NotIn(vec!["c".into()]),
            Condition::Exists,
            Condition::DoesNotExist,
            Condition::Gt(-1),
            Condition::Lt(2),
            Condition::Gte(3),
            Condition::Lte(4),
        ];
        let selector = Selector(conditions.map(|condition| Requirement { key: "key".into(), condition }).into());
        let spread = Spread { max_skew: 1, min_domains: 2, honours_affinity: true, honours_taints: false };
        let rule = |kind| TopologyConstraint {
            kind,
            topology_key: "zone".into(),
            selector: selector.clone(),
            namespaces: Namespaces { names: vec!["shop".into()], selector: Some(Selector::default()) },
            weight: (kind == TopologyConstraintKind::Affinity).then_some(50),
        };
        let toleration = |effect| Toleration { key: "gpu".into(), value: Some("yes".into()), effect };
        let effects = [None, Some(Effect::NoSchedule), Some(Effect::PreferNoSchedule), Some(Effect::NoExecute)];
        let constraints = SchedulingConstraints {
            policy_labels: Vec::new(),
            node_selector: selector.clone(),
            node_affinity: Some(AnyOf(vec![selector.clone()])),
            node_preferences: vec![(10, selector.clone())],
            tolerations: effects.map(toleration).into(),
            topology_constraints: [
                TopologyConstraintKind::Affinity,
                TopologyConstraintKind::AntiAffinity,
                TopologyConstraintKind::Spread(spread),
            ]
            .map(rule)
            .into(),
            host_ports: vec![HostPort { address: Some("10.0.0.1".into()), protocol: "TCP".into(), port: 80 }],
            volumes: vec![
                Volume::Claim("data".into()),
                Volume::Template { claim: None, class: Some("gp3".into()), bytes: 1 },
            ],
            unfit_for_fargate: Some("one reason"),
            resource_claims: Vec::new(),
            gang: None,
            breaks_on_fargate: None,
            unsupported: Some("another"),
        };
        Shape {
            namespace: "shop".into(),
            owner: Some("Deployment/web".into()),
            labels: [("app", "web")].into_iter().collect(),
            requests: [("cpu", 500), ("pods", 1)].into_iter().collect(),
            constraints: Arc::new(constraints),
            ..Shape::default()
        }
    }

    #[test]
    fn the_digests_are_those_of_the_first_release() {
        assert_eq!(Shape::default().digest().0, 0xd9eb_dee0_643c_9ef9);
        assert_eq!(full_shape().digest().0, 0xe8b4_e64d_00e1_f795);
        assert_eq!(template_digest("{}"), 0x1349_cde1_2770_5c16);
    }

    #[test]
    fn the_stored_words_are_those_of_the_first_release() {
        assert_eq!(Reason::ALL.map(Reason::as_str), ["Empty", "Underutilized", "Drifted", "Expired", "Unhealthy"]);
        assert_eq!(Stage::ALL.map(Stage::as_str), ["Replacing", "Evicting", "Staged"]);
        let effects = [Effect::NoSchedule, Effect::PreferNoSchedule, Effect::NoExecute];
        assert_eq!(effects.map(Effect::as_str), ["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    }
}
