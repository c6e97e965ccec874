//! Context as text, for queues and tables.

use context_runtime::{Snapshot, sync_scope};
use context_tower::BaggageCodec;

struct Tenant(String);

fn codec() -> BaggageCodec {
    BaggageCodec::new()
        .value("tenant", |tenant: &Tenant| tenant.0.clone(), |name| Some(Tenant(name.into())))
        .optional("user", u64::to_string, |id| id.parse().ok())
}

fn decoded(text: &str) -> Result<(String, Option<u64>), String> {
    let context = codec().decode(text).map_err(|error| error.to_string())?;
    Ok((context.get::<Tenant>().unwrap().0.clone(), context.get::<u64>().map(|id| *id)))
}

/// Users keep these in their tables, so every release must read them.
#[test]
fn stored_text_stays_readable() {
    for (stored, tenant, user) in [
        ("tenant=acme,user=7", "acme", Some(7)),
        ("tenant=", "", None),
        ("tenant=%20a%2Cb%3Bc%3Dd%2Be%25f%22g%5Ch%0D%0A", " a,b;c=d+e%f\"g\\h\r\n", None),
        ("tenant=%E0%A4%B9%F0%9F%A6%80&'/", "ह🦀&'/", None),
    ] {
        assert_eq!(decoded(stored), Ok((tenant.into(), user)));
        let context = Snapshot::empty().with(Tenant(tenant.into())).with("not opted in");
        let context = user.map_or(context.clone(), |id| context.with(id));
        assert_eq!(context.run(|| codec().encode()).unwrap(), stored);
    }
}

#[test]
fn a_decoded_context_has_nothing_of_the_workers() {
    let job = sync_scope(7_u64, || codec().decode(" other=1 , tenant = acme ;p=1\n")).unwrap();
    assert_eq!(job.get::<Tenant>().unwrap().0, "acme");
    assert!(job.get::<u64>().is_none());
}

#[test]
fn each_failure_names_its_cause() {
    for (text, cause) in [
        ("user=7", "the baggage has no `tenant`"),
        ("tenant=a,tenant=b", "two different values for `tenant`"),
        ("tenant=a,user=seven", "`user` is not a valid `u64`"),
        ("Tenant=a", "`tenant` is in another letter case"),
        (
            "tenant=a,user=1 2",
            "`user` is in another letter case, or its value is not percent-encoded",
        ),
        (&format!("tenant={}", "a".repeat(8_186)), "over 8192 bytes"),
        (&format!("tenant=a{}", ",b=c".repeat(180)), "180 members"),
    ] {
        assert!(decoded(text).unwrap_err().contains(cause), "{:?}", decoded(text));
    }
    assert!(codec().encode().unwrap_err().to_string().ends_with("Tenant`"));
    let of_size = |bytes| sync_scope(Tenant("a".repeat(bytes)), || codec().encode());
    assert!(decoded(&of_size(8_185).unwrap()).is_ok() && of_size(8_186).is_err());
}
