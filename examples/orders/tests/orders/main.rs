//! The service over real sockets: on SQLite, or on the PostgreSQL server that `DATABASE_URL` names.

mod shop;

use std::collections::BTreeSet;
use std::time::Duration;

use shop::{Shop, eventually, status};
use tokio::io::AsyncWriteExt;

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
async fn an_error_a_panic_and_a_disconnect_each_roll_back() {
    let shop = Shop::open("rolls_back").await;
    assert_eq!(shop.order("ada", "error", "declined").await, Some(402));
    assert_eq!(shop.order("ada", "panic", "panics").await, None);
    shop.order_and_leave("disconnect").await;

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
        let connection = shop.start_order("ada", "early", "hangs").await;
        std::thread::sleep(Duration::from_micros(microseconds));
        drop(connection);
    }
    eventually("no charge is waiting", async || shop.waiting_charges() == 0).await;
    shop.assert_untouched().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deadline_rolls_back() {
    let shop = Shop::with_timeout("deadline", Duration::from_millis(500)).await;
    assert_eq!(shop.order("ada", "late", "hangs").await, Some(504));
    shop.wait_until_idle().await;
    assert_eq!((shop.rows().await.len(), shop.coupons().await), (0, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_commits_its_own_transaction_for_each_order_that_was_committed() {
    let shop = Shop::open("job").await;
    assert_eq!(shop.order("ada", "unpaid", "declined").await, Some(402));
    for item in ["anvil", "bolt", "chain"] {
        assert_eq!(shop.order("ada", item, "good").await, Some(201));
    }
    eventually("the third order earns a coupon", async || shop.coupons().await == 1).await;
    assert_eq!(shop.stamps().await, 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn unfinished_uploads_hold_no_connection() {
    let shop = Shop::open("uploads").await;
    let mut uploads = Vec::new();
    for number in 0..50 {
        uploads.push(shop.start_upload(&format!("upload-{number}")).await);
    }
    assert_eq!(shop.order("ada", "anvil", "good").await, Some(201));
    shop.wait_until_idle().await;

    let mut last = uploads.pop().unwrap();
    drop(uploads);
    last.write_all(b"}").await.unwrap();
    assert_eq!(status(last).await, Some(201));
    assert_eq!(shop.items("ada").await, r#"["anvil","upload-49"]"#);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_commit_that_outlasts_the_deadline_or_the_client_ends_and_is_reported_as_it_ended() {
    let shop = Shop::with_timeout("slow_commit", Duration::from_secs(2)).await;
    shop.slow_down_commits(2.5).await;
    assert_eq!(shop.order("ada", "slow", "good").await, Some(201));
    assert_eq!(shop.order("ada", "refused", "good").await, Some(500));

    let impatient = shop.start_order("ada", "left", "good").await;
    shop.wait_for_a_slow_commit().await;
    drop(impatient);
    shop.audited_until("Ada ordered in left").await;
    let expected = BTreeSet::from(["left", "slow"].map(String::from));
    assert_eq!((shop.rows().await, shop.ordered().await), (expected.clone(), expected));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn among_a_thousand_disconnects_answers_and_after_commit_steps_agree_with_the_table() {
    let shop = Shop::open("agrees").await;
    shop.slow_down_commits(0.004).await;
    let mut answers = Vec::new();
    for number in 0..1_000 {
        let leaving = shop.start_order("ada", &format!("left-{number}"), "good").await;
        match number % 50 {
            // These two leave at a known moment, however busy the machine is.
            0 => {}
            1 => _ = shop.audited_until(&format!("Ada ordered in left-{number}")).await,
            step => tokio::time::sleep(Duration::from_micros(step * 300)).await,
        }
        drop(leaving);
        if number % 20 == 0 {
            let (item, card) =
                (format!("stayed-{number}"), ["good", "declined"][answers.len() % 2]);
            answers.push((shop.order("ada", &item, card).await, item));
        }
    }
    shop.wait_until_idle().await;
    eventually("each row's step has run", async || shop.rows().await == shop.ordered().await).await;

    let rows = shop.rows().await;
    for (status, item) in &answers {
        assert_eq!(*status, Some(if rows.contains(item) { 201 } else { 402 }), "{item}");
    }
    let of_leavers = rows.iter().filter(|item| item.starts_with("left")).count();
    assert!((1..1_000).contains(&of_leavers), "{of_leavers} of those that left were committed");
}
