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
            tokio::spawn(
                ::core::convert::identity(
                    match (load(2)) {
                        __task => task(&__task).bind(__task, identity),
                    },
                ),
            );
            thread::spawn(bind_job(move || send(text)));
            block!(
                let __offered = Offered::to_entry(); set
                .spawn(::core::convert::identity(spawned!(work, load(3), | mut __job | {
                let __capture_0 = JobCapture::now(); move || { let __restored =
                __capture_0.enter_inherited(); let __scope =
                pin!(PlainEntry::new(Inheriting)); __scope.open(); __job() } })))
            );
        }
    }
}
