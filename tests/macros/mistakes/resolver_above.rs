// error: another macro took this `#[context]` parameter for an argument
use context_runtime::with_context;

struct Tenant(u8);

struct Query;

#[async_graphql::Object]
#[with_context(Tenant, check = runtime)]
impl Query {
    async fn id(&self, #[context] tenant: &Tenant) -> u8 {
        tenant.0
    }
}
