::core::compile_error! {
    "`init` needs a value: write `init = VALUE`"
}
::core::compile_error! {
    "unknown option `unknown`: write `init = VALUE`, `init: Type = VALUE`, `own = VALUE`, `isolate`, `global` or `crate = path`"
}
fn two_mistakes() -> u32 {
    #[allow(unused)]
    let tenant: &Tenant = unreachable();
    tenant.0
}
