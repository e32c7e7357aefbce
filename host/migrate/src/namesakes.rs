//! A Provisioner or an AWSNodeTemplate can have the name of a NodePool or an EC2NodeClass, since their kinds differ.
//! Converted, one would replace the other, so the older gets another name.

use ahash::AHashSet;

use crate::edit::put;
use crate::link::{CLASS_NAME, numbered};
use crate::pool::Pool;
use crate::remarks::Remarks;
use crate::resource::{Generation, Resource};

pub(super) fn rename(templates: &mut [Resource], classes: &[Resource], pools: &mut [Pool], remarks: &mut Remarks) {
    let (mut provisioners, newer): (Vec<&mut Pool>, Vec<&mut Pool>) =
        pools.iter_mut().partition(|pool| pool.generation == Generation::Alpha);

    // A class that is only referred to is in another file, and applying this one would replace it there.
    let referred = newer.iter().filter(|pool| pool.generation != Generation::Tenon).filter_map(|pool| class_of(pool));
    let class_names = classes.iter().map(Resource::name).chain(referred).map(str::to_owned).collect();
    for (old, new) in make_way(templates.iter_mut().collect(), &class_names, "EC2NodeClass", remarks) {
        let users = provisioners.iter_mut().filter(|pool| pool.inline_class.is_none() && class_of(pool) == Some(&old));
        users.for_each(|pool| put(&mut pool.resource.value, CLASS_NAME, new.as_str()));
    }

    let pool_names = newer.iter().map(|pool| pool.resource.name().to_owned()).collect();
    make_way(provisioners.into_iter().map(|pool| &mut pool.resource).collect(), &pool_names, "NodePool", remarks);
}

fn class_of(pool: &Pool) -> Option<&str> {
    pool.resource.value.pointer(CLASS_NAME)?.as_str()
}

/// Renames the resources whose names are `taken`, and returns their old and new names.
fn make_way(
    resources: Vec<&mut Resource>,
    taken: &AHashSet<String>,
    kind: &str,
    remarks: &mut Remarks,
) -> Vec<(String, String)> {
    let own: AHashSet<String> = resources.iter().map(|it| it.name().to_owned()).collect();
    let rename = |resource: &mut Resource| {
        let old = resource.name().to_owned();
        let new = numbered(&format!("{old}-v1alpha5"), |name| taken.contains(name) || own.contains(name));
        put(&mut resource.value, "/metadata/name", new.as_str());
        let message = format!("it became the {kind} {new}, since another {kind} is named {old}");
        remarks.about(resource.source).check("metadata.name", message);
        (old, new)
    };
    resources.into_iter().filter(|it| taken.contains(it.name())).map(rename).collect()
}
