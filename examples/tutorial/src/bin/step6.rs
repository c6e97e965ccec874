include!(concat!(env!("OUT_DIR"), "/step6.rs"));
