//! The service over real sockets: on SQLite, or on the PostgreSQL server that `DATABASE_URL` names.

mod shop;

use shop::{Shop, eventually};

#[tokio::test(flavor = "multi_thread")]
async fn an_order_is_committed_for_its_own_tenant_and_then_audited() {
    let shop = Shop::open("commits").await;
    assert_eq!(shop.order("ada", "anvil", "good").await, Some(201));
    assert_eq!(shop.order("bo", "bolt", "good").await, Some(201));
    assert_eq!(shop.order("nobody", "nail", "good").await, Some(401));
    assert_eq!(shop.items("ada").await, r#"["anvil"]"#);
    assert_eq!(shop.items("bo").await, r#"["bolt"]"#);

    let events = ["asked", "used a coupon", "ordered"];
    let of = |user: &str, id: &str| events.map(|event| format!("{user} {event} in {id}"));
    assert_eq!(shop.audited(6).await, [of("Ada", "anvil"), of("Bo", "bolt")].concat());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_savepoint_undoes_only_its_own_writes_and_callbacks() {
    let shop = Shop::open("savepoint").await;
    assert_eq!(shop.order("ada", "first", "good").await, Some(201));
    assert_eq!(shop.order("ada", "second", "good").await, Some(201));
    assert_eq!(shop.items("ada").await, r#"["first","second"]"#);
    assert_eq!(shop.coupons().await, 0);
    assert_eq!(shop.charged(), [80, 100]);
    assert_eq!(shop.audited(5).await[3..], ["Ada asked in second", "Ada ordered in second"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_error_a_panic_a_deadline_and_a_disconnect_each_roll_back() {
    let shop = Shop::open("rolls_back").await;
    assert_eq!(shop.order("ada", "error", "declined").await, Some(402));
    assert_eq!(shop.order("ada", "panic", "panics").await, None);
    shop.order_and_leave("disconnect").await;
    assert_eq!(shop.order_within("100m", "deadline").await, Some(504));

    shop.assert_untouched().await;
    assert_eq!(shop.order("bo", "last", "good").await, Some(201));
    let audited = shop.audited_until("Bo ordered in last").await;
    let of_ada = Vec::from_iter(audited.iter().filter(|line| line.starts_with("Ada")));
    assert!(of_ada.len() >= 3 && of_ada.iter().all(|line| line.contains("asked")), "{of_ada:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_disconnects_with_a_stalled_worker_leave_no_connection_in_use() {
    let shop = Shop::open("disconnects").await;
    let stall = shop.stall_the_worker().await;
    for number in 0..1_000 {
        shop.order_and_leave(&format!("item-{number}")).await;
    }
    shop.assert_untouched().await;
    assert_eq!(shop.order("ada", "anvil", "good").await, Some(201));

    // Every one of those requests' contexts was still in the queue.
    drop(stall);
    assert_eq!(shop.audited(1_003).await[999], "Ada asked in item-999");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_may_leave_at_any_moment() {
    let shop = Shop::open("any_moment").await;
    for microseconds in (0..3_000).step_by(10) {
        let connection = shop.start_order("ada", "early", "hangs", "30S").await;
        std::thread::sleep(std::time::Duration::from_micros(microseconds));
        drop(connection);
    }
    eventually("no charge is waiting", async || shop.waiting_charges() == 0).await;
    shop.assert_untouched().await;
}
