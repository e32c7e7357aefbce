//! Reaches for WASI, as the runtimes of Python, JavaScript and Go can.

use tenon_sdk::Result;

use self::bindings::wasi::cli::{environment, stdout};
use self::bindings::wasi::clocks::{monotonic_clock, wall_clock};
use self::bindings::wasi::filesystem::preopens;
use self::bindings::wasi::random::random;
use self::bindings::wasi::sockets::network::IpAddressFamily;
use self::bindings::wasi::sockets::{instance_network, ip_name_lookup, tcp_create_socket, udp_create_socket};

#[allow(unsafe_code, reason = "generated")]
mod bindings {
    tenon_sdk::wit_bindgen::generate!({
        world: "system",
        path: "system.wit",
        generate_all,
        runtime_path: "::tenon_sdk::wit_bindgen::rt",
    });
}

pub fn sleep_for_an_hour() {
    monotonic_clock::subscribe_duration(3600 * 1_000_000_000).block();
}

pub fn print(text: &str) -> Result<()> {
    stdout::get_stdout().blocking_write_and_flush(text.as_bytes()).map_err(|_| "standard output is closed".into())
}

pub fn leak_a_handle() {
    std::mem::forget(stdout::get_stdout());
}

/// What it can learn of the world outside.
pub fn findings() -> [String; 8] {
    let network = instance_network::instance_network();
    [
        format!("variables: {}", environment::get_environment().len()),
        format!("arguments: {}", environment::get_arguments().len()),
        format!("folders: {}", preopens::get_directories().len()),
        format!("tcp: {}", tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4).is_ok()),
        format!("udp: {}", udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4).is_ok()),
        format!("names: {}", ip_name_lookup::resolve_addresses(&network, "localhost").is_ok()),
        format!("clocks: {} {}", wall_clock::now().seconds, monotonic_clock::now()),
        format!("random: {}", random::get_random_u64()),
    ]
}
