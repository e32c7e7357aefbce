//! A compiled policy. Every call gets a fresh instance, so nothing carries over from one to the next.

use std::time::Instant;

use wasmtime::component::{Component, Instance, InstancePre, Linker, ResourceTableError};
use wasmtime::{Store, Trap};

use super::bindings::exports::tenon::policy::{
    configured, consolidation, instances, limits as stated_limits, maintenance, metadata, pricing,
};
use super::engine::TICK;
use super::guest::Guest;
use crate::call::{Answer, Call, Hook, LogLine, Question};
use crate::limits;
use crate::settings::{self, Refusal};
use crate::wire::Reads;
use crate::wit::Description;

pub struct Module {
    pub digest: String,
    pub bytes: usize,
    pub description: Description,
    /// Those that it both exports and declares.
    pub hooks: Vec<Hook>,
    pre: InstancePre<Guest>,
    metadata: metadata::GuestIndices,
    exports: Exports,
}

struct Exports {
    instances: Option<instances::GuestIndices>,
    maintenance: Option<maintenance::GuestIndices>,
    consolidation: Option<consolidation::GuestIndices>,
    pricing: Option<pricing::GuestIndices>,
    limits: Option<stated_limits::GuestIndices>,
    configured: Option<configured::GuestIndices>,
}

impl Module {
    pub(super) fn new(
        linker: &Linker<Guest>,
        component: &Component,
        digest: String,
        bytes: usize,
    ) -> Result<Self, String> {
        let pre = linker.instantiate_pre(component).map_err(|error| {
            format!("it imports something that policies may not use ({})", limits::one_line(&error.to_string()))
        })?;
        let metadata = metadata::GuestIndices::new(&pre).map_err(|_| {
            "it does not export tenon:policy/metadata; build it with a Tenon SDK, or from the WIT".to_owned()
        })?;
        let exports = Exports {
            instances: instances::GuestIndices::new(&pre).ok(),
            maintenance: maintenance::GuestIndices::new(&pre).ok(),
            consolidation: consolidation::GuestIndices::new(&pre).ok(),
            pricing: pricing::GuestIndices::new(&pre).ok(),
            limits: stated_limits::GuestIndices::new(&pre).ok(),
            configured: configured::GuestIndices::new(&pre).ok(),
        };
        let describe = run(&pre, limits::FUEL, |store, instance| {
            // Loading checks the hooks' types, which would otherwise fail only at the first question.
            exports.instances.as_ref().map(|hook| hook.load(&mut *store, instance)).transpose()?;
            exports.maintenance.as_ref().map(|hook| hook.load(&mut *store, instance)).transpose()?;
            exports.consolidation.as_ref().map(|hook| hook.load(&mut *store, instance)).transpose()?;
            exports.pricing.as_ref().map(|hook| hook.load(&mut *store, instance)).transpose()?;
            exports.limits.as_ref().map(|hook| hook.load(&mut *store, instance)).transpose()?;
            metadata.load(&mut *store, instance)?.call_describe(store).map(Ok)
        });
        let mut description = describe.result.map_err(|error| format!("it cannot describe itself: {error}"))?;
        let words = description
            .settings
            .iter_mut()
            .flat_map(|setting| [&mut setting.name, &mut setting.kind, &mut setting.description]);
        for text in words
            .chain([&mut description.name, &mut description.version, &mut description.summary])
            .chain(&mut description.hooks)
            .chain(&mut description.reads)
        {
            *text = limits::one_line(text);
        }

        let exported = [
            exports.instances.is_some(),
            exports.maintenance.is_some(),
            exports.consolidation.is_some(),
            exports.pricing.is_some(),
            exports.limits.is_some(),
        ];
        let hook = |name: &String| {
            Hook::ALL.into_iter().find(|hook| hook.name() == name && exported[*hook as usize]).ok_or_else(|| {
                format!("it declares the hook {name:?}, which it does not export or Tenon does not have")
            })
        };
        let hooks = description.hooks.iter().map(hook).collect::<Result<_, _>>()?;
        Reads::new(&description.reads)?;
        Ok(Self { digest, bytes, description, hooks, pre, metadata, exports })
    }

    /// Checks a config against the declared settings, and then lets the module check it.
    pub fn check_config(&self, config: &str) -> Result<(), Refusal> {
        settings::check(&self.description, config)?;
        let call = run(&self.pre, limits::FUEL, |store, instance| {
            self.metadata.load(&mut *store, instance)?.call_validate(store, config)
        });
        call.result.map_err(|message| Refusal::naming_a_setting(&self.description, message))
    }

    /// The hooks to call, and the fields to fill in, under a config that it has accepted.
    pub fn needs(&self, config: &str) -> Result<(Vec<Hook>, Reads), String> {
        let Some(configured) = &self.exports.configured else {
            return Ok((self.hooks.clone(), Reads::new(&self.description.reads)?));
        };
        let call = run(&self.pre, limits::FUEL, |store, instance| {
            configured.load(&mut *store, instance)?.call_describe_configured(store, config)
        });
        let Description { hooks, reads, .. } = call.result?;
        let is_needed = |hook: &Hook| hooks.iter().any(|name| name == hook.name());
        Ok((self.hooks.iter().copied().filter(is_needed).collect(), Reads::new(&reads)?))
    }

    pub fn call(&self, question: &Question) -> Call<Answer> {
        let missing = || wasmtime::format_err!("it has no {} hook", question.hook().name());
        let exports = Some(&self.exports).filter(|_| self.hooks.contains(&question.hook()));
        let mut call = run(&self.pre, question.fuel(), |store, instance| {
            let exports = exports.ok_or_else(missing)?;
            Ok(match question {
                Question::Instances(request) => exports
                    .instances
                    .as_ref()
                    .ok_or_else(missing)?
                    .load(&mut *store, instance)?
                    .call_select_instances(store, request)?
                    .map(Answer::Instances),
                Question::Maintenance(request) => exports
                    .maintenance
                    .as_ref()
                    .ok_or_else(missing)?
                    .load(&mut *store, instance)?
                    .call_check_maintenance(store, request)?
                    .map(Answer::Maintenance),
                Question::Consolidation(request) => exports
                    .consolidation
                    .as_ref()
                    .ok_or_else(missing)?
                    .load(&mut *store, instance)?
                    .call_review_consolidation(store, request)?
                    .map(Answer::Consolidation),
                Question::Pricing(request) => exports
                    .pricing
                    .as_ref()
                    .ok_or_else(missing)?
                    .load(&mut *store, instance)?
                    .call_set_prices(store, request)?
                    .map(Answer::Pricing),
                Question::Limits(request) => exports
                    .limits
                    .as_ref()
                    .ok_or_else(missing)?
                    .load(&mut *store, instance)?
                    .call_state_limits(store, request)?
                    .map(Answer::Limits),
            })
        });
        call.result = call.result.and_then(|answer| question.check(&answer).map(|()| answer));
        call.logs.extend(call.result.iter().flat_map(Answer::warnings));
        call
    }
}

fn run<T>(
    pre: &InstancePre<Guest>,
    fuel: u64,
    body: impl FnOnce(&mut Store<Guest>, &Instance) -> wasmtime::Result<Result<T, String>>,
) -> Call<T> {
    let started = Instant::now();
    let mut store = Store::new(pre.engine(), Guest::new());
    store.limiter(|guest| guest);
    store.set_hostcall_fuel(limits::TRANSFER_BYTES);
    store.set_epoch_deadline((limits::DEADLINE.as_millis() / TICK.as_millis()) as u64);
    let outcome = store
        .set_fuel(fuel)
        .and_then(|()| pre.instantiate(&mut store))
        .and_then(|instance| body(&mut store, &instance));
    let spent = fuel - store.get_fuel().unwrap_or(0);
    let logs = store.into_data().into_logs();
    let trap = outcome.as_ref().err().and_then(|error| error.downcast_ref::<Trap>());
    let ran_out = matches!(trap, Some(Trap::OutOfFuel | Trap::Interrupt));
    let result =
        outcome.unwrap_or_else(|error| Err(explain(&error, fuel, &logs))).map_err(|message| limits::one_line(&message));
    Call { result, logs, fuel: spent, time: started.elapsed(), ran_out }
}

/// Every panic arrives as the same trap, so the guest's last words are what tell them apart.
fn explain(error: &wasmtime::Error, fuel: u64, logs: &[LogLine]) -> String {
    let cause = error.root_cause().to_string();
    match error.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => format!("it used all of its {} million units of fuel", fuel / 1_000_000),
        Some(Trap::Interrupt) => format!("it ran for more than {:?}", limits::DEADLINE),
        Some(Trap::StackOverflow) => format!("it overflowed its stack of {} KiB", limits::STACK_BYTES >> 10),
        None if cause.contains("hostcall") || cause.contains("too much data") => {
            format!("it passed more than {} MiB to the host at once", limits::TRANSFER_BYTES >> 20)
        }
        None if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) => {
            format!("it held more than {} WASI handles", limits::HANDLES)
        }
        None if !error.is::<wasmtime_wasi::I32Exit>() => cause,
        _ => {
            let last = |level| logs.iter().rfind(|line| line.level == level);
            format!("it crashed: {}", last("error").or_else(|| last("output")).map_or(&cause, |line| &line.message))
        }
    }
}
