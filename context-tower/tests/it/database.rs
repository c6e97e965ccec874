//! A table in memory, with transactions.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::handler::Handler;
use axum::routing::get;
use context_runtime::{Gone, Owned, Ref, try_get};
use context_tower::Transactions;
use tokio::sync::Semaphore;

use crate::support::*;

pub struct Tx {
    pub rows: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Database(pub Arc<Tables>);

#[derive(Default)]
pub struct Tables {
    pub rows: Mutex<Vec<String>>,
    pub begun: AtomicUsize,
    pub committing: AtomicUsize,
    /// If there is one, each commit waits for a permit.
    pub gate: Option<Semaphore>,
}

impl Database {
    pub fn gated() -> Self {
        Self(Arc::new(Tables { gate: Some(Semaphore::new(0)), ..Tables::default() }))
    }

    /// A commit fails if it has a row named "refused".
    pub fn transactions(&self) -> Transactions<Tx> {
        let (for_begin, for_commit) = (self.clone(), self.clone());
        let begin = async move || {
            for_begin.0.begun.fetch_add(1, SeqCst);
            Ok::<_, Infallible>(Tx { rows: Vec::new() })
        };
        Transactions::new(begin, async move |tx: Tx| {
            for_commit.0.committing.fetch_add(1, SeqCst);
            if let Some(gate) = &for_commit.0.gate {
                gate.acquire().await.unwrap().forget();
            }
            if tx.rows.iter().any(|row| row == "refused") {
                return Err(std::io::Error::other("a row was refused"));
            }
            for_commit.0.rows.lock().unwrap().extend(tx.rows);
            Ok(())
        })
    }

    pub fn rows(&self) -> Vec<String> {
        self.0.rows.lock().unwrap().clone()
    }

    /// Serves one request over a socket, and returns its status.
    pub async fn status_of<T: 'static>(&self, handler: impl Handler<T, ()>) -> u16 {
        let app = Router::new().route("/", get(handler)).layer(self.transactions());
        let mut connection = Connection::http1(serve(app.layer(user_layer())).await).await;
        connection.send(get_as("ada", "/")).await.unwrap().status().as_u16()
    }

    /// Adds `row` to the table once the current transaction has been committed.
    pub fn note_after_commit(&self, row: &'static str) {
        let this = self.clone();
        let step = async move { this.0.rows.lock().unwrap().push(row.into()) };
        tx().after_commit(step).unwrap();
    }
}

pub fn tx() -> Ref<Owned<Tx>> {
    try_get().unwrap()
}

pub async fn insert(row: &str) -> Result<(), Gone> {
    tx().lock().await?.rows.push(row.into());
    Ok(())
}
