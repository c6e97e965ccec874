//! `GET /user`: a handler, a service and a repository, none of which passes the user along.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use context_runtime::{context, entry_context, with_context};
use context_tower::{Ctx, RequestId};
use serde_json::{Value, json};

use super::User;

/// Stands for a slow write to an audit store.
const AUDIT_DELAY: Duration = Duration::from_millis(50);

#[entry_context(init = id, init = user)]
pub async fn show(
    id: Ctx<RequestId>,
    user: Ctx<User>,
    State(profiles): State<Profiles>,
) -> Result<Json<Value>, StatusCode> {
    tracing::info!("profile requested");
    let profile = profiles.build().await.ok_or(StatusCode::NOT_FOUND)?;
    tokio::spawn(audit("read the profile"));
    Ok(Json(profile))
}

#[derive(Clone)]
pub struct Profiles {
    repo: Arc<dyn Repo>,
}

impl Profiles {
    pub fn new(repo: Arc<dyn Repo>) -> Self {
        Self { repo }
    }

    #[with_context(RequestId)]
    async fn build(&self, #[context] user: &User) -> Option<Value> {
        tracing::info!("building the profile");
        let email = self.repo.email().await?;
        tracing::info!("profile built");
        let id = context!(RequestId);
        Some(json!({ "id": user.id, "name": user.name, "email": email, "request_id": id.as_str() }))
    }
}

#[with_context(User)]
#[async_trait]
pub trait Repo: Send + Sync {
    /// The signed-in user's address.
    async fn email(&self) -> Option<String>;
}

pub struct MemoryRepo {
    emails: HashMap<u64, String>,
}

impl MemoryRepo {
    pub fn with_demo_data() -> Self {
        Self { emails: HashMap::from([(1, "demo@example.com".into())]) }
    }
}

#[with_context(User)]
#[async_trait]
impl Repo for MemoryRepo {
    async fn email(&self) -> Option<String> {
        tracing::info!("querying the repository");
        self.emails.get(&context!(User).id).cloned()
    }
}

#[with_context]
async fn audit(action: &'static str, #[context] user: &User) {
    tokio::time::sleep(AUDIT_DELAY).await;
    tracing::info!(action, user_id = user.id, "audit recorded");
}
