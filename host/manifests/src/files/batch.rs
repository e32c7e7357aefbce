//! Karpenter's resources, gathered from files so that they are converted together.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;
use tenon_crd::{Object, Reader};
use tenon_k8s::FieldError;
use tenon_migrate::{Fault, Migration, Remark, RemarkKind, Resource, is_buffer_target, is_relevant, migrate};
use tenon_model::Catalog;

use super::objects::read_objects;
use super::origin::{Origin, subject};
use super::source::{Source, for_each_source, name_of};
use super::traps::{check_instance_types, pool_traps};
use crate::error::InputError;

#[derive(Default)]
pub(crate) struct Batch {
    values: Vec<Value>,
    origins: Vec<Origin>,
    buffer_targets: Vec<Value>,
}

impl Batch {
    /// Keeps an object that the conversion needs, and hands any other back.
    pub fn offer(&mut self, value: Value, origin: &Origin) -> Option<Value> {
        if !is_relevant(&value) {
            self.buffer_targets.extend(is_buffer_target(&value).then(|| value.clone()));
            return Some(value);
        }
        self.values.push(value);
        self.origins.push(origin.clone());
        None
    }

    pub fn try_convert(&self) -> Result<Migration, Fault> {
        migrate(&self.values, &self.buffer_targets)
    }

    pub fn remove(&mut self, source: usize) -> (Value, Origin) {
        (self.values.remove(source), self.origins.remove(source))
    }

    /// Converting drops a status, but that of Tenon's own class says what it can launch.
    pub fn with_status(&self, resource: &Resource) -> Value {
        let (mut value, original) = (resource.value.clone(), &self.values[resource.source]);
        if original["apiVersion"] == "tenon.dev/v1" && original["kind"] == "EC2NodeClass" {
            value["status"] = original["status"].clone();
            value["metadata"]["generation"] = original["metadata"]["generation"].clone();
            tenon_k8s::drop_nulls(&mut value);
        }
        value
    }

    pub fn origin(&self, source: usize) -> &Origin {
        &self.origins[source]
    }

    pub fn error(&self, source: usize, error: &FieldError) -> InputError {
        self.origins[source].error(&subject(&self.values[source]), error)
    }

    pub fn remark(&self, remark: &Remark) -> String {
        self.origins[remark.source].warning(&subject(&self.values[remark.source]), &remark.field, &remark.message)
    }

    /// Warnings about what is valid in a converted resource, but rarely meant.
    pub fn traps(&self, resource: &Resource) -> Vec<String> {
        pool_traps(&resource.value).into_iter().map(|trap| self.warning(resource, trap)).collect()
    }

    fn warning(&self, resource: &Resource, trap: FieldError) -> String {
        let FieldError { field, message } = resource.in_source(trap);
        self.origin(resource.source).warning(&subject(&self.values[resource.source]), &field, &message)
    }
}

/// What `tenon migrate` prints.
#[derive(Default)]
pub struct MigratedFiles {
    pub yaml: String,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub iam_changes: Vec<&'static str>,
}

/// Converts the Karpenter resources in files, folders, and standard input for `-`.
pub fn migrate_files(paths: &[PathBuf], catalog: &Catalog) -> Result<MigratedFiles, InputError> {
    let name = paths.iter().map(|path| name_of(path)).collect::<Vec<_>>().join(", ");
    migrate_all(name, |sink| for_each_source(paths, sink), catalog)
}

pub fn migrate_source(source: Source, catalog: &Catalog) -> Result<MigratedFiles, InputError> {
    migrate_all(source.name.clone(), |sink| sink(source, false), catalog)
}

fn migrate_all(
    name: String,
    sources: impl FnOnce(&mut dyn FnMut(Source, bool) -> Result<(), InputError>) -> Result<(), InputError>,
    catalog: &Catalog,
) -> Result<MigratedFiles, InputError> {
    let (mut batch, mut skipped, mut report) = (Batch::default(), BTreeMap::new(), MigratedFiles::default());
    sources(&mut |source, in_folder| {
        let warnings = read_objects(source, in_folder, &mut |value, origin| {
            let Some(other) = batch.offer(value, origin) else { return Ok(()) };
            let Some(kind) = other["kind"].as_str().filter(|_| other["apiVersion"].is_string()) else {
                let message = "this is not a Kubernetes object; give it an apiVersion and a kind";
                return Err(origin.error(&subject(&other), &FieldError::new("", message)));
            };
            *skipped.entry(kind.to_owned()).or_insert(0_usize) += 1;
            Ok(())
        })?;
        report.warnings.extend(warnings);
        Ok(())
    })?;
    if batch.values.is_empty() {
        return Err(InputError {
            file: name,
            line: None,
            message: "there is nothing to migrate; give Karpenter's NodePools, EC2NodeClasses, Provisioners, AWSNodeTemplates, NodeOverlays or CapacityBuffers".into(),
        });
    }

    let migration = batch.try_convert().map_err(|Fault { source, error }| batch.error(source, &error))?;
    for remark in &migration.remarks {
        let list = if remark.kind == RemarkKind::Note { &mut report.notes } else { &mut report.warnings };
        list.push(batch.remark(remark));
    }
    for resource in &migration.resources {
        report.warnings.extend(batch.traps(resource));
        // The cluster's region may have types that the catalog lacks, so this is no error here.
        if let Ok(Some(Object::Plain(change))) = Reader::default().read(&resource.value)
            && let Err(unknown) = check_instance_types(catalog, &change)
        {
            report.warnings.push(batch.warning(resource, unknown));
        }
        let document = serde_saphyr::to_string(&resource.value).map_err(|error| {
            batch.error(resource.source, &FieldError::new("", format!("it cannot be written as YAML ({error})")))
        })?;
        report.yaml.push_str("---\n");
        report.yaml.push_str(&document);
    }
    if !skipped.is_empty() {
        let counts: Vec<String> = skipped.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        report.notes.push(format!("left out, as they are not Karpenter's configuration: {}", counts.join(", ")));
    }
    Ok(MigratedFiles { iam_changes: migration.iam_changes, ..report })
}
