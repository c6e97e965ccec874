//! Tasks that keep the first request's tenant, and tasks that rightly keep their own.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use async_graphql::dataloader::{DataLoader, Loader};
use context_runtime::{Envelope, detached, entry_context, in_current_context, spawn};
use tokio::sync::{broadcast, mpsc, oneshot};

use crate::tenants::{LEAKED, TENANTS, answers, name};

type Reply = oneshot::Sender<String>;
type Queue = mpsc::UnboundedSender<Reply>;

async fn work(mut jobs: mpsc::UnboundedReceiver<Reply>) {
    while let Some(reply) = jobs.recv().await {
        reply.send(name()).unwrap();
    }
}

fn start() -> Queue {
    let (queue, jobs) = mpsc::unbounded_channel();
    spawn(work(jobs));
    queue
}

async fn ask(queue: &Queue) -> String {
    let (reply, answer) = oneshot::channel();
    queue.send(reply).unwrap();
    answer.await.unwrap()
}

#[tokio::test]
async fn a_worker_that_is_started_on_first_use() {
    static QUEUE: OnceLock<Queue> = OnceLock::new();
    assert_eq!(answers!(ask(QUEUE.get_or_init(start)).await), LEAKED); // error: Tenant
}

#[tokio::test]
async fn an_actor_in_a_registry() {
    async fn get(actors: &Mutex<HashMap<u8, Queue>>) -> String {
        let actor = actors.lock().unwrap().entry(1).or_insert_with(start).clone(); // error: Tenant
        ask(&actor).await
    }
    let actors = Arc::default();
    assert_eq!(answers!(get(&actors).await), LEAKED);
}

#[tokio::test]
async fn a_thread() {
    static QUEUE: OnceLock<std::sync::mpsc::Sender<Reply>> = OnceLock::new();
    fn start() -> std::sync::mpsc::Sender<Reply> {
        let (queue, jobs) = std::sync::mpsc::channel::<Reply>();
        std::thread::spawn(in_current_context!(move || {
            for reply in jobs {
                reply.send(name()).unwrap();
            }
        }));
        queue
    }
    async fn get() -> String {
        let (reply, answer) = oneshot::channel();
        QUEUE.get_or_init(start).send(reply).unwrap(); // error: Tenant
        answer.await.unwrap()
    }
    assert_eq!(answers!(get().await), LEAKED);
}

#[tokio::test]
async fn a_queue_that_the_first_request_takes_over() {
    async fn get(queue: &Queue, jobs: &Mutex<Option<mpsc::UnboundedReceiver<Reply>>>) -> String {
        if let Some(jobs) = jobs.lock().unwrap().take() {
            spawn(work(jobs)); // error: Tenant
        }
        ask(queue).await
    }
    let (queue, jobs) = mpsc::unbounded_channel();
    let jobs = Arc::new(Mutex::new(Some(jobs)));
    assert_eq!(answers!(get(&queue, &jobs).await), LEAKED);
}

#[tokio::test]
async fn advice_send_envelopes() {
    type Jobs = mpsc::UnboundedReceiver<Envelope<Reply>>;
    type Queue = mpsc::UnboundedSender<Envelope<Reply>>;
    async fn work(mut jobs: Jobs) {
        while let Some(job) = jobs.recv().await {
            job.open(|reply| reply.send(name()).unwrap());
        }
    }
    #[entry_context(isolate)]
    async fn isolated(mut jobs: Jobs) {
        while let Some(job) = jobs.recv().await {
            job.open_async(async |reply| reply.send(name()).unwrap()).await;
        }
    }
    async fn get(cell: &OnceLock<Queue>, start: impl FnOnce(Jobs)) -> String {
        let queue = cell.get_or_init(|| {
            let (queue, jobs) = mpsc::unbounded_channel();
            start(jobs);
            queue
        });
        let (reply, answer) = oneshot::channel();
        queue.send(Envelope::new(reply)).ok();
        answer.await.unwrap()
    }
    let cells = Arc::<[OnceLock<Queue>; 3]>::default();
    assert_eq!(answers!(get(&cells[0], |jobs| drop(spawn(work(jobs)))).await), TENANTS);
    assert_eq!(answers!(get(&cells[1], |jobs| drop(spawn(isolated(jobs)))).await), TENANTS);
    assert_eq!(
        answers!(get(&cells[2], |jobs| detached(|| drop(spawn(work(jobs))))).await),
        TENANTS
    );
}

#[tokio::test]
async fn a_worker_for_each_tenant_or_request() {
    async fn get(actors: &Mutex<HashMap<String, Queue>>) -> String {
        let actor = actors.lock().unwrap().entry(name()).or_insert_with(start).clone();
        ask(&actor).await
    }
    let actors = Arc::default();
    assert_eq!(answers!(get(&actors).await), TENANTS);
    assert_eq!(answers!(ask(&start()).await), TENANTS);
}

#[tokio::test]
async fn a_worker_that_only_logs() {
    static QUEUE: OnceLock<Queue> = OnceLock::new();
    fn start() -> Queue {
        let (queue, mut jobs) = mpsc::unbounded_channel::<Reply>();
        spawn(async move {
            println!("started for {}", name());
            while let Some(reply) = jobs.recv().await {
                reply.send(String::new()).unwrap();
            }
        });
        queue
    }
    assert_eq!(answers!(ask(QUEUE.get_or_init(start)).await + &name()), TENANTS);
}

#[tokio::test]
async fn subscribers() {
    async fn by_broadcast(news: &broadcast::Sender<()>) -> String {
        let mut inbox = news.subscribe();
        let subscriber = spawn(async move { inbox.recv().await.map(|()| name()) });
        news.send(()).unwrap();
        subscriber.await.unwrap().unwrap()
    }
    async fn by_queue(hub: &Mutex<HashMap<usize, mpsc::Sender<()>>>, id: usize) -> String {
        let (queue, mut inbox) = mpsc::channel(4);
        let (socket, mut written) = mpsc::channel(4);
        spawn(async move {
            while inbox.recv().await.is_some() {
                socket.send(name()).await.ok();
            }
        });
        hub.lock().unwrap().insert(id, queue);
        hub.lock().unwrap().values().for_each(|queue| queue.try_send(()).unwrap());
        written.recv().await.unwrap()
    }
    let (news, hub) = (broadcast::channel(4).0, Arc::default());
    assert_eq!(answers!(by_broadcast(&news).await), TENANTS);
    assert_eq!(answers!(by_queue(&hub, 1).await), TENANTS);
}

struct Names;

impl Loader<u8> for Names {
    type Value = String;
    type Error = ();

    async fn load(&self, ids: &[u8]) -> Result<HashMap<u8, String>, ()> {
        Ok(ids.iter().map(|id| (*id, name())).collect())
    }
}

#[entry_context(init = crate::tenants::Tenant(tenant))]
async fn as_tenant(tenant: &'static str, work: impl Future<Output = Option<String>>) -> String {
    work.await.unwrap()
}

#[tokio::test]
async fn a_shared_loader() {
    let loader = DataLoader::new(Names, spawn);
    let load = async |id| loader.load_one(id).await.unwrap(); // error: Tenant
    let (one, other) = tokio::join!(as_tenant("acme", load(1)), as_tenant("globex", load(2)));
    assert_eq!([one, other], LEAKED);
}

#[tokio::test]
async fn advice_make_a_loader_for_each_request() {
    let load = async |id| DataLoader::new(Names, spawn).load_one(id).await.unwrap();
    let (one, other) = tokio::join!(as_tenant("acme", load(1)), as_tenant("globex", load(2)));
    assert_eq!([one, other], TENANTS);
}

#[tokio::test]
async fn advice_take_the_tenant_from_the_loaders_key() {
    struct ByKey;
    impl Loader<String> for ByKey {
        type Value = String;
        type Error = ();

        async fn load(&self, keys: &[String]) -> Result<HashMap<String, String>, ()> {
            Ok(keys.iter().map(|tenant| (tenant.clone(), tenant.clone())).collect())
        }
    }
    let loader = DataLoader::new(ByKey, spawn);
    let load = async || loader.load_one(name()).await.unwrap();
    let (one, other) = tokio::join!(as_tenant("acme", load()), as_tenant("globex", load()));
    assert_eq!([one, other], TENANTS);
}
