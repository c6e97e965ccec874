#[path = "../../suite/twins.rs"]
mod twins;

#[test]
#[deny(rust_2021_incompatible_closure_captures)]
fn a_method_that_uses_one_field_gets_no_migration_warning() {
    struct Pair(String, Vec<u8>);
    impl Pair {
        #[context_runtime::entry_context(init = Marker)]
        async fn first(self) -> String {
            self.0
        }
    }
    struct Marker;

    let pair = Pair("a".into(), Vec::new());
    assert!(pair.1.is_empty());
    assert_eq!(futures::executor::block_on(pair.first()), "a");
}
