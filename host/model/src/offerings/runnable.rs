//! Which instance types can run a node class.

use crate::{ImageFamily, InstanceType, NodeClass};

impl NodeClass {
    pub fn runs_on(&self, instance: &InstanceType) -> bool {
        let (needs, resolved) = (&self.prerequisites, self.resolved.as_ref());
        let is_xen = &*instance.hypervisor == "xen";
        let group = resolved.and_then(|it| it.placement_group.as_ref());
        let obstacles = [
            self.sizing.image_family == ImageFamily::Windows
                && (&*instance.architecture != "amd64" || instance.is_special()),
            needs.is_al2023 && instance.family() == "a1",
            is_xen && (needs.has_address_prefixes || resolved.is_some_and(|it| it.is_ipv6)),
            needs.tracks_connections && (is_xen || instance.bare_metal),
            needs.has_nested_virtualization && !instance.has_nested_virtualization,
            needs.network_cards > instance.network_cards.max(1),
            needs.first_card_interfaces > instance.network_interfaces,
            self.sizing.efa_interfaces.is_some_and(|count| count > instance.efa_interfaces),
            group.is_some_and(|it| !instance.placement_strategies.contains(&it.strategy)),
            resolved.is_some_and(|it| !it.can_launch(instance)),
        ];
        !obstacles.contains(&true)
    }
}
