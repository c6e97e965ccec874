#[cfg(not(doc))]
fn opaque() -> impl Future<Output = u32>
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Held::new();
            let _ = context_parameters
                .required::<Tenant>(::core::concat!(::core::module_path!(), "::opaque"));
        }
        {
            block!(
                match (decode()) { __value => returned(& __value).carry(Keeping, __value)
                }
            )
        }
    }
}
#[cfg(not(doc))]
fn boxed() -> Reply
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        let __entry = pin!(PlainEntry::new(Inheriting));
        let __restored = __entry.enter();
        {
            install::<Tenant>(IsGuessedType::<Tenant>::confirm(Tenant(1)));
        }
        {
            expecting!(
                __expected, Box::pin(__expected.answer().carry(Returning::new:: <
                (Tenant, ()) > (Inheriting), decode()))
            )
        }
    }
}
#[cfg(not(doc))]
fn pointer() -> fn(&str) -> &str
where
    for<'__caller> Caller<'__caller>: Has<Tenant, Present>,
{
    {
        {
            let mut context_parameters = Held::new();
            let _ = context_parameters
                .required::<
                    Tenant,
                >(::core::concat!(::core::module_path!(), "::pointer"));
        }
        {
            {
                const POINTER: fn(&str) -> &str = |text| text.trim();
                POINTER
            }
        }
    }
}
