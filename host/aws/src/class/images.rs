//! The image for each architecture and kind of hardware.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::Image;
use jiff::Timestamp;
use tenon_crd::{ImageStatus, ImageTerm, ImageVariant, Moment};

use crate::catalog::architecture;
use crate::client::Aws;
use crate::fault::{Called, Fault};
use crate::tags::{filter, term_filters};

const VARIANTS: [(&str, ImageVariant, &str); 5] = [
    ("x86_64", ImageVariant::Standard, "standard"),
    ("x86_64", ImageVariant::Nvidia, "nvidia"),
    ("x86_64", ImageVariant::Neuron, "neuron"),
    ("arm64", ImageVariant::Standard, "standard"),
    ("arm64", ImageVariant::Nvidia, "nvidia"),
];

/// The public SSM parameter that holds an alias's image.
fn parameter(alias: &str, kubernetes: &str, arch: &str, variant: &str) -> String {
    let (family, version) = alias.split_once('@').unwrap_or((alias, "latest"));
    if family == "bottlerocket" {
        // Its plain image has Neuron's drivers.
        let suffix = if variant == "nvidia" { "-nvidia" } else { "" };
        let version = version.trim_start_matches('v');
        return format!("/aws/service/bottlerocket/aws-k8s-{kubernetes}{suffix}/{arch}/{version}/image_id");
    }
    let release = match version {
        "latest" => "recommended".into(),
        _ => format!("amazon-eks-node-al2023-{arch}-{variant}-{kubernetes}-{version}"),
    };
    format!("/aws/service/eks/optimized-ami/{kubernetes}/amazon-linux-2023/{arch}/{variant}/{release}/image_id")
}

fn created_at(image: &Image) -> Option<Moment> {
    image.creation_date()?.parse().ok().map(Moment)
}

fn is_old_enough(term: &ImageTerm, created_at: Option<Moment>) -> bool {
    let has_reached = |least| created_at.is_some_and(|at| Timestamp::now().duration_since(at.0) >= least);
    term.min_age.as_ref().is_none_or(|least| least.value().is_some_and(has_reached))
}

impl Aws {
    /// `last` are those that the class has now. They stay while the newer ones are too young.
    pub(super) async fn images(
        &self,
        terms: &[ImageTerm],
        kubernetes: &str,
        last: &[ImageStatus],
    ) -> Result<Vec<ImageStatus>, Fault> {
        let (images, why) = match terms.first().and_then(|term| term.alias.as_deref()) {
            Some(alias) => (
                Vec::from_iter(self.aliased_images(alias, kubernetes).await?.into_iter().map(|it| {
                    let is_old_enough = is_old_enough(&terms[0], it.created_at);
                    (it, is_old_enough)
                })),
                format!(
                    "AWS has no image {alias} for Kubernetes {kubernetes}; use another version in spec.amiSelectorTerms"
                ),
            ),
            None => {
                (self.selected_images(terms).await?, "no image matches spec.amiSelectorTerms; check the terms".into())
            }
        };
        if images.is_empty() {
            return Err(Fault::lasting(why));
        }
        let aged = |(image, is_old_enough): (ImageStatus, bool)| {
            let is_alike = |it: &&ImageStatus| (&it.architecture, it.variant) == (&image.architecture, image.variant);
            last.iter().find(is_alike).filter(|_| !is_old_enough).cloned().unwrap_or(image)
        };
        Ok(images.into_iter().map(aged).collect())
    }

    pub(crate) async fn parameter(&self, name: &str) -> Result<Option<String>, Fault> {
        match self.ssm.get_parameter().name(name).send().await.called("ssm:GetParameter") {
            Err(fault) if fault.code == "ParameterNotFound" => Ok(None),
            reply => Ok(reply?.parameter.and_then(|parameter| parameter.value)),
        }
    }

    async fn aliased_images(&self, alias: &str, kubernetes: &str) -> Result<Vec<ImageStatus>, Fault> {
        let mut images = Vec::new();
        for (arch, variant, name) in VARIANTS {
            let id = self.parameter(&parameter(alias, kubernetes, arch, name)).await?;
            images.extend(id.zip(architecture(arch)).map(|(id, architecture)| ImageStatus {
                id,
                architecture: architecture.into(),
                variant: Some(variant),
                root_device: None,
                created_at: None,
            }));
        }
        if images.is_empty() {
            return Ok(images);
        }
        let ids = aws_sdk_ec2::types::Filter::builder()
            .name("image-id")
            .set_values(Some(images.iter().map(|it| it.id.clone()).collect()));
        let request = self.ec2.describe_images().filters(ids.build()).include_deprecated(true);
        for described in request.send().await.called("ec2:DescribeImages")?.images() {
            let same = images.iter_mut().filter(|it| described.image_id() == Some(&it.id));
            same.for_each(|it| it.created_at = created_at(described));
        }
        Ok(images)
    }

    /// For each architecture the newest, with whether it is old enough. Deprecated and young ones come last.
    async fn selected_images(&self, terms: &[ImageTerm]) -> Result<Vec<(ImageStatus, bool)>, Fault> {
        let mut found = Vec::new();
        for term in terms {
            let id = match &term.ssm_parameter {
                Some(name) => {
                    let missing = || Fault::lasting(format!("the SSM parameter {name} does not exist; create it"));
                    Some(self.parameter(name).await?.ok_or_else(missing)?)
                }
                None => term.id.clone(),
            };
            let filters =
                term_filters(term.tags.as_ref(), &[("image-id", id.as_deref()), ("name", term.name.as_deref())]);
            let filters = filters.ok_or_else(|| super::network::empty_term("amiSelectorTerms"))?;
            // Anyone can publish an image under any name.
            let trusted = || term.name.as_ref().map(|_| vec!["self".into(), "amazon".into()]);
            let owners = term.owner.as_ref().map(|owner| vec![owner.0.clone()]).or_else(trusted);
            let request = self.ec2.describe_images().set_filters(Some(filters)).filters(filter("state", "available"));
            let pages = request.set_owners(owners).include_deprecated(true).into_paginator().page_size(1000);
            let images = pages.items().send().try_collect().await.called("ec2:DescribeImages")?;
            found.extend(images.into_iter().map(|image| (is_old_enough(term, created_at(&image)), image)));
        }
        let is_current = |it: &Image| {
            it.deprecation_time().and_then(|at| at.parse::<Timestamp>().ok()).is_none_or(|at| Timestamp::now() < at)
        };
        found.sort_by_key(|(is_old_enough, image)| {
            (*is_old_enough, is_current(image), image.creation_date.clone(), image.image_id.clone())
        });
        let status = |(is_old_enough, image): (bool, Image)| {
            let architecture = architecture(image.architecture()?.as_str())?;
            let (created_at, id, root_device) = (created_at(&image), image.image_id?, image.root_device_name);
            Some((
                architecture,
                (
                    ImageStatus { id, architecture: architecture.into(), variant: None, root_device, created_at },
                    is_old_enough,
                ),
            ))
        };
        Ok(found.into_iter().filter_map(status).collect::<BTreeMap<_, _>>().into_values().collect())
    }
}
