//! The code that wasmtime generates from the WIT.

wasmtime::component::bindgen!({
    path: "wit",
    world: "policy",
    imports: { default: trappable },
    additional_derives: [serde::Serialize, serde::Deserialize],
});
