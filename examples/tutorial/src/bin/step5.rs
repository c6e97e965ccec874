include!(concat!(env!("OUT_DIR"), "/step5.rs"));
