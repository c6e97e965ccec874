//! `Transactions`, on a table in memory.

use std::convert::Infallible;
use std::error::Error;
use std::future::pending;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::Path;
use axum::middleware::{Next, from_fn};
use axum::routing::get;
use context_runtime::{
    ContextExt, Deadline, Envelope, Gone, Owned, entry_context, scope, spawn, spawn_blocking,
    try_get, with_context,
};
use context_tower::{ContextLayer, Ctx, DeadlineLayer, OwnLayer, Transactions};
use futures_util::{FutureExt, StreamExt, stream};
use http::StatusCode;
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, yield_now};
use tokio::time::{sleep, timeout};
use tower::{Layer, ServiceExt, service_fn};

use crate::database::{Database, Tx, insert, tx};
use crate::support::*;

const NO_ROWS: [&str; 0] = [];

#[tokio::test]
async fn only_a_request_that_locks_begins_and_it_begins_once() {
    let database = Database::default();
    let both = async || assert_eq!(tokio::join!(insert("a"), insert("b")), (Ok(()), Ok(())));
    let app = Router::new().route("/health", get(())).route("/write", get(both));
    let mut connection = Connection::http1(serve(app.layer(database.transactions())).await).await;
    for (path, begun) in [("/health", 0), ("/nothing", 0), ("/write", 1)] {
        connection.fetch(get_with(path, &[])).await;
        assert_eq!(database.0.begun.load(SeqCst), begun, "{path}");
    }
    assert_eq!(database.rows(), ["a", "b"]);
}

#[tokio::test]
async fn the_status_decides_whatever_the_requests_content_type() {
    for content_type in ["text/plain", "application/grpc"] {
        let database = Database::default();
        let answer = async |Path(status): Path<u16>| {
            insert(&status.to_string()).await.unwrap();
            (StatusCode::from_u16(status).unwrap(), "text")
        };
        let refuse = ContextLayer::try_new(async |_| {
            insert("rejected").await.unwrap();
            Err::<(), _>((StatusCode::FORBIDDEN, "no"))
        });
        let late = async || {
            insert("late").await.unwrap();
            pending::<()>().await
        };
        let app = Router::new()
            .route("/{status}", get(answer))
            .route("/rejected", get(()).layer(refuse))
            .route("/late", get(late).layer(DeadlineLayer::new(Duration::from_millis(20))))
            .layer(database.transactions());
        for path in ["/200", "/201", "/303", "/400", "/404", "/500", "/rejected", "/late"] {
            app.clone().oneshot(get_with(path, &[("content-type", content_type)])).await.unwrap();
        }
        assert_eq!(database.rows(), ["200", "201", "303"]);
    }
}

#[tokio::test]
async fn a_failure_to_begin_comes_out_of_each_lock_with_its_source() {
    let down = Transactions::new(
        async || Err::<Tx, _>(std::io::Error::other("no connection")),
        async |_| Ok::<_, Infallible>(()),
    );
    let job = async {
        let first = insert("a").await.unwrap_err();
        assert!(first.source().unwrap().is::<std::io::Error>(), "{first}");
        insert("b").await
    };
    assert!(down.run(job).await.unwrap_err().to_string().ends_with("begin: no connection"));
}

#[tokio::test]
async fn a_failed_commit_replaces_the_answer_and_runs_no_step() {
    let database = Database::default();
    let noting = database.clone();
    let refused = async move || {
        noting.note_after_commit("step");
        insert("refused").await.unwrap();
    };
    assert_eq!(database.status_of(refused.clone()).await, 500);

    let conflict = |cause: Gone| (StatusCode::CONFLICT, cause.source().unwrap().to_string());
    let app = Router::new().route("/", get(refused));
    let app = app.layer(database.transactions().on_failure(conflict));
    let response = app.oneshot(get_with("/", &[])).await.unwrap();
    assert_eq!((response.status().as_u16(), &*text(response).await), (409, "a row was refused"));
    assert_eq!(database.rows(), NO_ROWS);
}

fn gated_app(database: &Database) -> Router {
    let noting = database.clone();
    let write = async move |Path(row): Path<String>| {
        insert(&row).await.unwrap();
        noting.note_after_commit("step");
    };
    let app = Router::new().route("/{row}", get(write)).layer(database.transactions());
    app.layer(DeadlineLayer::new(Duration::from_secs(60)))
}

#[tokio::test]
async fn a_commit_and_its_steps_go_on_when_the_client_leaves() {
    let database = Database::gated();
    let mut connection = Connection::http1(serve(gated_app(&database)).await).await;
    tokio::select! {
        _ = connection.send(get_with("/row", &[])) => panic!("the commit should wait"),
        () = eventually("it commits", || database.0.committing.load(SeqCst) == 1) => {}
    }
    drop(connection);
    sleep(Duration::from_millis(50)).await;
    database.0.gate.as_ref().unwrap().add_permits(1);
    eventually("the step has run", || database.rows() == ["row", "step"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_commit_that_outlasts_the_deadline_is_reported_as_it_ended() {
    for (path, status, rows) in [("/row", 200, &["row", "step"][..]), ("/refused", 500, &[])] {
        let database = Database::gated();
        let request = tokio::spawn(gated_app(&database).oneshot(get_with(path, &[])));
        sleep(Duration::from_secs(61)).await;
        database.0.gate.as_ref().unwrap().add_permits(1);
        assert_eq!(request.await.unwrap().unwrap().status(), status);
        assert_eq!(database.rows(), rows);
    }
}

#[tokio::test(start_paused = true)]
async fn a_handler_that_goes_on_after_its_504_commits_nothing() {
    let database = Database::default();
    let slow = async || {
        sleep(Duration::from_secs(2)).await;
        insert("late").await.unwrap();
    };
    let detach =
        from_fn(async |request, next: Next| tokio::spawn(next.run(request)).await.unwrap());
    let app = Router::new().route("/", get(slow)).layer(database.transactions()).layer(detach);
    let app = app.layer(DeadlineLayer::new(Duration::from_secs(1)));
    assert_eq!(app.oneshot(get_with("/", &[])).await.unwrap().status(), 504);
    sleep(Duration::from_secs(5)).await;
    assert_eq!((database.0.begun.load(SeqCst), database.rows().len()), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn steps_run_in_order_with_no_transaction_or_deadline_whatever_one_of_them_does() {
    let database = Database::default();
    let noting = database.clone();
    let handler = async move || {
        noting.note_after_commit("first");
        tx().after_commit(async { std::panic::resume_unwind(Box::new(())) }).unwrap();
        let look = async move {
            let is_bare = try_get::<Owned<Tx>>().is_none() && try_get::<Deadline>().is_none();
            noting.0.rows.lock().unwrap().push(format!("{} {is_bare}", current_user()));
            pending().await
        };
        tx().after_commit(look).unwrap();
    };
    let app = Router::new().route("/", get(handler)).layer(database.transactions());
    let app = app.layer(user_layer()).layer(DeadlineLayer::new(Duration::from_secs(1)));
    assert_eq!(app.oneshot(get_as("ada", "/")).await.unwrap().status(), 200);
    assert_eq!(database.rows(), ["first", "ada true"]);
    assert_eq!(database.0.begun.load(SeqCst), 0);
}

/// Writes the debit, says so, and writes the credit once `go_on` has ended.
async fn transfer(debited: oneshot::Sender<()>, go_on: impl Future) {
    insert("debit").await.unwrap();
    debited.send(()).unwrap();
    go_on.await;
    insert("credit").await.unwrap();
}

#[entry_context(isolate)]
#[with_context(Owned<Tx>, check = runtime)]
async fn isolated(work: impl Future<Output = ()>) {
    work.await
}

/// The ways in which a task takes the transaction along.
#[derive(Clone, Copy, Debug)]
enum Reach {
    Inherited,
    Bound,
    BoundStream,
    InheritedAndBound,
    Isolated,
}

const REACHES: [Reach; 5] =
    [Reach::Inherited, Reach::Bound, Reach::BoundStream, Reach::InheritedAndBound, Reach::Isolated];

async fn start_transfer(reach: Reach, go_on: impl Future + Send + 'static) -> JoinHandle<()> {
    let (debited, is_debited) = oneshot::channel();
    let work = transfer(debited, go_on);
    let task = match reach {
        Reach::Inherited => spawn(work),
        Reach::Bound => tokio::spawn(work.in_current_context()),
        Reach::BoundStream => tokio::spawn(stream::once(work).in_current_context().collect()),
        Reach::InheritedAndBound => spawn(work.in_current_context()),
        Reach::Isolated => spawn(isolated(work)),
    };
    is_debited.await.unwrap();
    task
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_task_that_used_it_must_have_finished_and_other_tasks_need_not() {
    for reach in REACHES {
        let database = Database::default();
        let leaves_it = async move || drop(start_transfer(reach, pending::<()>()).await);
        assert_eq!(database.status_of(leaves_it).await, 500, "{reach:?}");
        assert_eq!(database.rows(), NO_ROWS);

        let awaits_it = async move || {
            spawn(pending::<()>());
            start_transfer(reach, yield_now()).await.await.unwrap();
        };
        assert_eq!(database.status_of(awaits_it).await, 200, "{reach:?}");
        assert_eq!(database.rows(), ["debit", "credit"]);
    }
}

#[tokio::test]
async fn a_task_that_panicked_or_was_aborted_between_statements_commits_nothing() {
    for reach in REACHES {
        let database = Database::default();
        let panics = async move || {
            let task = start_transfer(reach, async { std::panic::resume_unwind(Box::new(())) });
            assert!(task.await.await.is_err());
        };
        assert_eq!(database.status_of(panics).await, 500, "{reach:?}");
        let aborts = async move || {
            let task = start_transfer(reach, pending::<()>()).await;
            task.abort();
            assert!(task.await.is_err());
        };
        assert_eq!(database.status_of(aborts).await, 500, "{reach:?}");
        assert_eq!(database.rows(), NO_ROWS);
    }
}

#[tokio::test]
async fn a_task_that_has_no_context_cannot_use_it_since_its_abort_would_go_unseen() {
    async fn abort_half_way(debit: impl Future<Output = ()> + Send + 'static) {
        let (debited, is_debited) = oneshot::channel();
        let task = tokio::spawn(async move {
            debit.await;
            debited.send(()).unwrap();
            pending::<()>().await
        });
        is_debited.await.unwrap();
        task.abort();
        assert!(task.await.is_err());
    }
    async fn debit(tx: &Owned<Tx>) {
        _ = tx.lock().await.map(|mut tx| tx.rows.push("debit".into()));
    }

    capture_logs();
    let database = Database::default();
    let with_a_ref =
        async |tx: Ctx<Owned<Tx>>| abort_half_way(async move { debit(&tx).await }).await;
    assert_eq!(database.status_of(with_a_ref).await, 500);
    let with_a_clone = async || {
        let tx = Owned::clone(&tx());
        abort_half_way(async move { debit(&tx).await }).await
    };
    assert_eq!(database.status_of(with_a_clone).await, 500);
    let with_the_guard = async || {
        let mut guard = tx().lock().await.unwrap();
        abort_half_way(async move { guard.rows.push("debit".into()) }).await
    };
    assert_eq!(database.status_of(with_the_guard).await, 500);
    assert_eq!(database.rows(), NO_ROWS);
    assert_eq!(logs_containing("does not have the request's context").len(), 3);
}

#[tokio::test]
async fn the_requests_own_code_may_lock_outside_a_poll() {
    struct LocksOnDrop(Database);
    impl Drop for LocksOnDrop {
        fn drop(&mut self) {
            let rows = tx().blocking_lock().unwrap().rows.clone();
            self.0.0.rows.lock().unwrap().extend(rows);
        }
    }
    let database = Database::default();
    let own =
        OwnLayer::new(async |_| Ok::<_, ()>(Tx { rows: Vec::new() }), async |_, _| Ok::<_, ()>(()));
    let service = own.layer(service_fn(|_: http::Request<()>| {
        tx().blocking_lock().unwrap().rows.push("in call".into());
        let on_drop = LocksOnDrop(database.clone());
        async move {
            let _on_drop = on_drop;
            pending::<Result<http::Response<Body>, Infallible>>().await
        }
    }));
    assert!(service.oneshot(http::Request::new(())).now_or_never().is_none());
    assert_eq!(database.rows(), ["in call"]);
}

#[tokio::test]
async fn a_task_that_is_given_the_guard_must_finish_too() {
    let database = Database::default();
    let is_aborted = async || {
        let (mut guard, (debited, is_debited)) = (tx().lock().await.unwrap(), oneshot::channel());
        let task = spawn(async move {
            guard.rows.push("debit".into());
            debited.send(()).unwrap();
            pending::<()>().await
        });
        is_debited.await.unwrap();
        task.abort();
        assert!(task.await.is_err());
    };
    assert_eq!(database.status_of(is_aborted).await, 500);
    let finishes = async || {
        let mut guard = tx().lock().await.unwrap();
        spawn_blocking(move || guard.rows.push("whole".into())).await.unwrap()
    };
    assert_eq!(database.status_of(finishes).await, 200);
    assert_eq!(database.rows(), ["whole"]);
}

#[tokio::test]
async fn a_commit_waits_for_a_task_that_ends_just_after_it_has_sent_its_result() {
    let database = Database::default();
    let handler = async || {
        let (done, is_done) = oneshot::channel();
        spawn(async move {
            done.send(insert("row").await).unwrap();
            for _ in 0..10 {
                yield_now().await;
            }
        });
        is_done.await.unwrap().unwrap();
    };
    assert_eq!(database.status_of(handler).await, 200);
    assert_eq!(database.rows(), ["row"]);
}

#[tokio::test]
async fn an_isolated_worker_that_the_request_starts_need_not_end() {
    let database = Database::default();
    let handler = async || {
        let (done, is_done) = oneshot::channel();
        let job = async move { done.send(insert("row").await).unwrap() }.in_current_context();
        spawn(isolated(async move {
            job.await;
            pending().await
        }));
        is_done.await.unwrap().unwrap();
    };
    assert_eq!(database.status_of(handler).await, 200);
    assert_eq!(database.rows(), ["row"]);
}

#[tokio::test]
async fn steps_never_run_for_a_transaction_that_the_handler_takes_and_drops() {
    let database = Database::default();
    let noting = database.clone();
    let dry_run = async move || {
        insert("row").await.unwrap();
        noting.note_after_commit("step");
        tx().take().await.map(drop).or(Err(StatusCode::CONFLICT))
    };
    assert_eq!(database.status_of(dry_run).await, 409);
    let too_late = async || {
        drop(tx().take().await.unwrap());
        assert!(tx().after_commit(async {}).is_err());
    };
    assert_eq!(database.status_of(too_late).await, 200);
    assert_eq!(database.rows(), NO_ROWS);
}

#[tokio::test]
async fn a_worker_that_was_there_before_need_not_end() {
    let database = Database::default();
    let (jobs, mut queue) =
        tokio::sync::mpsc::unbounded_channel::<futures_util::future::BoxFuture<_>>();
    // The first transaction of the process starts the tracking of tasks.
    database.transactions().run(async { Ok::<_, Gone>(()) }).await.unwrap();
    spawn(async move {
        while let Some(job) = queue.recv().await {
            job.await
        }
    });
    let handler = async move || {
        let (done, is_done) = oneshot::channel();
        let job = async move { done.send(insert("row").await).unwrap() };
        jobs.send(Box::pin(job.in_current_context())).unwrap();
        is_done.await.unwrap().unwrap();
    };
    assert_eq!(database.status_of(handler).await, 200);
    assert_eq!(database.rows(), ["row"]);
}

#[tokio::test]
async fn a_guard_in_the_body_fails_the_request_and_the_log_names_its_line() {
    capture_logs();
    let database = Database::default();
    const LINE: u32 = line!() + 2;
    let handler = async |tx: Ctx<Owned<Tx>>| {
        let guard = tx.lock().await.unwrap();
        let rows = stream::unfold(guard, async |mut tx| Some((Ok::<_, Gone>(tx.rows.pop()?), tx)));
        Body::from_stream(rows)
    };
    assert_eq!(database.status_of(handler).await, 500);
    assert_eq!(logs_containing(&format!("transactions.rs:{LINE}:")).len(), 1);
}

#[tokio::test]
async fn a_caller_that_waits_for_a_task_with_the_guard_out_gets_an_error_after_the_wait() {
    let transactions = Database::default().transactions().lock_wait(Duration::from_millis(30));
    let job = async {
        let _guard = tx().lock().await?;
        spawn(insert("row")).await.unwrap()
    };
    let error = transactions.run(job).await.unwrap_err().to_string();
    assert!(
        error.contains("transactions.rs:") && error.contains("still out after 30ms"),
        "{error}"
    );
}

#[tokio::test]
async fn a_job_leaves_its_senders_transaction_behind_and_commits_only_on_ok() {
    let database = Database::default();
    let transactions = database.transactions();
    let request = async {
        insert("of the request").await?;
        assert!(Envelope::new(()).open(|()| try_get::<Owned<Tx>>().is_none()));
        Envelope::new("of the job").open_async(|row| transactions.run(insert(row))).await?;
        Err::<(), Box<dyn Error>>("the request fails".into())
    };
    assert!(transactions.run(request).await.is_err());
    assert_eq!(database.rows(), ["of the job"]);
}

#[tokio::test]
async fn a_step_that_switches_the_value_it_is_tied_to_needs_its_own() {
    struct Tenant;
    let database = Database::default();
    let transactions = database.transactions().tied_to::<Tenant>();
    let job = async {
        let error = scope(Tenant, insert("misplaced")).await.unwrap_err().to_string();
        assert!(error.contains("Tenant` that has been replaced"), "{error}");
        scope(Tenant, transactions.run(insert("theirs"))).await?;
        insert("ours").await
    };
    scope(Tenant, transactions.run(job)).await.unwrap();
    assert_eq!(database.rows(), ["theirs", "ours"]);

    let misordered = transactions.run(scope(Tenant, insert("early"))).await.unwrap_err();
    assert!(misordered.to_string().contains("before there was one"), "{misordered}");
}

type Failure = Box<dyn Error + Send + Sync>;

/// Leaves its statements among the rows, in lower case.
async fn savepoint(step: impl Future<Output = Result<(), Failure>>) -> Result<(), Failure> {
    let execute = async |mut tx: context_runtime::OwnedGuard<Tx>, sql: String| {
        tx.rows.push(sql.replace("SAVEPOINT step_", "").to_lowercase());
        Ok::<_, Infallible>(())
    };
    context_tower::savepoint(execute, step).await
}

#[tokio::test]
async fn savepoints_nest_undo_their_own_steps_and_keep_siblings_out() {
    let database = Database::default();
    let job = async {
        let from_outside = tx();
        let outer = savepoint(async {
            database.note_after_commit("kept step");
            let inner = savepoint(async {
                database.note_after_commit("undone step");
                yield_now().await;
                from_outside.lock().await?.rows.push("inner".into());
                Err("no coupon".into())
            });
            assert!(inner.await.is_err());
            Ok(())
        });
        let (outer, sibling) = tokio::join!(biased; outer, insert("sibling"));
        sibling?;
        outer
    };
    database.transactions().run(job).await.unwrap();
    let expected =
        ["1", "2", "inner", "rollback to 2", "release 2", "release 1", "sibling", "kept step"];
    assert_eq!(database.rows(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_savepoint_that_is_cancelled_commits_nothing() {
    let database = Database::default();
    let job = async {
        let half = savepoint(async {
            insert("debit").await?;
            pending().await
        });
        assert!(timeout(Duration::from_secs(1), half).await.is_err());
        Ok::<_, Gone>(())
    };
    let error = database.transactions().run(job).await.unwrap_err().to_string();
    assert!(error.contains("savepoint at") && error.contains("transactions.rs"), "{error}");
    assert_eq!(database.rows(), NO_ROWS);
}
