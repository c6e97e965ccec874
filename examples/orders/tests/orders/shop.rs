//! The service with a database of its own, and a card provider and an audit log that tests control.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use orders::{Error, audit, database, payments};
use sqlx::{AnyConnection, AnyPool, Connection, Executor};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{MutexGuard, Notify};

#[derive(Default)]
struct Outside {
    charged: Mutex<Vec<u32>>,
    hanging: Notify,
    /// Each charge that hangs holds a clone.
    waiting: Arc<()>,
    audited: tokio::sync::Mutex<Vec<String>>,
}

#[async_trait]
impl payments::Payments for Outside {
    async fn charge(&self, card: &str, cents: u32) -> orders::Result<()> {
        match card {
            "declined" => return Err(Error::Declined),
            "panics" => std::panic::resume_unwind(Box::new(())),
            "hangs" => {
                let _waiting = self.waiting.clone();
                self.hanging.notify_waiters();
                std::future::pending().await
            }
            _ => self.charged.lock().unwrap().push(cents),
        }
        Ok(())
    }
}

#[async_trait]
impl audit::Log for Outside {
    async fn write(&self, line: String) {
        self.audited.lock().await.push(line);
    }
}

pub struct Shop {
    address: SocketAddr,
    url: String,
    pool: AnyPool,
    outside: Arc<Outside>,
    _folder: TempDir,
}

/// An empty schema, whose connections go by its name.
async fn postgres_url(server: &str, test: &str) -> String {
    sqlx::any::install_default_drivers();
    let name = format!("orders_test_{test}");
    let reset = format!("DROP SCHEMA IF EXISTS {name} CASCADE; CREATE SCHEMA {name}");
    AnyConnection::connect(server).await.unwrap().execute(&*reset).await.unwrap();
    let separator = if server.contains('?') { '&' } else { '?' };
    format!("{server}{separator}options=-csearch_path%3D{name}&application_name={name}")
}

impl Shop {
    pub async fn open(test: &str) -> Self {
        Self::with_timeout(test, Duration::from_secs(120)).await
    }

    pub async fn with_timeout(test: &str, timeout: Duration) -> Self {
        let _folder = TempDir::new().unwrap();
        let url = match std::env::var("DATABASE_URL") {
            Ok(server) if server.starts_with("postgres") => postgres_url(&server, test).await,
            _ => database::sqlite_url(&_folder.path().join("orders.sqlite")),
        };
        let (pool, outside) = (database::open(&url).await.unwrap(), Arc::<Outside>::default());
        let audit = audit::Queue::start(outside.clone());
        let app = orders::app(pool.clone(), outside.clone(), audit, timeout);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { address, url, pool, outside, _folder }
    }

    /// Sends all but the last `withheld` bytes.
    async fn send(&self, method: &str, headers: &str, body: &str, withheld: usize) -> TcpStream {
        let mut connection = TcpStream::connect(self.address).await.unwrap();
        let request = format!(
            "{method} /orders HTTP/1.1\r\nhost: shop\r\nconnection: close\r\n{headers}\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        connection.write_all(&request.as_bytes()[..request.len() - withheld]).await.unwrap();
        connection
    }

    /// The item is the request's id too.
    pub async fn start_order(&self, user: &str, item: &str, card: &str) -> TcpStream {
        let headers = format!("x-token: {user}\r\nx-request-id: {item}");
        self.send("POST", &headers, &format!(r#"{{"item":"{item}","card":"{card}"}}"#), 0).await
    }

    /// Sends all of an order but the `}` that ends it.
    pub async fn start_upload(&self, item: &str) -> TcpStream {
        self.send("POST", "x-token: ada", &format!(r#"{{"item":"{item}","card":"good"}}"#), 1).await
    }

    /// The status, if there is an answer.
    pub async fn order(&self, user: &str, item: &str, card: &str) -> Option<u16> {
        status(self.start_order(user, item, card).await).await
    }

    /// Leaves once the order has been written, and before it is committed.
    pub async fn order_and_leave(&self, item: &str) {
        let hanging = self.outside.hanging.notified();
        let _connection = self.start_order("ada", item, "hangs").await;
        let waited = tokio::time::timeout(Duration::from_secs(60), hanging).await;
        waited.expect("the request should get a connection and reach the card provider");
    }

    pub async fn items(&self, user: &str) -> String {
        let reply = reply(self.send("GET", &format!("x-token: {user}"), "", 0).await).await;
        reply.split_once("\r\n\r\n").unwrap().1.into()
    }

    pub async fn coupons(&self) -> i64 {
        let query = sqlx::query_scalar("SELECT unused FROM coupons WHERE tenant = 'acme'");
        query.fetch_one(&self.pool).await.unwrap()
    }

    pub async fn stamps(&self) -> i64 {
        let query = sqlx::query_scalar("SELECT stamps FROM coupons WHERE tenant = 'acme'");
        query.fetch_one(&self.pool).await.unwrap()
    }

    pub async fn rows(&self) -> BTreeSet<String> {
        let query = sqlx::query_scalar("SELECT item FROM orders");
        query.fetch_all(&self.pool).await.unwrap().into_iter().collect()
    }

    /// The items whose after-commit step has run.
    pub async fn ordered(&self) -> BTreeSet<String> {
        let audited = self.outside.audited.lock().await;
        audited.iter().filter_map(|line| Some(line.split_once(" ordered in ")?.1.into())).collect()
    }

    /// Has PostgreSQL spend `seconds` on each commit, and then refuse an item named "refused".
    pub async fn slow_down_commits(&self, seconds: f64) {
        let sql = format!(
            "CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                 PERFORM pg_sleep({seconds});
                 IF NEW.item = 'refused' THEN RAISE 'refused'; END IF;
                 RETURN NULL;
             END $$;
             CREATE CONSTRAINT TRIGGER slowly AFTER INSERT ON orders
                 DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION slowly()"
        );
        self.pool.execute(&*sql).await.expect("this test needs PostgreSQL");
    }

    pub async fn wait_for_a_slow_commit(&self) {
        let sql = "SELECT count(*) FROM pg_stat_activity \
                   WHERE application_name = current_schema() AND wait_event = 'PgSleep'";
        let count = async || sqlx::query_scalar::<_, i64>(sql).fetch_one(&self.pool).await.unwrap();
        eventually("a commit is under way", async || count().await > 0).await;
    }

    pub fn charged(&self) -> Vec<u32> {
        self.outside.charged.lock().unwrap().clone()
    }

    pub fn waiting_charges(&self) -> usize {
        Arc::strong_count(&self.outside.waiting) - 1
    }

    pub async fn stall_the_worker(&self) -> MutexGuard<'_, Vec<String>> {
        self.outside.audited.lock().await
    }

    async fn audited_when(&self, is_done: impl Fn(&[String]) -> bool) -> Vec<String> {
        eventually("all is audited", async || is_done(&self.outside.audited.lock().await)).await;
        self.outside.audited.lock().await.clone()
    }

    pub async fn audited(&self, lines: usize) -> Vec<String> {
        self.audited_when(|audited| audited.len() >= lines).await
    }

    pub async fn audited_until(&self, last: &str) -> Vec<String> {
        self.audited_when(|audited| audited.iter().any(|line| line == last)).await
    }

    /// No connection is in use or in a transaction.
    pub async fn wait_until_idle(&self) {
        let is_idle = async || self.pool.num_idle() == self.pool.size() as usize;
        eventually("no connection is in use", is_idle).await;
        if self.url.starts_with("postgres") {
            let sql = "SELECT count(*) FROM pg_stat_activity \
                       WHERE application_name = current_schema() AND state LIKE 'idle in transaction%'";
            let count = async || {
                let mut observer = AnyConnection::connect(&self.url).await.unwrap();
                sqlx::query_scalar::<_, i64>(sql).fetch_one(&mut observer).await.unwrap()
            };
            eventually("no connection is in a transaction", async || count().await == 0).await;
        }
    }

    pub async fn assert_untouched(&self) {
        self.wait_until_idle().await;
        assert_eq!(self.items("ada").await, "[]");
        assert_eq!(self.coupons().await, 1);
    }
}

async fn reply(mut connection: TcpStream) -> String {
    let mut reply = String::new();
    let _reset_by_a_panic = connection.read_to_string(&mut reply).await;
    reply
}

pub async fn status(connection: TcpStream) -> Option<u16> {
    reply(connection).await.split(' ').nth(1)?.parse().ok()
}

/// The limit only turns a hang into a failure.
pub async fn eventually(what: &str, holds: impl AsyncFn() -> bool) {
    for _ in 0..2_000 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("gave up waiting until {what}");
}
