//! The code that wasmtime generates from the WIT.

wasmtime::component::bindgen!({
    path: "wit",
    world: "configured-policy",
    imports: { default: trappable },
    additional_derives: [serde::Serialize, serde::Deserialize],
});
