//! Lines for the call's log, which `tenon policy test` prints. Outside WebAssembly they go to stderr.

pub fn debug(message: impl AsRef<str>) {
    write("debug", message.as_ref());
}

pub fn info(message: impl AsRef<str>) {
    write("info", message.as_ref());
}

pub fn warn(message: impl AsRef<str>) {
    write("warn", message.as_ref());
}

pub fn error(message: impl AsRef<str>) {
    write("error", message.as_ref());
}

fn write(level: &str, message: &str) {
    if cfg!(target_family = "wasm") {
        crate::bindings::tenon::policy::host::log(level, message);
    } else {
        std::eprintln!("{level}: {message}");
    }
}

/// A panic reaches the host as a bare trap, so its message has to be logged first.
pub(crate) fn report_panics() {
    std::panic::set_hook(Box::new(|panic| error(panic.to_string())));
}

/// The target has no standard output, so with `#[macro_use] extern crate tenon_sdk;` this writes to the log instead.
#[macro_export]
macro_rules! println {
    () => {};
    ($($arguments:tt)+) => { $crate::log::info(::std::format!($($arguments)+)) };
}

/// Likewise.
#[macro_export]
macro_rules! eprintln {
    () => {};
    ($($arguments:tt)+) => { $crate::log::warn(::std::format!($($arguments)+)) };
}
