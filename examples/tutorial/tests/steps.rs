//! Starts each step's server, types the tutorial's commands, and expects the tutorial's output.

#[path = "../steps.rs"]
mod steps;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

const PROGRAMS: [&str; 6] = [
    env!("CARGO_BIN_EXE_step1"),
    env!("CARGO_BIN_EXE_step2"),
    env!("CARGO_BIN_EXE_step3"),
    env!("CARGO_BIN_EXE_step4"),
    env!("CARGO_BIN_EXE_step5"),
    env!("CARGO_BIN_EXE_step6"),
];

struct Server(Child, Receiver<String>);

impl Server {
    fn start(program: &str) -> Self {
        let mut command = Command::new(program);
        let mut child =
            command.env("PORT", "0").env("NO_COLOR", "1").stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) =
            (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self(child, lines)
    }

    fn line_with(&self, text: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.1.recv_timeout(Duration::from_secs(30)).ok());
        lines.find(|line| line.contains(text)).unwrap_or_else(|| panic!("no line has {text:?}"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn each_step_answers_and_logs_as_the_tutorial_says() {
    assert_eq!(steps::steps().count(), PROGRAMS.len());
    for ((step, program), number) in steps::steps().zip(PROGRAMS).zip(1..) {
        let server = Server::start(program);
        let address = server.line_with("listening on ").replace("listening on ", "");
        let console: String = steps::blocks(step, "console").collect();
        let exchanges: Vec<_> = console.split("$ ").filter_map(|it| it.split_once('\n')).collect();
        assert!(!exchanges.is_empty(), "step {number} has no command");
        for (command, expected) in exchanges {
            let command = command.replace("localhost:3000", &address) + " --noproxy '*'";
            let output = Command::new("sh").args(["-c", &command]).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), expected.trim_end(), "{command}");
        }
        for line in steps::blocks(step, "log").flat_map(str::lines) {
            server.line_with(&line.replace("shop:", &format!("step{number}:")));
        }
    }
}
