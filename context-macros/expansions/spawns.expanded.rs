#[cfg(not(doc))]
fn spawns(text: String)
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Parameter::new();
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
            thread::spawn({
                let (context_unless_marked_unbound, __leave) = (
                    EnterOnDrop(Inheritance::now()),
                    LeaveOnDrop,
                );
                move || {
                    {
                        #[allow(unreachable_code)]
                        if false {
                            loop {}
                            consume(context_unless_marked_unbound);
                        }
                        let __entered = context_unless_marked_unbound.enter();
                        if true {
                            send(text)
                        } else {
                            loop {}
                            #[allow(unreachable_code)] consume(__leave);
                        }
                    }
                }
            });
            set.spawn(
                ::core::convert::identity(
                    spawned!(
                        work, load(3), | __job | { let mut __job =
                        Job::new(Inheritance::now(), __job); move | | { let __entered =
                        __job.enter(); (__job.call) () } }
                    ),
                ),
            );
        }
    }
}
