//! What a class may ask for. Anything else is named, and keeps the class from being ready.

use tenon_crd::{AmiFamily, EC2NodeClassSpec, check_interfaces};

use crate::fault::Fault;
use crate::tags;

/// EC2's limit, less Tenon's own.
const MOST_TAGS: usize = 43;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    Al2023,
    Bottlerocket,
    Custom,
}

pub(super) fn check(spec: &EC2NodeClassSpec, is_on_outpost: bool) -> Result<Family, Fault> {
    let family = family(spec).map_err(Fault::lasting)?;
    let is_reserving = !spec.capacity_reservation_selector_terms.is_empty();
    let unsupported = [
        ("spec.capacityReservationSelectorTerms on an Outpost", is_on_outpost && is_reserving),
        ("name in spec.subnetSelectorTerms", spec.subnet_selector_terms.iter().any(|term| term.name.is_some())),
    ];
    let mut faults: Vec<String> = unsupported
        .iter()
        .filter(|(_, is_set)| *is_set)
        .map(|(what, _)| format!("{what} is not supported; remove it"))
        .collect();
    faults.extend(check_interfaces(&spec.network_interfaces).err().map(|it| it.to_string()));
    if spec.associate_public_ip_address == Some(true)
        && spec.network_interfaces.iter().filter(|it| !it.is_efa_only()).count() > 1
    {
        faults.push(
            "EC2 gives no public address to an instance with several interfaces; remove spec.associatePublicIPAddress"
                .into(),
        );
    }
    let reserved = spec.tags.keys().filter(|key| tags::is_reserved(key));
    faults.extend(reserved.map(|key| format!("spec.tags has {key}, which marks who owns an instance; remove it")));
    faults.extend((spec.tags.len() > MOST_TAGS).then(|| format!("spec.tags has too many; keep {MOST_TAGS} at most")));
    if spec.role.is_some() == spec.instance_profile.is_some() {
        faults.push("give either spec.role or spec.instanceProfile".into());
    }
    let nameless = spec.block_device_mappings.iter().position(|device| device.device_name.is_none());
    faults.extend(nameless.map(|index| format!("spec.blockDeviceMappings[{index}] has no deviceName; add one")));
    if faults.is_empty() { Ok(family) } else { Err(Fault::lasting(faults.join(". Also: "))) }
}

fn family(spec: &EC2NodeClassSpec) -> Result<Family, String> {
    let unsupported =
        |name: &str| format!("the image family {name} is not supported; use AL2023, Bottlerocket or Custom");
    let alias = spec.ami_selector_terms.iter().find_map(|term| term.alias.as_deref());
    if alias.is_some() && spec.ami_selector_terms.len() > 1 {
        return Err("an alias must be the only term of spec.amiSelectorTerms; remove the others".into());
    }
    let of_alias = match alias.map(|alias| alias.split_once('@').ok_or(alias)) {
        None => None,
        Some(Ok(("al2023", _))) => Some(Family::Al2023),
        Some(Ok(("bottlerocket", _))) => Some(Family::Bottlerocket),
        Some(Ok((name, _))) => return Err(unsupported(name)),
        Some(Err(alias)) => return Err(format!("the alias {alias:?} has no version; write such as al2023@latest")),
    };
    let stated = match spec.ami_family {
        None => return of_alias.ok_or("spec.amiFamily is missing; add it, or select images by an alias".into()),
        Some(AmiFamily::AL2023) => Family::Al2023,
        Some(AmiFamily::Bottlerocket) => Family::Bottlerocket,
        Some(AmiFamily::Custom) => return Ok(Family::Custom),
        Some(other) => return Err(unsupported(&format!("{other:?}"))),
    };
    of_alias
        .is_none_or(|it| it == stated)
        .then_some(stated)
        .ok_or("spec.amiFamily and the alias differ; remove one".into())
}
