//! Entries inside the request, with work in the places that are not a function's body.

use super::Writer;
use crate::text::{keyword, pick};

impl Writer {
    /// An `init` sees the ones before it, and so must the work that it starts.
    pub(super) fn entry_with_init(&mut self, is_async: bool) -> String {
        let tenant = self.new_tenant();
        let statements = self.within(Some(tenant), |writer| writer.statements(is_async));
        let entry = self.entry(&format!("init = Tenant({tenant}), init: () = {{\n{statements}}}"));
        let body = if self.annotate { "" } else { &statements };
        let (asyncness, wait) = (keyword(is_async, "async "), keyword(is_async, ".await"));
        self.items += &format!("{entry}\n{asyncness}fn enter{tenant}() {{{body}}}\n");
        format!("enter{tenant}(){wait};\n")
    }

    /// A returned future keeps the entry's tenant however its type is spelled.
    pub(super) fn entry_returning_future(&mut self, can_await: bool) -> String {
        let tenant = self.new_tenant();
        let read = self.within(Some(tenant), Writer::read);
        let (output, body) = pick(
            &mut self.rng,
            &[
                ("impl Future<Output = ()> + Send", "plain::decode(READ)"),
                ("BoxFuture<'static, ()>", "plain::decode(READ).boxed()"),
                ("Reply", "Box::pin(plain::decode(READ))"),
                ("Reply", "Box::pin(async { own(READ) })"),
                // No wrapper has this type, so the future must be left as it is.
                ("Pin<Box<Ready<()>>>", "Box::pin(ready(own(READ)))"),
            ],
        );
        let body = body.replace("READ", &read.to_string());
        let entry = self.entry(&format!("init = Tenant({tenant})"));
        let call = if output.starts_with("impl") || self.rng.bool() {
            self.items += &format!("{entry}\nfn reply{tenant}() -> {output} {{ {body} }}\n");
            format!("reply{tenant}()")
        } else {
            self.items += &format!(
                "struct Service{tenant};\nimpl Service for Service{tenant} {{\n\
                 type Future = {output};\n{entry}\nfn call() -> Self::Future {{ {body} }}\n}}\n"
            );
            format!("Service{tenant}::call()")
        };
        if can_await {
            format!("{call}.await;\n")
        } else {
            format!("foreign_tasks::run({call});\n")
        }
    }
}
