use tonic_build::manual::{Builder, Method, Service};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let words = Method::builder().name("words").route_name("Words").server_streaming();
    let words =
        words.input_type("String").output_type("String").codec_path("tonic_prost::ProstCodec");
    let service = Service::builder().package("test").name("Speaker").method(words.build());
    Builder::new().compile(&[service.build()]);
}
