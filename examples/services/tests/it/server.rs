//! Runs the `web_service` example as a process, and reads its standard output.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

pub fn command() -> Command {
    Command::new(env!("CARGO_BIN_EXE_web_service_under_test"))
}

pub struct Server {
    pub address: String,
    process: Child,
    output: Receiver<String>,
}

impl Server {
    pub fn start() -> Self {
        let mut process = command().env("PORT", "0").stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        let (lines, output) = channel();
        std::thread::spawn(move || stdout.lines().try_for_each(|line| lines.send(line.ok()?).ok()));

        let mut server = Self { address: String::new(), process, output };
        let first = server.next_line();
        assert_eq!((first["message"].as_str(), first.get("request_id")), (Some("listening"), None));
        server.address = first["address"].as_str().unwrap().into();
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn next_line(&self) -> Value {
        let line: Value =
            serde_json::from_str(&self.output.recv_timeout(PATIENCE).unwrap()).unwrap();
        assert!(
            ["timestamp", "level", "message"].iter().all(|key| line[key].is_string()),
            "{line}"
        );
        line
    }

    pub fn lines(&self, count: usize) -> Vec<Value> {
        (0..count).map(|_| self.next_line()).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
