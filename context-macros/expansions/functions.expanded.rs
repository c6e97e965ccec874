#[cfg(not(doc))]
fn leaf<__MissingContext>(key: u32) -> u32
where
    __MissingContext: Proofs + AddToTheTraitsContextList<Tenant>,
    (Tenant, ()): ListTheSameTypesAsTheTrait<__MissingContext>,
    Itself<Tenant>: InScope<<__MissingContext as Proofs>::First>,
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        let mut context_parameters = Parameter::on_stack();
        let tenant = context_parameters
            .required::<Tenant>(::core::concat!(::core::module_path!(), "::leaf"));
        {
            tenant.0 + key
        }
    }
}
#[cfg(not(doc))]
async fn checked_on_entry(Job { id, .. }: Job) -> u32
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Parameter::new();
            let _ = context_parameters
                .required::<
                    Tenant,
                >(::core::concat!(::core::module_path!(), "::checked_on_entry"));
        }
        {
            load(id).await
        }
    }
}
#[cfg(not(doc))]
fn plain_entry(id: u32) -> u32
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        let __scope = PlainEntry::open();
        {
            install::<Tenant>(IsGuessedType::<Tenant>::confirm(Tenant(id)), false);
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
    Entry::<
        _,
        true,
    >::new(async move {
        {
            if false {
                return unreachable::<u32>();
            }
            let id = id;
            let work = work;
            {
                install::<Tenant>(IsGuessedType::<Tenant>::confirm(Tenant(id)), true);
            }
            {
                install::<
                    Hook,
                >(IsGuessedType::<Hook>::confirm(Hook::new(|| leaf(1))), true);
            }
            isolate::<(Hook, (Tenant, ()))>();
            {
                work.await
            }
        }
    })
}
