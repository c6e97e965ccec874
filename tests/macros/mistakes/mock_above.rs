// error: another macro copied this attribute to a struct of its own
use context_runtime::with_context;

struct Tenant(u8);

#[mockall::automock]
#[with_context(Tenant)]
trait Repo {
    fn load(&self);
}
