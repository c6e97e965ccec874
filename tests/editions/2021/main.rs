#[path = "../../suite/twins.rs"]
mod twins;
