//! Requests a second from axum on loopback. Each app has a process, since a subscriber is global.
//! One thread serves and another asks.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tracing_subscriber::util::SubscriberInitExt;

use crate::apps::{ours, usual};
use crate::measure::median;

const APPS: [&str; 2] = ["usual", "ours"];
/// The same with no subscriber.
const QUIET_APPS: [&str; 2] = ["usual, quiet", "ours, quiet"];
const CONNECTIONS: u64 = 32;
const REQUESTS_EACH: u64 = 200;
const ROUNDS: usize = 101;

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// Logs to standard output, after it has said its address on standard error.
pub fn serve(app: &str) {
    let app = match app {
        "usual" => {
            usual::subscriber().init();
            usual::app()
        }
        "ours" => {
            ours::subscriber().init();
            ours::app()
        }
        "usual, quiet" => usual::quiet_app(),
        "ours, quiet" => ours::app(),
        other => panic!("there is no app named {other:?}"),
    };
    let runtime = runtime();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    eprintln!("{}", listener.local_addr().unwrap());
    runtime.block_on(axum::serve(listener, app).into_future()).unwrap();
}

struct Server {
    process: Child,
    address: SocketAddr,
}

impl Server {
    fn start(app: &str, log: Stdio) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--serve", app]).stdout(log).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let address = BufReader::new(process.stderr.take().unwrap()).lines().next();
        Self { process, address: address.unwrap().unwrap().parse().unwrap() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

/// Returns the last response.
async fn ask(address: SocketAddr, user: u64, times: u64) -> String {
    let mut connection = TcpStream::connect(address).await.unwrap();
    let request =
        format!("GET / HTTP/1.1\r\nhost: localhost\r\nx-tenant: acme\r\nx-user: {user}\r\n\r\n");
    let (expected, mut response) = (format!("acme {user};"), Vec::new());
    for _ in 0..times {
        connection.write_all(request.as_bytes()).await.unwrap();
        response.clear();
        while !response.ends_with(b";") || !response.windows(4).any(|bytes| bytes == b"\r\n\r\n") {
            assert_ne!(connection.read_buf(&mut response).await.unwrap(), 0);
        }
        assert!(response.ends_with(expected.as_bytes()));
    }
    String::from_utf8(response).unwrap()
}

/// So that neither app wins by logging less.
fn assert_logs_every_field(app: &str, client: &Runtime) {
    let mut server = Server::start(app, Stdio::piped());
    let response = client.block_on(ask(server.address, 7, 1));
    let id = response.lines().find_map(|line| line.strip_prefix("x-request-id: ")).unwrap();
    let log = BufReader::new(server.process.stdout.take().unwrap());
    drop(server);
    let lines: Vec<String> = log.lines().map(Result::unwrap).collect();
    assert_eq!(lines.len(), 3);
    for line in lines {
        let line: serde_json::Value = serde_json::from_str(&line).unwrap();
        let fields = line.get("span").unwrap_or(&line);
        assert!(fields["request_id"] == id && fields["tenant"] == "acme");
        assert!(fields["user"] == 7 || fields["user"] == "7");
    }
}

pub fn report() {
    let client = runtime();
    APPS.iter().for_each(|app| assert_logs_every_field(app, &client));
    println!("| Requests a second | usual | ours | Median ratio |\n|---|---|---|---|");
    compare("Three log lines", APPS, &client);
    compare("No logging", QUIET_APPS, &client);
}

fn compare(row: &str, apps: [&str; 2], client: &Runtime) {
    let [usual, ours] = apps.map(|app| Server::start(app, Stdio::null()));
    let rate = |server: &Server| {
        let start = Instant::now();
        let ask = |user| client.spawn(ask(server.address, user, REQUESTS_EACH));
        for connection in Vec::from_iter((0..CONNECTIONS).map(ask)) {
            client.block_on(connection).unwrap();
        }
        (CONNECTIONS * REQUESTS_EACH) as f64 / start.elapsed().as_secs_f64()
    };
    let in_turn = |round: usize| {
        if round % 2 == 0 {
            (rate(&usual), rate(&ours))
        } else {
            let ours = rate(&ours);
            (rate(&usual), ours)
        }
    };
    let (usual, ours): (Vec<f64>, Vec<f64>) = (0..ROUNDS).map(in_turn).unzip();
    let ratio = median(usual.iter().zip(&ours).map(|(usual, ours)| ours / usual).collect());
    println!("| {row} | {:.0} | {:.0} | {ratio:.3} |", median(usual), median(ours));
}
