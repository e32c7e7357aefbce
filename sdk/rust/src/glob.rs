//! Patterns for the names of instance types.

use std::borrow::Cow;

use serde::Deserialize;

use crate::Result;

/// Matches a whole instance type name, in any case, with `*`, `?`, `[a-c]` and `{m,c}`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob {
    pattern: String,
    /// How many leading bytes are plain text. Comparing them rules out most names at once.
    literal_len: usize,
}

impl Glob {
    pub fn matches(&self, name: &str) -> bool {
        let literal = &self.pattern.as_bytes()[..self.literal_len];
        if !name.as_bytes().get(..literal.len()).is_some_and(|start| start.eq_ignore_ascii_case(literal)) {
            return false;
        }
        let has_capitals = name.bytes().any(|byte| byte.is_ascii_uppercase());
        let name = if has_capitals { Cow::Owned(name.to_ascii_lowercase()) } else { Cow::Borrowed(name) };
        fast_glob::glob_match(&self.pattern, name.as_bytes())
    }

    pub fn as_str(&self) -> &str {
        &self.pattern
    }
}

impl TryFrom<String> for Glob {
    type Error = String;

    /// Also refuses patterns that no instance type can match, as they would deny nothing in silence.
    fn try_from(text: String) -> Result<Self> {
        let pattern = text.to_ascii_lowercase();
        let refuse = |problem: &str| Err(format!("`{text}` is not a glob: {problem}; write one like `m7*.large`"));
        if pattern.is_empty() {
            return refuse("it is empty");
        }
        match fast_glob::validate(&pattern).map_err(|error| error.kind) {
            Ok(()) => {}
            Err(fast_glob::ErrorKind::UnclosedBracket) => return refuse("`[` is never closed"),
            Err(fast_glob::ErrorKind::UnclosedBrace) => return refuse("`{` is never closed"),
            Err(fast_glob::ErrorKind::TrailingBackslash) => return refuse("it ends in a backslash"),
            Err(_) => return refuse("it has too many braces"),
        }
        if let Some(stray) = stray_character(&pattern) {
            return refuse(&format!("no instance type has `{stray}` in its name"));
        }
        let literal_len = pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len());
        // Fargate's sizes, such as `2vCPU-9GB`, are the only names without a dot.
        if literal_len == pattern.len() && !pattern.contains('.') && !pattern.contains("vcpu") {
            return Err(format!("`{text}` names no instance type; for a whole family write `{text}.*`"));
        }
        Ok(Self { pattern, literal_len })
    }
}

fn stray_character(pattern: &str) -> Option<char> {
    let (mut braces, mut in_class) = (0, false);
    for character in pattern.chars() {
        match character {
            '[' if !in_class => in_class = true,
            ']' if in_class => in_class = false,
            '!' | '^' if in_class => {}
            '{' => braces += 1,
            '}' if braces > 0 => braces -= 1,
            ',' if braces > 0 => {}
            'a'..='z' | '0'..='9' | '.' | '-' | '*' | '?' => {}
            _ => return Some(character),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn glob(text: &str) -> Result<Glob> {
        text.to_owned().try_into()
    }

    #[test]
    fn matches_whole_names_in_any_case() {
        for (pattern, name, expected) in [
            ("m5.*", "m5.large", true),
            ("m5.*", "m5a.large", false),
            ("M5.*", "m5.large", true),
            ("*.large", "m5.xlarge", false),
            ("m5.large", "m5.l", false),
            ("{m,c}[6-7]?.*", "c7g.large", true),
            ("[!t]*", "t3.large", false),
            ("2vCPU-9GB", "2vCPU-9GB", true),
        ] {
            assert_eq!(glob(pattern).unwrap().matches(name), expected, "{pattern} on {name}");
        }
    }

    #[test]
    fn refuses_patterns_that_cannot_match() {
        for (pattern, problem) in [
            ("", "empty"),
            ("m[5.*", "`[` is never closed"),
            ("{m5,c5.*", "`{` is never closed"),
            ("m5.*,c5.*", "`,`"),
            ("^m5.*", "`^`"),
            ("!m5.*", "`!`"),
            ("m5.* ", "` `"),
            ("m5", "write `m5.*`"),
        ] {
            let error = glob(pattern).unwrap_err();
            assert!(error.contains(problem), "{pattern}: {error}");
        }
    }
}
