//! What the check costs beside `cargo build`, on a generated service with axum, sqlx and reqwest.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use wait4::Wait4;

use crate::measure::{median, scratch};

const MANIFEST: &str = r#"
[package]
name = "service"
edition = "2024"

[dependencies]
async-trait = "0.1"
axum = "0.8"
context-runtime = { path = 'ROOT/context-runtime' }
context-tower = { path = 'ROOT/context-tower' }
reqwest = { version = "0.12", default-features = false, features = ["json", "rustls-tls"] }
serde = { version = "1", features = ["derive"] }
sqlx = { version = "0.8", features = ["postgres", "runtime-tokio"] }
tokio = { version = "1", features = ["full"] }

[workspace]
"#;

/// A package that has nothing to build but the check, set up as the manual says.
const LIBRARY_ONLY: &str = r#"
package = { name = "library", edition = "2024" }
lib.path = "lib.rs"
build-dependencies.context-check = { path = 'ROOT/context-check', default-features = false }
profile.dev.package.context-check.opt-level = 1
[workspace]
"#;

const MAIN: &str = r#"
pub struct Tenant(String);

#[context_runtime::with_context(check = runtime)]
fn table(name: &str, #[context] tenant: &Tenant) -> String { format!("{}.{name}", tenant.0) }

#[tokio::main]
async fn main() {
    let pool = sqlx::PgPool::connect_lazy("postgres://127.0.0.1/service").unwrap();
    let client = reqwest::Client::new();
    let app = axum::Router::new() ROUTERS
        .layer(context_tower::ContextLayer::new(|request| Tenant(request.uri.to_string())))
        .layer(context_tower::ContextLayer::request_id());
    axum::serve(tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), app).await.unwrap();
}
"#;

/// Two routes, with a repository behind a trait object.
const RESOURCE: &str = r#"
use std::sync::Arc;
use axum::{Json, Router, extract::{Path, State}, routing::get};

#[derive(serde::Deserialize, serde::Serialize, sqlx::FromRow)]
pub struct Row { id: i64, name: String }

#[async_trait::async_trait]
trait Repository: Send + Sync {
    async fn find(&self, id: i64) -> Row;
    async fn save(&self, row: Row);
}

struct Remote { pool: sqlx::PgPool, client: reqwest::Client }

#[async_trait::async_trait]
impl Repository for Remote {
    async fn find(&self, id: i64) -> Row {
        let query = format!("select id, name from {} where id = $1", crate::table("rows"));
        sqlx::query_as(&query).bind(id + EDIT).fetch_one(&self.pool).await.unwrap()
    }
    async fn save(&self, row: Row) {
        let url = format!("http://127.0.0.1/{}", crate::table(&row.name));
        self.client.put(url).json(&row).send().await.unwrap();
    }
}

type Stored = State<Arc<dyn Repository>>;

async fn show(State(rows): Stored, Path(id): Path<i64>) -> Json<Row> { Json(rows.find(id).await) }
async fn store(State(rows): Stored, Json(row): Json<Row>) { rows.save(row).await }

pub fn router(pool: &sqlx::PgPool, client: &reqwest::Client) -> Router {
    let rows = Remote { pool: pool.clone(), client: client.clone() };
    Router::new().route("/{id}", get(show).put(store)).with_state(Arc::new(rows))
}
"#;

/// About 3,000 lines, once they are formatted.
const RESOURCES: usize = 50;
const EDITS: usize = 5;

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    /// User and system time, of every process.
    cpu_seconds: f64,
}

fn cost_of(command: &mut Command) -> Cost {
    for inherited in ["CARGO_INCREMENTAL", "CARGO_TARGET_DIR", "RUSTFLAGS"] {
        command.env_remove(inherited);
    }
    let start = Instant::now();
    let used = command.arg("--quiet").spawn().unwrap().wait4().unwrap();
    assert!(used.status.success(), "{command:?} failed");
    Cost {
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
    }
}

fn cargo(folder: &Path, arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).args(arguments);
    cargo
}

fn emptied(name: &str) -> PathBuf {
    let folder = scratch(name);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Prints the medians, of pairs that have what is measured and what it is compared with.
fn row(name: &str, pairs: &[[Cost; 2]]) {
    let cells = [|cost: Cost| cost.seconds, |cost: Cost| cost.cpu_seconds].map(|figure| {
        let over_pairs = |pick: fn(f64, f64) -> f64| {
            median(pairs.iter().map(|[ours, other]| pick(figure(*ours), figure(*other))).collect())
        };
        let (ours, other) = (over_pairs(|ours, _| ours), over_pairs(|_, other| other));
        format!("{ours:.1} ({other:.1}) | {:.2}", over_pairs(|ours, other| ours / other))
    });
    println!("| {name} | {} |", cells.join(" | "));
}

/// As `du` counts them, so a file with two links counts once.
fn megabytes(folder: &Path) -> String {
    let output = Command::new("du").arg("-sm").arg(folder).output().unwrap();
    String::from_utf8(output.stdout).unwrap().split_whitespace().next().unwrap().to_owned()
}

struct Service {
    folder: PathBuf,
    tool: PathBuf,
    edits: usize,
}

impl Service {
    fn new(tool: PathBuf) -> Self {
        let folder = emptied("service");
        fs::create_dir(folder.join("src")).unwrap();
        let manifest = MANIFEST.replace("ROOT", root().to_str().unwrap());
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        let (mut modules, mut routers) = (String::new(), String::new());
        for index in 0..RESOURCES {
            let path = folder.join(format!("src/resource{index}.rs"));
            fs::write(path, RESOURCE.replace("EDIT", "0")).unwrap();
            writeln!(modules, "mod resource{index};").unwrap();
            writeln!(routers, ".nest(\"/{index}\", resource{index}::router(&pool, &client))")
                .unwrap();
        }
        fs::write(folder.join("src/main.rs"), modules + &MAIN.replace("ROUTERS", &routers))
            .unwrap();
        cost_of(&mut cargo(&folder, &["fetch"]));
        Self { folder, tool, edits: 0 }
    }

    /// Changes the body of one function.
    fn edit(&mut self) -> &Self {
        self.edits += 1;
        let source = RESOURCE.replace("EDIT", &self.edits.to_string());
        fs::write(self.folder.join("src/resource0.rs"), source).unwrap();
        self
    }

    fn command(&self, arguments: &[&str]) -> Cost {
        cost_of(Command::new(&self.tool).current_dir(&self.folder).arg("context").args(arguments))
    }

    fn build(&self, switch: &str) -> Cost {
        cost_of(cargo(&self.folder, &["build"]).env("CONTEXT_CHECK", switch))
    }

    /// The command, `cargo check`, and `cargo build`. The first can't do less than the second.
    fn check_and_build(&self) -> [Cost; 3] {
        let mut types = cargo(&self.folder, &["check", "--target-dir=target/types"]);
        [
            self.command(&["check", "--bins", "--deny-undecided"]),
            cost_of(&mut types),
            self.build("off"),
        ]
    }
}

fn rows(when: &str, runs: &[[Cost; 3]]) {
    for (index, name) in ["The command", "`cargo check`"].into_iter().enumerate() {
        let pairs = Vec::from_iter(runs.iter().map(|run| [run[index], run[2]]));
        row(&format!("{name} {when} (`cargo build`)"), &pairs);
    }
}

/// Builds the command and the library from nothing, each as its users do. Returns the command.
fn install() -> PathBuf {
    let folder = emptied("installed");
    let mut install = cargo(root(), &["install", "--locked", "--path", "context-check", "--root"]);
    let command = cost_of(install.arg(&folder).arg("--target-dir").arg(folder.join("target")));
    let tool = folder.join("bin/cargo-context");

    let user = emptied("library");
    fs::write(user.join("Cargo.toml"), LIBRARY_ONLY.replace("ROOT", root().to_str().unwrap()))
        .unwrap();
    fs::write(user.join("build.rs"), "fn main() {}").unwrap();
    fs::write(user.join("lib.rs"), "").unwrap();
    cost_of(&mut cargo(&user, &["fetch"]));
    let library = cost_of(&mut cargo(&user, &["build"]));
    row("Building the library (installing the command)", &[[library, command]]);
    tool
}

pub fn report() {
    println!("| Case | Seconds | Ratio | CPU seconds | Ratio |\n|{}", "---|".repeat(5));
    let mut service = Service::new(install());
    rows("from nothing", &[service.check_and_build()]);
    let disk = megabytes(&service.folder.join("target/context"));
    let edits = Vec::from_iter((0..EDITS).map(|_| service.edit().check_and_build()));
    rows("after an edit", &edits);

    service.command(&["init"]);
    service.build("on");
    let edits = (0..EDITS).map(|_| ["on", "off"].map(|switch| service.edit().build(switch)));
    row("`cargo build` after an edit, with the check (without)", &Vec::from_iter(edits));
    println!("\nThe command keeps {disk} MB.");
}
