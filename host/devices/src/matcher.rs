//! Whether a selector matches a device.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use ahash::AHashMap;
use cel::parser::PrattParser;
use cel::{Context, Env, ExecutionError, ParseErrors, Program, ResolveResult, Value};
use tenon_model::{Attribute, Device, DeviceSelector, DeviceTraits, Text, abridged};

use crate::library;
use crate::prediction::is_unpredictable;

/// A team's selector runs outside any sandbox, so its size is bounded. These keep it within a thread's stack.
const MOST_TERMS: usize = 200;
const MOST_DEPTH: u16 = 16;
/// With more answers than this, those of devices and selectors that are gone are forgotten.
const MOST_ANSWERS: usize = 500_000;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(library::environment().expect("no two extensions clash")));
static FUNCTIONS: LazyLock<Context<'static, 'static>> =
    LazyLock::new(|| library::context(ENV.clone()).expect("no function has a standard one's name"));

/// Keeps its answers, so each selector runs once for each device.
#[derive(Default)]
pub struct Matcher {
    programs: RefCell<AHashMap<u64, Result<Program, String>>>,
    answers: RefCell<AHashMap<(u64, u64), Result<bool, Text>>>,
}

impl Matcher {
    /// The error is a whole clause, with the selector in it.
    pub fn matches_all(&self, selectors: &[DeviceSelector], device: &Device) -> Result<bool, Text> {
        for selector in selectors {
            if !self.matches(selector, device)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn matches(&self, selector: &DeviceSelector, device: &Device) -> Result<bool, Text> {
        let (mut answers, mut programs) = (self.answers.borrow_mut(), self.programs.borrow_mut());
        if answers.len() > MOST_ANSWERS {
            answers.clear();
            programs.clear();
        }
        let answer = || {
            let source = &selector.expression;
            let program = programs.entry(selector.digest()).or_insert_with(|| compile(source));
            let answer = program.as_ref().map_err(String::clone).and_then(|program| run(program, source, device));
            answer.map_err(|why| {
                format!("its selector {} fails: {}", abridged(format!("{source:?}")), abridged(why)).into()
            })
        };
        answers.entry((selector.digest(), device.digest())).or_insert_with(answer).clone()
    }
}

fn compile(source: &str) -> Result<Program, String> {
    let first = |errors: ParseErrors| errors.errors.first().map(|it| it.msg.clone()).unwrap_or_default();
    // Only this parser can bound an expression, and only the other knows the extensions' macros.
    let bounded = PrattParser::new().max_recursion_depth(MOST_DEPTH).max_expression_node_count(MOST_TERMS);
    bounded.enable_optional_syntax(true).parse(source).map_err(first)?;
    ENV.compile(source).map_err(first)
}

fn run(program: &Program, source: &str, device: &Device) -> Result<bool, String> {
    let mut scope = FUNCTIONS.new_inner_scope();
    scope.add_variable_from_value("device", describe(device, source));
    match program.execute(&scope) {
        Ok(Value::Bool(truth)) => Ok(truth),
        Ok(_) => Err("it gives neither true nor false".into()),
        // Only a node can tell, so one is tried.
        Err(ExecutionError::NoSuchKey(name)) if is_unpredictable(device, &name) => Ok(true),
        Err(error) => Err(error.to_string()),
    }
}

fn describe(device: &DeviceTraits, source: &str) -> Value {
    let attribute = |it: &Attribute| match it {
        Attribute::Int(number) => Ok(Value::Int(*number)),
        Attribute::Bool(truth) => Ok(Value::Bool(*truth)),
        Attribute::String(text) => Ok(Value::from(&**text)),
        Attribute::Version(text) => library::version(text),
    };
    let capacity = |amount: &Text| library::quantity(amount);
    Value::from(HashMap::from([
        ("driver", Value::from(&*device.driver)),
        ("attributes", by_domain(&device.driver, &device.attributes, attribute, source)),
        ("capacity", by_domain(&device.driver, &device.capacity, capacity, source)),
        ("allowMultipleAllocations", Value::Bool(false)),
    ]))
}

/// In Kubernetes, a domain that the device lacks is an empty map. So each domain that `source` looks up gets one.
fn by_domain<T>(driver: &str, named: &BTreeMap<Text, T>, value: impl Fn(&T) -> ResolveResult, source: &str) -> Value {
    let looked_up = source.split('[').skip(1).filter_map(|rest| rest.split(['\'', '"']).nth(1));
    let mut domains: HashMap<&str, HashMap<&str, Value>> = looked_up.map(|domain| (domain, HashMap::new())).collect();
    for (name, it) in named {
        let (domain, name) = name.split_once('/').unwrap_or((driver, name));
        domains.entry(domain).or_default().extend(value(it).map(|value| (name, value)));
    }
    domains.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(source: &str) -> Result<bool, Text> {
        let attributes = [
            ("model", Attribute::String("Big Card".into())),
            ("other.io/numa", Attribute::Int(1)),
            ("firmware", Attribute::Version("2.10.0".into())),
        ];
        let device = DeviceTraits {
            driver: "a.io".into(),
            attributes: attributes.map(|(name, it)| (name.into(), it)).into(),
            capacity: [("memory".into(), "40Gi".into())].into(),
            is_predicted: false,
        };
        Matcher::default().matches_all(&[DeviceSelector::new(source)], &device.into())
    }

    #[test]
    fn selectors_mean_what_they_do_in_kubernetes() {
        let truths = [
            "device.driver == 'a.io' && device.attributes['other.io'].numa == 1",
            "device.attributes['a.io'].model.lowerAscii().matches('^big')",
            "device.capacity['a.io'].memory.compareTo(quantity('40960Mi')) == 0",
            "device.capacity['a.io'].memory == quantity('40960Mi')",
            "device.capacity[\"a.io\"].memory.isGreaterThan(quantity('40G'))",
            "device.attributes['a.io'].firmware.isGreaterThan(semver('2.9.0'))",
            "device.attributes['a.io'].firmware.minor() == 10",
            "!has(device.attributes['absent.io'].model) && !('model' in device.attributes['absent.io'])",
            "device.attributes['a.io'].?colour.orValue('red') == 'red'",
            "cel.bind(own, device.attributes['a.io'], own.model in ['Big Card'] && has(own.firmware))",
        ];
        for source in truths {
            assert_eq!((answer(source), answer(&format!("!({source})"))), (Ok(true), Ok(false)), "{source}");
        }
    }

    #[test]
    fn a_selector_that_is_wrong_or_too_large_fails_with_its_text() {
        let sum_of = |terms: usize| format!("1{} == 0", " + 1".repeat(terms - 1));
        // The second has few enough terms, but the CEL crate nests at most 96 operators.
        let (sum, chain) = (sum_of(3_000), sum_of(MOST_TERMS / 2 - 1));
        let nested = format!("{}true{}", "(".repeat(3_000), ")".repeat(3_000));
        let list = format!("[{}]", ["1"; 20].join(","));
        let loops = format!("{list}.all(a, {list}.all(b, {list}.all(c, true)))");
        for source in
            ["device.attributes['a.io'].colour == 1", "device.driver ==", "1", "frob(1)", &sum, &chain, &nested, &loops]
        {
            assert!(answer(source).is_err_and(|why| why.contains(&source[..1])), "{source}");
        }
        let longest = sum_of(95);
        let deepest =
            format!("{}true{}", "(".repeat(usize::from(MOST_DEPTH) - 2), ")".repeat(usize::from(MOST_DEPTH) - 2));
        assert_eq!([answer(&longest), answer(&deepest)], [Ok(false), Ok(true)]);
    }
}
