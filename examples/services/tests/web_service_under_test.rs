//! The `web_service` example as a binary. Cargo rebuilds a binary for a test and tells the test
//! where it is, and does neither for an example.

#[path = "../web_service/main.rs"]
mod web_service;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    web_service::main()
}
