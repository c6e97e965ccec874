#[cfg(not(doc))]
fn held(count: &mut u32, text: String)
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Held::new();
            let _ = context_parameters
                .required::<Tenant>(::core::concat!(::core::module_path!(), "::held"));
        }
        let __the_context = Capture::now();
        {
            register({
                let context_unless_marked_unbound_1 = Capture::now();
                move |key| {
                    {
                        let __restored = context_unless_marked_unbound_1.enter();
                        leaf(key)
                    }
                }
            });
            repeat(|| {
                {
                    let __restored = __the_context.enter();
                    *count += leaf(1);
                }
            });
            defer({
                let context_unless_marked_unbound_3 = Capture::now();
                || {
                    {
                        #[allow(unreachable_code)]
                        if false {
                            loop {}
                            consume(context_unless_marked_unbound_3);
                        }
                        let __restored = context_unless_marked_unbound_3.enter();
                        send(text)
                    }
                }
            });
        }
    }
}
#[cfg(not(doc))]
fn in_place(keys: &[u32]) -> u32
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Held::new();
            let _ = context_parameters
                .required::<
                    Tenant,
                >(::core::concat!(::core::module_path!(), "::in_place"));
        }
        {
            block!(
                let __chain_1 = Chain::unknown(); let context_unless_marked_unbound_1 =
                __chain_1.capture(); (match keys.iter() { __source => { __chain_1
                .runs(source(& __source).iterator()); __source } }).map(move | key | { ;
                { let __restored = context_unless_marked_unbound_1.enter(); leaf(* key) }
                }).sum()
            )
        }
    }
}
#[cfg(not(doc))]
fn copied()
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Held::new();
            let _ = context_parameters
                .required::<Tenant>(::core::concat!(::core::module_path!(), "::copied"));
        }
        {
            let work = |__capture_1: &Capture, key: u32| {
                {
                    let __restored = __capture_1.enter();
                    leaf(key)
                }
            };
            let __context_of_closure_1_0 = Separate::new(
                &work,
                Capture::now(),
                |mut __closure, __capture| move |__input_0: u32| __closure(
                    &__capture,
                    __input_0,
                ),
            );
            for key in 0..3 {
                block!(
                    let __offered = Offered::to_entry(); pool.spawn({ let
                    __context_of_closure_1_2 = Separate::clone(&
                    __context_of_closure_1_0); let context_unless_marked_unbound_2 =
                    JobCapture::now(); move | | { ; { let __restored =
                    context_unless_marked_unbound_2.enter_spawned(); let __scope =
                    pin!(PlainEntry::new(Inheriting)); __scope.open();
                    work(__context_of_closure_1_2.capture(), key) } } })
                );
            }
        }
    }
}
#[cfg(not(doc))]
fn asynchronous(jobs: Jobs, log: &Log)
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Held::new();
            let _ = context_parameters
                .required::<
                    Tenant,
                >(::core::concat!(::core::module_path!(), "::asynchronous"));
        }
        let __the_context = Capture::now();
        {
            jobs.for_each({
                let context_unless_marked_unbound_1 = Capture::now();
                move |__argument_0| {
                    {
                        Carried::under(
                            Capture::for_call(&context_unless_marked_unbound_1),
                            async move {
                                {
                                    let mut __argument_0 = __argument_0;
                                    let Job { id, .. } = __argument_0;
                                    load(id).await
                                }
                            },
                        )
                    }
                }
            });
            retry(async |__argument_0| {
                {
                    Carried::under(
                            Capture::for_call(&__the_context),
                            async {
                                {
                                    let attempt = identity(__argument_0);
                                    log.write(attempt).await
                                }
                            },
                        )
                        .await
                }
            });
        }
    }
}
