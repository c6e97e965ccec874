#[with_context(Tenant, check = runtime)]
fn held(count: &mut u32, text: String) {
    register(|key| leaf(key));
    repeat(|| *count += leaf(1));
    defer(|| send(text));
}

#[with_context(Tenant, check = runtime)]
fn in_place(keys: &[u32]) -> u32 {
    keys.iter().map(|key| leaf(*key)).sum()
}

#[with_context(Tenant, check = runtime)]
fn copied() {
    let work = |key: u32| leaf(key);
    for key in 0..3 {
        pool.spawn(move || work(key));
    }
}

#[with_context(Tenant, check = runtime)]
fn asynchronous(jobs: Jobs, log: &Log) {
    jobs.for_each(async |Job { id, .. }| load(id).await);
    retry(async |attempt| log.write(attempt).await);
}
