//! What a node class's settings ask of the hardware.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prerequisites {
    /// Its image is AL2023, which does not boot on the first Graviton.
    pub is_al2023: bool,
    pub has_address_prefixes: bool,
    pub tracks_connections: bool,
    pub has_nested_virtualization: bool,
    /// How many network cards its interfaces span, and how many places they span on the first.
    pub network_cards: u32,
    pub first_card_interfaces: u32,
}
