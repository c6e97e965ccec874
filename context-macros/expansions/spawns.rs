#[with_context(Tenant, check = runtime)]
fn spawns(text: String) {
    tokio::spawn(async { load(1).await });
    tokio::spawn(load(2));
    thread::spawn(move || send(text));
    set.spawn(load(3));
}
