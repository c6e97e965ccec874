//! What Node's tests expect of timers, callbacks and connections, with tasks and channels for them.

use std::sync::Mutex;

use context_runtime::{context, entry_context, in_current_context, with_context, Envelope};
use futures_util::future::join_all;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::support::*;

#[tokio::test]
async fn started_work_keeps_the_value_after_its_scope_has_ended() {
    #[entry_context(init = Tenant(1))]
    fn start() -> JoinHandle<Option<u32>> {
        tokio::spawn(plain_tenant())
    }

    let work = start();
    assert_eq!(tenant(), None);
    assert_eq!(work.await.unwrap(), Some(1));
}

#[tokio::test]
async fn a_late_failure_saw_the_value_and_its_awaiter_does_not() {
    #[entry_context(init = Tenant(1))]
    fn start() -> JoinHandle<Result<(), String>> {
        tokio::spawn(async {
            sleep().await;
            Err(format!("tenant {} is over quota", context!(Tenant).0))
        })
    }

    assert_eq!(start().await.unwrap().unwrap_err(), "tenant 1 is over quota");
    assert_eq!(tenant(), None);
}

#[tokio::test]
async fn a_timer_keeps_the_value_after_its_scope_has_panicked() {
    #[entry_context(init = Tenant(1))]
    fn schedule_then_fail(reply: oneshot::Sender<Option<u32>>) {
        tokio::spawn(async {
            sleep().await;
            reply.send(tenant())
        });
        fail("late");
    }

    let (reply, seen) = oneshot::channel();
    assert_eq!(panic_message(|| schedule_then_fail(reply)), "late");
    assert_eq!((seen.await, tenant()), (Ok(Some(1)), None));
}

#[test]
fn a_bound_completion_callback_sees_where_it_was_registered() {
    #[entry_context(init = Tenant(1))]
    fn register(on_end: &mut Vec<Box<dyn FnOnce()>>, sightings: Sightings) {
        on_end.push(Box::new(in_current_context!(move || sightings.record())));
    }

    let (mut on_end, sightings) = (Vec::new(), Sightings::default());
    register(&mut on_end, sightings.clone());
    register(&mut on_end, sightings.clone());
    on_end.pop().unwrap()();
    call_as(2, on_end.pop().unwrap());
    assert_eq!(sightings.take(), [Some(1); 2]);
}

type Handler = Box<dyn FnMut(u32) + Send>;

/// Stands for a client library: one task answers each request with its chunks, in order.
#[derive(Clone)]
struct Connection(mpsc::UnboundedSender<(Vec<u32>, Handler)>);

impl Connection {
    /// The task inherits from whoever opens the connection, which is the hard case.
    fn open() -> Self {
        let (requests, mut queue) = mpsc::unbounded_channel::<(Vec<u32>, Handler)>();
        context_runtime::spawn(async move {
            while let Some((chunks, mut handler)) = queue.recv().await {
                for chunk in chunks {
                    suspend().await;
                    handler(chunk);
                }
            }
        });
        Self(requests)
    }

    /// Each chunk, with the tenant that its handler saw.
    #[with_context]
    async fn echo(&self, chunks: Vec<u32>, #[context] _tenant: &Tenant) -> Vec<(u32, u32)> {
        let (events, mut received) = mpsc::unbounded_channel();
        let handler: Handler = Box::new(in_current_context!(move |chunk| events
            .send((chunk, context!(Tenant).0))
            .unwrap()));
        self.0.send((chunks, handler)).unwrap();
        let mut seen = Vec::new();
        while let Some(event) = received.recv().await {
            seen.push(event);
        }
        seen
    }
}

#[entry_context(init = Tenant(id))]
async fn request(id: u32, connection: &Connection) -> Vec<(u32, u32)> {
    connection.echo(vec![id * 10]).await
}

#[tokio::test]
async fn a_response_handler_sees_its_request() {
    assert_eq!(request(1, &Connection::open()).await, [(10, 1)]);
}

#[tokio::test]
async fn incoming_data_is_handled_under_the_scope_that_connected() {
    #[entry_context(init = Tenant(1))]
    fn connect(mut incoming: mpsc::Receiver<u32>, sightings: Sightings) -> JoinHandle<()> {
        tokio::spawn(async move {
            while incoming.recv().await.is_some() {
                sightings.record();
            }
        })
    }

    let ((peer, incoming), sightings) = (mpsc::channel(1), Sightings::default());
    let connection = connect(incoming, sightings.clone());
    await_as(2, async move { (peer.send(7).await.unwrap(), peer.send(8).await.unwrap()) }).await;
    connection.await.unwrap();
    assert_eq!(sightings.take(), [Some(1); 2]);
}

#[tokio::test]
async fn requests_queued_on_one_connection_each_see_their_own_value() {
    let connection = Connection::open();
    let seen = join_all([1, 2, 3].map(|id| request(id, &connection))).await;
    assert_eq!(seen.concat(), [(10, 1), (20, 2), (30, 3)]);
}

#[tokio::test]
async fn a_reused_connection_shows_only_the_second_request() {
    let connection = call_as(1, Connection::open);
    assert_eq!(request(1, &connection).await, [(10, 1)]);
    assert_eq!(request(2, &connection).await, [(20, 2)]);
}

#[tokio::test]
async fn requests_on_a_session_opened_by_a_third_each_see_their_own_value() {
    let session = call_as(3, Connection::open);
    let seen = join_all([1, 2].map(|id| request(id, &session))).await;
    assert_eq!(seen.concat(), [(10, 1), (20, 2)]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn clients_that_gather_through_shared_functions_never_mix_buffers() {
    struct Buffer(Mutex<Vec<u32>>);

    #[with_context]
    async fn append(chunk: u32, #[context] buffer: &Buffer) {
        suspend().await;
        buffer.0.lock().unwrap().push(chunk);
    }

    #[entry_context(init = Buffer(Mutex::default()))]
    async fn client(id: u32) -> Vec<u32> {
        for part in 0..3 {
            tokio::spawn(append(id * 10 + part)).await.unwrap();
        }
        context!(Buffer).0.lock().unwrap().clone()
    }

    let clients: Vec<_> = (0..10).map(|id| (id * 10, tokio::spawn(client(id)))).collect();
    for (first, client) in clients {
        assert_eq!(client.await.unwrap(), [first, first + 1, first + 2]);
    }
}

#[test]
fn a_pooled_resource_does_not_keep_its_last_borrowers_value() {
    #[entry_context(init = value)]
    fn borrow(value: Counted, resource: Vec<u8>) -> Envelope<Vec<u8>> {
        Envelope::new(resource)
    }

    let census = Census::default();
    let in_use = borrow(census.value(1), vec![7]);
    assert_eq!(census.alive(), 1);
    let pooled = in_use.open(|resource| (resource, counted::<0>()));
    assert_eq!((pooled, census.alive()), ((vec![7], Some(1)), 0));
}
