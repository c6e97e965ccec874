include!(concat!(env!("OUT_DIR"), "/step3.rs"));
