#[cfg(not(doc))]
fn opaque() -> impl Future<Output = u32>
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Parameter::new();
            let _ = context_parameters
                .required::<Tenant>(::core::concat!(::core::module_path!(), "::opaque"));
        }
        {
            decode()
        }
    }
}
#[cfg(not(doc))]
fn boxed() -> Reply
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    Returns::<Reply>::THIS
        .call(
            PhantomData::<(Tenant, ())>,
            move |__values| -> Reply {
                {
                    let __scope = PlainEntry::open();
                    {
                        install::<
                            Tenant,
                        >(IsGuessedType::<Tenant>::confirm(Tenant(1)), false);
                    }
                    __values.keep(::core::option::Option::None);
                    {
                        Box::pin(decode())
                    }
                }
            },
        )
}
#[cfg(not(doc))]
fn pointer() -> fn(&str) -> &str
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Parameter::new();
            let _ = context_parameters
                .required::<
                    Tenant,
                >(::core::concat!(::core::module_path!(), "::pointer"));
        }
        {
            |text| text.trim()
        }
    }
}
