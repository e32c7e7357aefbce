//! `tenon policy test`.

use std::path::Path;

use jiff::Timestamp;
use tenon_k8s::FieldError;
use tenon_manifests::Source;
use tenon_policy::{Answer, Call, Module, Question, wit};

use super::cases::CaseFile;
use super::expect::offering_name;
use crate::failure::Failure;
use crate::output::{self, printable};

pub fn run_cases(module: &Module, path: &Path) -> Result<(), Failure> {
    let (CaseFile { cases }, origin) = tenon_manifests::read_document(Source::open(path)?)?;
    if cases.is_empty() {
        return Err(origin.error("", &FieldError::new("cases", "there are none; add a case")).into());
    }
    let (catalog, mut failed) = (tenon_manifests::embedded_catalog(), 0);
    for (index, case) in cases.iter().enumerate() {
        let misread = |error: FieldError| {
            origin.error("", &FieldError::new(format!("cases[{index}].{}", error.field), error.message))
        };
        let question = case.question(module, &catalog).map_err(misread)?;
        if let Some(key) = case.expect.misplaced_key(question.as_ref().map(Question::hook)) {
            return Err(misread(FieldError::new(
                format!("expect.{key}"),
                "the case gets no such answer; remove it, or ask the hook that gives it and expect no error",
            ))
            .into());
        }
        let (details, faults) = match (module.check_config(&case.config()), &question) {
            (Err(refusal), _) => {
                (vec![format!("refused: {refusal}")], case.expect.faults(Err(&refusal.to_string()), &[]))
            }
            (Ok(()), None) => (Vec::new(), case.expect.faults(Ok(None), &[])),
            (Ok(()), Some(question)) => {
                let call = module.call(question);
                let outcome = call.result.as_ref().map(|answer| Some((question, answer))).map_err(String::as_str);
                (describe(question, &call), case.expect.faults(outcome, &call.logs))
            }
        };
        failed += usize::from(!faults.is_empty());
        show(
            &format!("{} {}", if faults.is_empty() { "ok  " } else { "FAIL" }, case.name),
            details.iter().chain(&faults),
        )?;
    }
    output::print(&format!("\n{} passed, {failed} failed\n", cases.len() - failed))?;
    if failed == 0 {
        Ok(())
    } else {
        Err(Failure::Other(format!("{failed} of the cases in {} failed", path.display())))
    }
}

pub fn replay(module: &Module, path: &Path) -> Result<(), Failure> {
    let source = Source::open(path)?;
    let question: Question = serde_json::from_str(&source.text).map_err(|error| {
        Failure::Input(format!(
            "{}:{}: this is no recorded call ({error}); use a file from `tenon run --record-dir`",
            source.name,
            error.line()
        ))
    })?;
    let call = module.call(&question);
    show(&format!("{} hook", question.hook().name()), describe(&question, &call).iter())?;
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
        (_, Ok(Answer::Maintenance(permissions))) => {
            let until = |it: &wit::Permission| {
                it.until
                    .and_then(|until| Timestamp::from_second(until).ok())
                    .map_or(String::new(), |until| format!(" until {until}"))
            };
            permissions
                .iter()
                .map(|it| format!("{}{}{}", if it.allow { "allows" } else { "holds" }, until(it), because(&it.reason)))
                .collect()
        }
        (_, Ok(Answer::Consolidation(verdict))) => {
            vec![format!("{}{}", if verdict.approve { "approves" } else { "vetoes" }, because(&verdict.reason))]
        }
        _ => Vec::new(),
    };
    lines.extend(call.logs.iter().map(|line| format!("log {}: {}", line.level, line.message)));
    lines.push(format!("fuel: {} ({:.1} ms)", call.fuel, call.time.as_secs_f64() * 1e3));
    lines
}

fn sample(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(4);
    items.take(4).chain((more > 0).then(|| format!("{more} more"))).collect::<Vec<_>>().join(", ")
}
