//! Generates the tonic example's client and server from Rust types, so it needs no `protoc`.

use tonic_build::manual::{Builder, Method, MethodBuilder, Service};

fn method(name: &str, route: &str) -> MethodBuilder {
    Method::builder()
        .name(name)
        .route_name(route)
        .input_type("crate::Note")
        .output_type("crate::Note")
        .codec_path("tonic_prost::ProstCodec")
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let service = Service::builder()
        .package("example")
        .name("Notary")
        .method(method("stamp", "Stamp").build())
        .method(method("stamp_words", "StampWords").server_streaming().build());
    Builder::new().compile(&[service.build()]);
}
