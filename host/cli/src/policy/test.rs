//! `tenon policy test`.

use std::path::Path;

use tenon_k8s::FieldError;
use tenon_manifests::Source;
use tenon_policy::wire::Reads;
use tenon_policy::{Answer, Call, Module, Question, Recording, Refusal, Version, wit};

use super::cases::{CaseFile, largest_pool};
use super::expect::offering_name;
use crate::failure::Failure;
use crate::output::{self, printable};

/// With `configured`, the cases take its config and its data, beneath their own.
pub fn run_cases(module: &Module, path: &Path, configured: Option<&Version>) -> Result<(), Failure> {
    let (CaseFile { mut cases }, origin) = tenon_manifests::read_document(Source::open(path)?)?;
    if let Some(version) = configured {
        cases.iter_mut().for_each(|case| case.inherit(version));
    }
    if cases.is_empty() {
        return Err(origin.error("", &FieldError::new("cases", "there are none; add a case")).into());
    }
    let (catalog, mut failed) = (tenon_manifests::embedded_catalog(), 0);
    let mut answered_selection = None;
    for (index, case) in cases.iter().enumerate() {
        let misread = |error: FieldError| {
            origin.error("", &FieldError::new(format!("cases[{index}].{}", error.field), error.message))
        };
        let needs =
            module.check_config(&case.config()).and_then(|()| module.needs(&case.config()).map_err(Refusal::module));
        let unloaded = Reads::default();
        let question =
            case.question(needs.as_ref().map_or(&unloaded, |(_, reads)| reads), &catalog).map_err(misread)?;
        if let Some(key) = case.expect.misplaced_key(question.as_ref().map(Question::hook)) {
            return Err(misread(FieldError::new(
                format!("expect.{key}"),
                "the case gets no such answer; remove it, or ask the hook that gives it and expect no error",
            ))
            .into());
        }
        let (details, faults) = match (needs, &question) {
            (Err(refusal), _) => {
                (vec![format!("refused: {refusal}")], case.expect.faults(Err(&refusal.to_string()), &[]))
            }
            (Ok(_), None) => (Vec::new(), case.expect.faults(Ok(None), &[])),
            (Ok((_, reads)), Some(question)) => {
                let call = module.call(question);
                let outcome = call.result.as_ref().map(|answer| Some((question, answer))).map_err(String::as_str);
                if let (Question::Instances(request), Ok(_)) = (question, &call.result) {
                    answered_selection.get_or_insert_with(|| request.clone());
                }
                let unread = case.unread(&reads).into_iter();
                let unread = unread.map(|field| {
                    format!("warning: the case gives {field}, but the policy gets it only if `reads` lists it")
                });
                (unread.chain(describe(question, &call)).collect(), case.expect.faults(outcome, &call.logs))
            }
        };
        failed += usize::from(!faults.is_empty());
        show(
            &format!("{} {}", if faults.is_empty() { "ok  " } else { "FAIL" }, case.name),
            details.iter().chain(&faults),
        )?;
    }
    let is_sized = answered_selection.map(|request| try_largest_pool(module, request, &catalog)).transpose()?;
    output::print(&format!("\n{} passed, {failed} failed\n", cases.len() - failed))?;
    match (failed, is_sized) {
        (0, Some(false)) => {
            Err(Failure::Other("it fails on a pool of the whole catalog; rank with scores, or by instance type".into()))
        }
        (0, _) => Ok(()),
        _ => Err(Failure::Other(format!("{failed} of the cases in {} failed", path.display()))),
    }
}

/// Cases are small, and a real pool is not. Says whether one workload's answer stays within the sandbox's limits.
fn try_largest_pool(
    module: &Module,
    mut request: wit::InstancesRequest,
    catalog: &tenon_model::Catalog,
) -> Result<bool, Failure> {
    request.workloads.truncate(1);
    request.catalog = largest_pool(catalog);
    let title = format!("a pool of {} offerings", request.catalog.offering_prices.len());
    let call = module.call(&Question::Instances(request));
    let error = call.result.as_ref().err().map(|error| format!("error: {error}"));
    // An error of its own may only mean that the case's data does not cover every type.
    let verdict = if call.ran_out {
        "FAIL"
    } else if error.is_some() {
        "warn"
    } else {
        "ok  "
    };
    show(&format!("{verdict} {title}"), error.iter().chain([&effort(&call)]))?;
    Ok(!call.ran_out)
}

fn effort(call: &Call<Answer>) -> String {
    format!("fuel: {} ({:.1} ms)", call.fuel, call.time.as_secs_f64() * 1e3)
}

pub fn replay(module: &Module, path: &Path) -> Result<(), Failure> {
    let source = Source::open(path)?;
    let Recording { question, result } = serde_json::from_str(&source.text).map_err(|error| {
        Failure::Input(format!(
            "{}:{}: this is no recorded call ({error}); use a file from `tenon run --record-dir`",
            source.name,
            error.line()
        ))
    })?;
    let call = module.call(&question);
    show(&format!("{} hook", question.hook().name()), describe(&question, &call).iter())?;
    if let Some(recorded) = result {
        let is_same = serde_json::json!(recorded) == serde_json::json!(call.result);
        let lines = recorded.map_or_else(|error| vec![format!("error: {error}")], |answer| answer.summaries());
        show(
            if is_same { "the recorded answer is the same" } else { "the recorded answer differs" },
            lines.iter().filter(|_| !is_same),
        )?;
    }
    call.result.map(drop).map_err(|_| Failure::Other("the call failed".into()))
}

fn show<'a>(title: &str, details: impl Iterator<Item = &'a String>) -> Result<(), Failure> {
    output::print(&details.fold(printable(title) + "\n", |text, line| text + "       " + &printable(line) + "\n"))
}

fn describe(question: &Question, call: &Call<Answer>) -> Vec<String> {
    let because = |reason: &str| if reason.is_empty() { String::new() } else { format!(": {reason}") };
    let mut lines: Vec<String> = match (question, &call.result) {
        (_, Err(message)) => vec![format!("error: {message}")],
        (Question::Instances(request), Ok(Answer::Instances(selections))) => {
            let tiers = |it: &wit::Selection| {
                Vec::from_iter(
                    it.tiers
                        .iter()
                        .filter(|tier| !tier.is_empty())
                        .map(|tier| sample(tier.iter().map(|&index| offering_name(&request.catalog, index)))),
                )
            };
            selections
                .iter()
                .map(|it| format!("keeps [{}]{}", tiers(it).join("] then ["), because(&it.reason)))
                .collect()
        }
        (Question::Pricing(request), Ok(Answer::Pricing(prices))) => {
            vec![sample(
                prices
                    .per_hour
                    .iter()
                    .enumerate()
                    .map(|(index, price)| format!("{} ${price:.6}", offering_name(&request.catalog, index as u32))),
            )]
        }
        (_, Ok(answer)) => answer.summaries(),
    };
    lines.extend(call.logs.iter().map(|line| format!("log {}: {}", line.level, line.message)));
    lines.push(effort(call));
    lines
}

fn sample(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(4);
    items.take(4).chain((more > 0).then(|| format!("{more} more"))).collect::<Vec<_>>().join(", ")
}
