//! A program is a chain of functions with a read at its end. Each one calls the next in some way,
//! and every line runs. All programs share their helpers, but each reads a type of its own.

use fastrand::Rng;

/// Ways for a plain function to call the plain function `NEXT`. `WANTED` is the type that is read.
const PLAIN_TO_PLAIN: &[&str] = &[
    "NEXT();",
    "call(|| NEXT());",
    "(0..2).for_each(|_| NEXT());",
    "let pointer: fn() = NEXT; call(pointer);",
    "let work: &dyn Fn() = &|| NEXT(); call(work);",
    "let works: Vec<Box<dyn FnOnce()>> = vec![Box::new(|| ()), Box::new(move || NEXT())]; for work in works { work() }",
    "struct Own; impl Step for Own { fn step(&self) { NEXT() } } step(&Own); step(&Idle);",
    "struct Guard; impl Drop for Guard { fn drop(&mut self) { NEXT() } } let _guard: Box<dyn Send> = Box::new(Guard);",
    "sync_scope(WANTED, || NEXT());",
    "sync_scope(Other, || NEXT());",
    "let work = sync_scope(WANTED, || move || NEXT()); work();",
    "let work = in_current_context!(move || NEXT()); sync_scope(WANTED, work);",
    "detached(|| NEXT());",
    "thread::spawn(move || NEXT()).join().unwrap();",
    "thread::spawn(in_current_context!(move || NEXT())).join().unwrap();",
    "let snapshot = Snapshot::current(); thread::spawn(move || snapshot.run(NEXT)).join().unwrap();",
    "Snapshot::current().without::<WANTED>().run(NEXT);",
    "Snapshot::empty().with(WANTED).run(NEXT);",
    "struct Message; let (queue, messages) = mpsc::channel(); queue.send(Envelope::new(Message)).ok();
     thread::spawn(move || messages.recv().unwrap().open(|_| NEXT())).join().unwrap();",
    "#[entry_context(init = WANTED)] fn handed(work: impl FnOnce() + Send + 'static) { thread::spawn(work).join().unwrap() }
     handed(move || NEXT());",
    "if try_get::<WANTED>().is_some() { NEXT() }",
];

const PLAIN_TO_ASYNC: &[&str] = &[
    "block_on(NEXT());",
    "block_on(NEXT().in_current_context());",
    "block_on(scope(Other, NEXT()));",
    "block_on(scope(WANTED, NEXT()));",
    "block_on(sync_scope(WANTED, || (NEXT(),)).0);",
];

const ASYNC_TO_PLAIN: &[&str] = &[
    "NEXT();",
    "async { NEXT() }.await;",
    "tokio::task::spawn_blocking(move || NEXT()).await.unwrap();",
    "context_runtime::spawn_blocking(move || NEXT()).await.unwrap();",
];

const ASYNC_TO_ASYNC: &[&str] = &[
    "NEXT().await;",
    "let boxed: Boxed<()> = Box::pin(NEXT()); boxed.await;",
    "let work = async |_: &u8| NEXT().await; work(&0).await;",
    "struct Own; impl AsyncStep for Own { fn step(&self) -> Boxed<'_, ()> { Box::pin(NEXT()) } } async_step(&Own).await; async_step(&Idle).await;",
    "scope(WANTED, NEXT()).await;",
    "scope(Other, async { NEXT().await }).await;",
    "let future = NEXT(); tokio::task::yield_now().await; scope(WANTED, future).await;",
    "sync_scope(WANTED, || (NEXT().in_current_context(),)).0.await;",
    "Snapshot::empty().bind(NEXT()).await;",
    "tokio::spawn(NEXT()).await.unwrap();",
    "let boxed: Boxed<()> = Box::pin(async move { NEXT().await }); tokio::spawn(boxed).await.unwrap();",
    "context_runtime::spawn(NEXT()).await.unwrap();",
    "Envelope::new(()).open_async(|()| NEXT()).await;",
    "#[entry_context(init = WANTED)] async fn handed(work: impl Future<Output = ()> + Send + 'static) { tokio::spawn(work).await.unwrap() }
     handed(NEXT()).await;",
];

/// Most functions have no attribute.
const ATTRIBUTES: &[&str] = &[
    "",
    "",
    "",
    "",
    "",
    "",
    "#[with_context(Base, check = runtime)]",
    "#[entry_context(init = Other)]",
    "#[entry_context(init = WANTED)]",
    "#[entry_context(init = Other, isolate)]",
];

const ITEMS: &str = "
    use super::*;
    struct WANTED;
    struct Other;
    struct Idle;
    trait Step { fn step(&self) {} }
    trait AsyncStep: Sync { fn step(&self) -> Boxed<'_, ()> { Box::pin(async {}) } }
    impl Step for Idle {}
    impl AsyncStep for Idle {}
    fn step(it: &dyn Step) { it.step() }
    async fn async_step(it: &dyn AsyncStep) { it.step().await }
";

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let length = random.usize(2..7);
    let is_async: Vec<bool> = (0..=length).map(|index| index > 0 && random.bool()).collect();
    let keyword = |index: usize| if is_async[index] { "async " } else { "" };
    let mut text = format!("{ITEMS}    pub fn start() {{ f0() }}\n");
    for index in 0..length {
        let ways = [[PLAIN_TO_PLAIN, PLAIN_TO_ASYNC], [ASYNC_TO_PLAIN, ASYNC_TO_ASYNC]];
        let ways = ways[usize::from(is_async[index])][usize::from(is_async[index + 1])];
        let body = random.choice(ways).unwrap().replace("NEXT", &format!("f{}", index + 1));
        text += &format!(
            "    {} {}fn f{index}() {{\n        {body}\n    }}\n",
            random.choice(ATTRIBUTES).unwrap(),
            keyword(index)
        );
    }
    text += &format!(
        "    #[with_context(WANTED, check = runtime)] {}fn f{length}() {{}}\n",
        keyword(length)
    );
    format!("\nmod p{seed} {{{}}}\n", text.replace("WANTED", &format!("Value{seed}")))
}
