//! How well values are told apart, on their way from where they are made to where they are used.

use std::cell::RefCell;
use std::error::Error;
use std::rc::Rc;
use std::sync::Arc;

use context_check_programs::{Tenant, tenant};
use context_runtime::{entry_context, sync_scope};

trait Store: Send + Sync {
    fn get(&self) -> u8;
}

struct PerTenant;
struct Shared;

impl Store for PerTenant {
    fn get(&self) -> u8 {
        tenant()
    }
}

impl Store for Shared {
    fn get(&self) -> u8 {
        0
    }
}

#[test]
fn a_factory_returns_one_of_two() {
    fn shared() -> Box<dyn Store> {
        Box::new(Shared)
    }
    fn own() -> Result<Box<dyn Store>, Box<dyn Error>> {
        Ok(Box::new(PerTenant))
    }
    let own = own().unwrap();
    assert_eq!(shared().get() + sync_scope(Tenant, || own.get()), 1);
}

#[test]
#[should_panic = "missing context"]
fn a_variable_is_replaced_through_a_reference() {
    fn upgrade(store: &mut Box<dyn Store>) {
        *store = Box::new(PerTenant);
    }
    let mut store: Box<dyn Store> = Box::new(Shared);
    upgrade(&mut store);
    store.get(); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn a_listener_is_added_through_a_clone() {
    #[derive(Clone, Default)]
    struct Bus(Rc<RefCell<Vec<Box<dyn Store>>>>);
    impl Bus {
        fn listen(&self, listener: impl Store + 'static) {
            self.0.borrow_mut().push(Box::new(listener));
        }
        fn emit(&self) -> u8 {
            self.0.borrow().iter().map(|listener| listener.get()).sum()
        }
    }
    let bus = Bus::default();
    bus.listen(Shared);
    let other = bus.clone();
    sync_scope(Tenant, || other.listen(PerTenant));
    bus.emit(); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn a_boxed_iterator_is_used_up_outside() {
    fn rows() -> Box<dyn Iterator<Item = u8>> {
        Box::new((0..2).map(|_| tenant()))
    }
    let rows = sync_scope(Tenant, rows);
    assert_eq!(rows.max(), Some(1)); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn a_trait_object_is_cast_to_its_supertrait() {
    trait Cache: Store {}
    impl Cache for PerTenant {}
    let cache: Box<dyn Cache> = Box::new(PerTenant);
    let store: Box<dyn Store> = cache;
    store.get(); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn a_store_is_found_by_its_type() {
    let found: Box<dyn std::any::Any> = Box::new(Arc::new(PerTenant) as Arc<dyn Store>);
    found.downcast_ref::<Arc<dyn Store>>().unwrap().get(); // error: Tenant
}

#[test]
fn a_store_is_itself_a_context_value() {
    #[entry_context(init: Arc<dyn Store> = Arc::new(PerTenant), init = Tenant)]
    fn handle() -> u8 {
        context_runtime::context!(Arc<dyn Store>).get()
    }
    assert_eq!(handle(), 1);
}

#[test]
fn a_branch_that_the_build_rules_out() {
    const IS_AUDITED: bool = false;
    let audited = if IS_AUDITED { tenant() } else { 0 };
    assert_eq!(audited + if cfg!(windows) && cfg!(unix) { tenant() } else { 0 }, 0);
}
