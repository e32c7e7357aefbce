//! From a file's text to the JSON value of each object in it.

use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;
use tenon_k8s::{FieldError, drop_nulls, typed};

use super::origin::Origin;
use super::source::Source;
use super::yaml::{self, RepeatedKey};
use crate::error::InputError;

/// Returns warnings, such as that the source had nothing to read, or that something was skipped.
pub(crate) fn read_objects(source: Source, in_folder: bool, sink: &mut Sink<'_>) -> Result<Vec<String>, InputError> {
    let (source, mut remark) = (Arc::new(source), Some("it holds no objects"));
    let mut skipped = None;
    let repeated = for_each_object(&source, &mut |value, origin| {
        remark = None;
        // Folders also hold charts' values, kustomizations and the like.
        if in_folder && value.get("kind").is_none() && value.get("metadata").is_none() {
            skipped = Some("skipped, as it is not a Kubernetes object");
            return Ok(());
        }
        sink(value, origin)
    })?;
    let warning = |RepeatedKey { line, key }: RepeatedKey| {
        format!("{}:{line}: the key {key:?} appears twice; the later value is used", source.name)
    };
    let mut warnings: Vec<String> = repeated.into_iter().map(warning).collect();
    warnings.extend(remark.or(skipped).map(|remark| format!("{}: {remark}", source.name)));
    Ok(warnings)
}

pub(super) type Sink<'a> = dyn FnMut(Value, &Origin) -> Result<(), InputError> + 'a;

/// Hands each object of the source to `sink`, one at a time, with lists opened and nulls dropped.
pub(super) fn for_each_object(source: &Arc<Source>, sink: &mut Sink<'_>) -> Result<Vec<RepeatedKey>, InputError> {
    let whole =
        |document| Origin { source: source.clone(), bytes: 0..source.text.len(), document, prefix: String::new() };
    // What is not JSON after all may be YAML in flow style.
    let as_json = source
        .text
        .trim_start()
        .starts_with(['{', '['])
        .then(|| serde_json::Deserializer::from_str(&source.text).into_iter().collect());
    if let Some::<Result<Vec<&RawValue>, _>>(Ok(documents)) = as_json {
        return documents.into_iter().try_for_each(|document| open_json(source, document, sink)).map(|()| Vec::new());
    }
    yaml::parse(source, true, &mut |document, item, value| match item {
        Some(index) => open_list(value, &whole(document).item(index), sink),
        None => open_list(value, &whole(document), sink),
    })
}

/// The objects of a small file, as they are written.
pub fn read_values(source: Source) -> Result<Vec<Value>, InputError> {
    let mut values = Vec::new();
    for_each_object(&Arc::new(source), &mut |value, _| {
        values.push(value);
        Ok(())
    })?;
    Ok(values)
}

/// Reads a file that holds one document of a known type.
pub fn read_document<T: serde::de::DeserializeOwned>(source: Source) -> Result<(T, Origin), InputError> {
    let source = Arc::new(source);
    let mut documents = Vec::new();
    let repeated = yaml::parse(&source, false, &mut |document, _, value| {
        documents.extend((!value.is_null()).then_some((document, value)));
        Ok(())
    })?;
    // Such a file never passes through kubectl, so a repeated key can be refused.
    if let Some(RepeatedKey { line, key }) = repeated.first() {
        return Err(source.error(*line, format!("the key {key:?} appears twice; remove one")));
    }
    let [(document, value)] = &documents[..] else {
        return Err(source.error(1, format!("it holds {} documents; write one", documents.len())));
    };
    let origin = Origin { bytes: 0..source.text.len(), source, document: *document, prefix: String::new() };
    Ok((typed(value).map_err(|error| origin.error("", &error))?, origin))
}

/// Parses a list item by item, so that a large dump is never held as one tree.
pub(super) fn open_json(source: &Arc<Source>, raw: &RawValue, sink: &mut Sink<'_>) -> Result<(), InputError> {
    #[derive(serde::Deserialize)]
    struct List<'a> {
        kind: String,
        #[serde(rename = "apiVersion")]
        api_version: Option<Value>,
        #[serde(borrow)]
        items: Vec<&'a RawValue>,
    }
    let parse = |raw: &RawValue| {
        let start = raw.get().as_ptr() as usize - source.text.as_ptr() as usize;
        let origin = Origin {
            source: source.clone(),
            bytes: start..start + raw.get().len(),
            document: 0,
            prefix: String::new(),
        };
        let mut value: Value = serde_json::from_str(raw.get())
            .map_err(|error| origin.error("", &FieldError::new("", format!("invalid JSON: {error}"))))?;
        drop_nulls(&mut value);
        Ok((value, origin))
    };
    match serde_json::from_str::<List<'_>>(raw.get()) {
        Ok(list) if list.kind.ends_with("List") => list.items.into_iter().try_for_each(|item| {
            let (mut value, origin) = parse(item)?;
            inherit_kind(&mut value, &list.kind, list.api_version.as_ref());
            open_list(value, &origin, sink)
        }),
        _ => parse(raw).and_then(|(value, origin)| open_list(value, &origin, sink)),
    }
}

pub(super) fn open_list(mut value: Value, origin: &Origin, sink: &mut Sink<'_>) -> Result<(), InputError> {
    if let Value::Array(items) = value {
        let origin_of = |index| Origin { prefix: format!("{}[{index}].", origin.prefix), ..origin.clone() };
        return items.into_iter().enumerate().try_for_each(|(index, item)| open_list(item, &origin_of(index), sink));
    }
    let Some(kind) = value["kind"].as_str().filter(|kind| kind.ends_with("List")).map(str::to_owned) else {
        return if value.is_null() { Ok(()) } else { sink(value, origin) };
    };
    let Value::Array(items) = value["items"].take() else { return Ok(()) };
    items.into_iter().enumerate().try_for_each(|(index, mut item)| {
        inherit_kind(&mut item, &kind, value.get("apiVersion"));
        open_list(item, &origin.item(index), sink)
    })
}

/// The items of a typed list, such as a PodList, do not repeat their kind.
pub(super) fn inherit_kind(item: &mut Value, list_kind: &str, api_version: Option<&Value>) {
    if let (Some(fields), Some(kind @ [_, ..])) =
        (item.as_object_mut(), list_kind.strip_suffix("List").map(str::as_bytes))
    {
        fields.entry("kind").or_insert_with(|| String::from_utf8_lossy(kind).into());
        fields.entry("apiVersion").or_insert_with(|| api_version.cloned().unwrap_or_default());
    }
}
