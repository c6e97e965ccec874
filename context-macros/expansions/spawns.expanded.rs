#[cfg(not(doc))]
fn spawns(text: String)
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Held::new();
            let _ = context_parameters
                .required::<Tenant>(::core::concat!(::core::module_path!(), "::spawns"));
        }
        {
            tokio::spawn(bind_task(async { load(1).await }));
            tokio::spawn(spawned!(task, load(2), identity));
            thread::spawn(bind_job(move || send(text)));
            block!(
                let __offered = Offered::to_entry(); set.spawn(spawned!(work, load(3), |
                mut __job | { let __capture_0 = Capture::now(); move || { let __restored
                = __capture_0.enter_spawned(); let __scope =
                pin!(PlainEntry::new(Inheriting)); __scope.open(); __job() } }))
            );
        }
    }
}
