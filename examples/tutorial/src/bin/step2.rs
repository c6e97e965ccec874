include!(concat!(env!("OUT_DIR"), "/step2.rs"));
