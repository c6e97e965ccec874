//! A user's entries that run work as a given tenant, each under every library's name.

/// Writes a module in which each name is an entry, both as a function and as a method of `Pool`.
macro_rules! entries {
    ($module:ident, [$($asyncness:tt)?] $work:ident: $bound:path, $body:expr) => {
        with_library_names!(entries! { $module, [$($asyncness)?], $work, $bound, $body, });
    };
    ($module:ident, $asyncness:tt, $work:ident, $bound:path, $body:expr, $($name:ident)*) => {
        pub mod $module {
            #[derive(Debug)]
            pub struct Pool;

            $(entry!($asyncness $name() $work: $bound, $body);)*

            impl Pool {
                $(entry!($asyncness $name(&self,) $work: $bound, $body);)*
            }
        }
    };
}

macro_rules! entry {
    ([$($asyncness:tt)?] $name:ident($($receiver:tt)*) $work:ident: $bound:path, $body:expr) => {
        #[context_runtime::entry_context(init: crate::Tenant = crate::Tenant(tenant))]
        pub $($asyncness)? fn $name($($receiver)* tenant: u32, $work: impl $bound + Send) {
            $body
        }
    };
}

entries!(inline_job_entries, [] work: FnOnce(), work());
entries!(threaded_job_entries, [] work: FnOnce(), std::thread::scope(|threads| threads.spawn(work).join().unwrap()));
entries!(task_entries, [async] work: Future<Output = ()>, work.await);
