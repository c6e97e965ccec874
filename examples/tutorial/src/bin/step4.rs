include!(concat!(env!("OUT_DIR"), "/step4.rs"));
