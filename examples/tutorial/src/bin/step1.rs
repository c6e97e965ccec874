include!(concat!(env!("OUT_DIR"), "/step1.rs"));
