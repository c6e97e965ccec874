#[cfg(not(doc))]
fn leaf<__MissingContext>(key: u32) -> u32
where
    __MissingContext: Proofs + AddToTheTraitsContextList<Tenant>,
    (Tenant, ()): ListTheSameTypesAsTheTrait<__MissingContext>,
    Itself<Tenant>: InScope<<__MissingContext as Proofs>::First>,
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        let mut context_parameters = Held::on_stack();
        let tenant = context_parameters
            .required::<Tenant>(::core::concat!(::core::module_path!(), "::leaf"));
        {
            tenant.0 + key
        }
    }
}
#[cfg(not(doc))]
fn checked_on_entry(__argument0: Job) -> impl Future<Output = u32>
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    Carried::new(async move {
        {
            if false {
                return unreachable::<u32>();
            }
            let mut __argument0 = __argument0;
            let Job { id, .. } = __argument0;
            {
                let mut context_parameters = Held::new();
                let _ = context_parameters
                    .required::<
                        Tenant,
                    >(::core::concat!(::core::module_path!(), "::checked_on_entry"));
            }
            {
                load(id).await
            }
        }
    })
}
#[cfg(not(doc))]
fn plain_entry(id: u32) -> u32
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        let __entry = pin!(PlainEntry::new(Inheriting));
        let __restored = __entry.enter();
        {
            install::<Tenant>(IsGuessedType::<Tenant>::confirm(Tenant(id)));
        }
        {
            leaf(1)
        }
    }
}
#[cfg(not(doc))]
fn async_entry(id: u32, work: impl Future<Output = u32>) -> impl Future<Output = u32>
where
    for<'__caller> Caller<'__caller>: Has<Hook, Present> + Has<Tenant, Present>,
{
    let work = receive(&work).future(work);
    Entry::new(
        Isolated,
        async move {
            {
                if false {
                    return unreachable::<u32>();
                }
                let id = id;
                let __given1 = work;
                let work;
                {
                    install::<Tenant>(IsGuessedType::<Tenant>::confirm(Tenant(id)));
                }
                {
                    let __init_0 = InitCapture::now(false);
                    install::<
                        Hook,
                    >(
                        IsGuessedType::<
                            Hook,
                        >::confirm(
                            Hook::new(
                                ::core::convert::identity(
                                    spawned!(
                                        job, | | leaf(1), | mut __job | { let __capture_0 =
                                        ::core::clone::Clone::clone(& __init_0); move || { let
                                        __restored = __capture_0.enter(); __job() } }
                                    ),
                                ),
                            ),
                        ),
                    );
                    end_init::<(Tenant, ())>(__init_0);
                }
                isolate::<(Hook, (Tenant, ()))>();
                work = __given1.hand_over(Isolated);
                {
                    work.await
                }
            }
        },
    )
}
