//! Writes a request that gives nested work to spawners, pools, adapters and wrappers.
//!
//! Each read has a number, and runs once. `own(..)` is a read by annotated code, and `stray(..)`
//! one by work that has no attribute. Work that would not inherit is bound, as the manual says.

mod entries;
mod runners;
mod work;

use fastrand::Rng;

use crate::text::keyword;

const DEEPEST: usize = 4;

struct Writer {
    rng: Rng,
    annotate: bool,
    /// The functions that the body names.
    items: String,
    /// Whose tenant each read must see, by the read's number.
    promises: Vec<String>,
    /// The tenant of the innermost scope around this code, unless that is the request itself.
    scope: Option<u32>,
    last_tenant: u32,
    depth: usize,
}

impl Writer {
    fn read(&mut self) -> usize {
        let owner = self.scope.map_or_else(|| "Request".to_owned(), |it| format!("Scope({it})"));
        self.promises.push(owner);
        self.promises.len() - 1
    }

    /// Each scope has its own, so that a wrong read says where it came from.
    fn new_tenant(&mut self) -> u32 {
        self.last_tenant += 1;
        self.last_tenant
    }

    /// Writes code that runs as this tenant, or with `None` as the code around it does.
    fn within<T>(&mut self, tenant: Option<u32>, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope;
        self.scope = tenant.or(outer);
        let written = inside(self);
        self.scope = outer;
        written
    }

    fn demand(&self) -> &'static str {
        keyword(self.annotate, "#[with_context(Tenant)]")
    }

    fn entry(&self, arguments: &str) -> String {
        if self.annotate { format!("#[entry_context({arguments})]") } else { String::new() }
    }

    fn statements(&mut self, can_await: bool) -> String {
        self.depth += 1;
        let count = match self.depth {
            1 => self.rng.usize(2..4),
            DEEPEST => 0,
            _ => self.rng.usize(..2),
        };
        let mut source: String = (0..count)
            .map(|_| match self.rng.u32(..12) {
                0 => self.entry_with_init(can_await),
                1 => self.entry_returning_future(can_await),
                2..8 => self.job(can_await),
                _ => self.task(can_await),
            })
            .collect();
        self.depth -= 1;
        if can_await && self.rng.bool() {
            source += "yield_now().await;\n";
        }
        source + &format!("own({});\n", self.read())
    }
}

pub fn program(seed: u64, annotate: bool) -> String {
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        annotate,
        items: String::new(),
        promises: Vec::new(),
        scope: None,
        // Above those of the requests.
        last_tenant: 10,
        depth: 0,
    };
    let (demand, entry) = (writer.demand(), writer.entry("init = Tenant(tenant)"));
    let (is_async, is_entry) = (writer.rng.u32(..4) > 0, writer.rng.bool());
    let body = writer.statements(is_async);
    let (asyncness, wait) = (keyword(is_async, "async "), keyword(is_async, ".await"));
    let request = if is_entry {
        format!("{entry}\n{asyncness}fn request(tenant: u32) {{\n{body}}}")
    } else {
        format!(
            "{demand}\n{asyncness}fn body() {{\n{body}}}\n\
             {entry}\n{asyncness}fn request(tenant: u32) {{ body(){wait} }}"
        )
    };
    let (items, promises) = (writer.items, writer.promises.join(", "));
    format!(
        "{request}\n{items}{demand}\nfn own(read: usize) {{ record(read) }}\n\
         pub const PROGRAM: Program = Program {{\npromises: &[{promises}],\n\
         request: |tenant| Box::pin(async move {{ request(tenant){wait} }}),\n}};"
    )
}
