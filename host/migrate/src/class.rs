//! EC2NodeClasses of v1beta1 and v1, and the steps that AWSNodeTemplates share with them.

use serde_json::{Value, json};
use tenon_crd::Kubelet;
use tenon_k8s::{FieldError, typed};
use tenon_model::did_you_mean;

use crate::edit::{adopt, put, put_default, take};
use crate::remarks::Remarks;
use crate::resource::{Generation, Resource};

const KUBELET_FIELDS: [&str; 12] = [
    "clusterDNS",
    "maxPods",
    "podsPerCore",
    "systemReserved",
    "kubeReserved",
    "evictionHard",
    "evictionSoft",
    "evictionSoftGracePeriod",
    "evictionMaxPodGracePeriod",
    "imageGCHighThresholdPercent",
    "imageGCLowThresholdPercent",
    "cpuCFSQuota",
];

pub(super) fn convert(original: &Value, generation: Generation, remarks: &mut Remarks) -> Result<Resource, FieldError> {
    let mut value = adopt(original, "EC2NodeClass", remarks);
    if let Some(spec) = value.get_mut("spec").filter(|_| generation != Generation::Tenon) {
        if generation == Generation::Beta {
            keep_old_defaults(spec, "spec", remarks);
        } else {
            check_family(spec, "spec", remarks);
        }
        if let Some(kubelet) = kubelet(take(spec, "/kubelet"), "spec.kubelet", remarks)? {
            put(spec, "/kubelet", kubelet);
        }
    }
    Resource::new(value, remarks.source, &[]).checked()
}

/// Writes out what a class meant before v1. `at` is the spec's path in the source.
pub(super) fn keep_old_defaults(spec: &mut Value, at: &str, remarks: &mut Remarks) {
    if put_default(spec, "/metadataOptions/httpPutResponseHopLimit", 2) {
        let message = "wrote httpPutResponseHopLimit: 2, as the new default of 1 cuts pods off from instance metadata";
        remarks.note("", message);
    }
    if spec.get("associatePublicIPAddress").is_none() {
        remarks.check(
            at,
            "public addresses are no longer switched off explicitly in private subnets; if an IAM policy demands that, set associatePublicIPAddress: false",
        );
    }

    let (family, field) = (spec["amiFamily"].as_str().unwrap_or_default().to_owned(), format!("{at}.amiFamily"));
    let has_images = spec.get("amiSelectorTerms").is_some_and(|terms| *terms != json!([]));
    match &*family {
        "AL2" | "AL2023" | "Bottlerocket" | "Windows2019" | "Windows2022" if !has_images => {
            let alias = format!("{}@latest", family.to_lowercase());
            remarks.note("", format!("wrote alias: {alias}, as the newest image of the family was implied"));
            put(spec, "/amiSelectorTerms", json!([{"alias": alias}]));
        }
        "Ubuntu" => {
            put(spec, "/amiFamily", "AL2");
            let disk = json!({"volumeSize": "20Gi", "volumeType": "gp3", "encrypted": true});
            put_default(spec, "/blockDeviceMappings", json!([{"deviceName": "/dev/sda1", "ebs": disk}]));
            // AL2 looks for the pods' storage on another device.
            let devices = spec.get_mut("blockDeviceMappings").and_then(Value::as_array_mut);
            if let Some(devices) = devices.filter(|devices| devices.iter().all(|it| it["rootVolume"] != true))
                && let Some(root) = devices.iter_mut().find(|device| device["deviceName"] == "/dev/sda1")
            {
                put(root, "/rootVolume", true);
            }
            remarks.note(&field, "Ubuntu is no family any more; wrote AL2, which boots alike, with Ubuntu's root disk");
            if !has_images {
                remarks.check(&field, "Ubuntu's images are no longer looked up; list them in amiSelectorTerms");
            }
        }
        _ if !has_images => remarks.check(at, "no image is selected; add amiSelectorTerms to the class"),
        _ => {}
    }
    check_family(spec, at, remarks);
}

fn check_family(spec: &Value, at: &str, remarks: &mut Remarks) {
    let alias = spec["amiSelectorTerms"][0]["alias"].as_str().and_then(|alias| alias.split('@').next());
    let family = spec["amiFamily"].as_str().or(alias).unwrap_or_default();
    if family.eq_ignore_ascii_case("al2") || family.to_lowercase().starts_with("windows") {
        let message = format!("Tenon cannot launch {family} nodes; move the class to AL2023, Bottlerocket or Custom");
        remarks.check(&format!("{at}.amiFamily"), message);
    }
}

/// Checks kubelet settings where the user wrote them, and leaves out those that Tenon lacks.
pub(super) fn kubelet(settings: Option<Value>, at: &str, remarks: &mut Remarks) -> Result<Option<Value>, FieldError> {
    let Some(mut settings) = settings else { return Ok(None) };
    tenon_k8s::drop_nulls(&mut settings);
    if let Some(fields) = settings.as_object_mut() {
        // A near miss stays, to be refused as a misspelling.
        fields.retain(|key, value| {
            let stays = did_you_mean(key, KUBELET_FIELDS).is_some();
            let field = format!("{at}.{key}");
            match &**key {
                "containerRuntime" if *value == "containerd" => {
                    remarks.note(&field, "left out, as it is the only runtime")
                }
                "containerRuntime" => remarks.check(&field, "left out, as nodes now always run containerd"),
                _ if !stays => {
                    remarks.lost(&field, "Tenon has no such kubelet setting, so it is left out; set it in userData")
                }
                _ => {}
            }
            stays
        });
    }
    typed::<Kubelet>(&settings).and_then(|kubelet| kubelet.check()).map_err(|error| {
        FieldError::new(format!("{at}.{}", error.field.trim_start_matches("spec.kubelet.")), error.message)
    })?;
    Ok((settings != json!({})).then_some(settings))
}
