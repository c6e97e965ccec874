//! What `cargo context check` costs beside `cargo build`, on a generated axum service.

use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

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

/// Two routes, with a repository behind a trait object. It has 50 lines once it is formatted.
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

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

struct Service {
    folder: PathBuf,
    tool: PathBuf,
}

struct Cost {
    seconds: f64,
    megabytes: u64,
    messages: String,
}

impl Service {
    fn write(&self, resources: usize) {
        let (mut modules, mut routers) = (String::new(), String::new());
        for index in 0..resources {
            self.edit(index, 0);
            writeln!(modules, "mod resource{index};").unwrap();
            writeln!(routers, ".nest(\"/{index}\", resource{index}::router(&pool, &client))")
                .unwrap();
        }
        fs::write(self.folder.join("src/main.rs"), modules + &MAIN.replace("ROUTERS", &routers))
            .unwrap();
    }

    fn edit(&self, resource: usize, number: usize) {
        let path = self.folder.join(format!("src/resource{resource}.rs"));
        fs::write(path, RESOURCE.replace("EDIT", &number.to_string())).unwrap();
    }

    fn run(&self, program: &Path, arguments: &[&str]) -> Cost {
        let start = Instant::now();
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder).stderr(Stdio::piped());
        for inherited in ["CARGO_INCREMENTAL", "CARGO_TARGET_DIR", "RUSTFLAGS"] {
            command.env_remove(inherited);
        }
        let (mut child, mut messages) = (command.spawn().unwrap(), String::new());
        child.stderr.take().unwrap().read_to_string(&mut messages).unwrap();
        let used = child.wait4().unwrap();
        assert!(used.status.success(), "{messages}");
        Cost {
            seconds: start.elapsed().as_secs_f64(),
            megabytes: used.rusage.maxrss >> 20,
            messages,
        }
    }

    fn check(&self) -> Cost {
        self.run(&self.tool, &["context", "check", "--bins", "--deny-undecided"])
    }

    /// The seconds of the build and of the check.
    fn both(&self) -> [f64; 2] {
        [self.run(env!("CARGO").as_ref(), &["build"]).seconds, self.check().seconds]
    }
}

fn install() -> PathBuf {
    let folder = scratch("installed");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["install", "--quiet", "--locked", "--path", "context-check", "--root"])
        .arg(&folder);
    assert!(cargo.current_dir(root()).status().unwrap().success());
    folder.join("bin/cargo-context")
}

pub fn report() {
    let service = Service { folder: scratch("service"), tool: install() };
    fs::create_dir_all(service.folder.join("src")).unwrap();
    fs::write(
        service.folder.join("Cargo.toml"),
        MANIFEST.replace("ROOT", root().to_str().unwrap()),
    )
    .unwrap();
    service.write(1);
    service.run(env!("CARGO").as_ref(), &["fetch"]);

    println!(
        "| Routes | Functions | From nothing | Ratio | After an edit | Ratio | Search | Megabytes |\n|{}",
        "---|".repeat(8)
    );
    for resources in [10, 100, 400] {
        fs::remove_dir_all(service.folder.join("target")).ok();
        service.write(resources);
        let [first_build, first_check] = service.both();
        let edits = (1..=5).map(|number| {
            service.edit(0, number);
            service.both()
        });
        let edits: Vec<[f64; 2]> = edits.collect();
        let over_edits = |figure: fn(&[f64; 2]) -> f64| median(edits.iter().map(figure).collect());

        // The summary reads "Searched 1 program of 9 functions in 0.01s".
        let unchanged = service.check();
        let words: Vec<&str> =
            unchanged.messages.rsplit("Searched").next().unwrap().split([' ', ':']).collect();
        println!(
            "| {} | {} | {first_check:.0} ({first_build:.0}) | {:.2} | {:.1} ({:.1}) | {:.2} | {} | {} |",
            resources * 2,
            words[4],
            first_check / first_build,
            over_edits(|[_, check]| *check),
            over_edits(|[build, _]| *build),
            over_edits(|[build, check]| check / build),
            words[7].trim_end_matches('s'),
            unchanged.megabytes,
        );
    }
}
