//! Each way to write a parameter that is work. The entry wins, or at least still compiles.
#![deny(warnings)]

use std::borrow::Cow;
use std::pin::Pin;
use std::sync::Arc;

use context_runtime::entry_context;
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::BoxFuture;

use crate::support::*;

#[test]
#[entry_context(init = Tenant(1))]
fn closures_of_each_kind() {
    #[entry_context(init = Tenant(2))]
    fn mutating<F>(mut work: F) -> u32
    where
        F: FnMut(u32, u32) -> u32 + Send,
    {
        elsewhere(|| work(10, 100)) + elsewhere(move || work(0, 0))
    }
    #[entry_context(init = Tenant(2))]
    fn cloned(work: impl Fn() -> u32 + Clone + Send + 'static) -> u32 {
        elsewhere(work.clone()) + elsewhere(work)
    }
    #[entry_context(init = Tenant(2))]
    fn copied(work: impl Fn() -> u32 + Copy + Send + Sync) -> u32 {
        elsewhere(work) + elsewhere(work)
    }

    assert_eq!(mutating(|first, second| first + second + tenant()), 114);
    assert_eq!(cloned(|| tenant() + 10), 24);
    let work = || tenant() + 10;
    assert_eq!((copied(&work), work()), (24, 11));
}

#[test]
#[entry_context(init = Tenant(1))]
fn closures_behind_pointers() {
    #[entry_context(init = Tenant(2))]
    fn boxed(work: Box<dyn FnOnce() -> u32 + Send>) -> u32 {
        let same_type: Vec<Box<dyn FnOnce() -> u32 + Send>> = vec![work];
        same_type.into_iter().map(elsewhere).sum()
    }
    #[entry_context(init = Tenant(2))]
    fn boxed_generic<R: Send>(work: Box<dyn FnOnce() -> R + Send + '_>) -> R {
        elsewhere(move || (work(), ())).0
    }
    #[entry_context(init = Tenant(2))]
    fn counted(work: Arc<dyn Fn() -> u32 + Send + Sync>) -> u32 {
        elsewhere(|| work() + 100)
    }
    #[entry_context(init = Tenant(2))]
    fn borrowed(
        first: &(dyn Fn() -> u32 + Sync),
        second: &mut (impl FnMut() -> u32 + Send),
    ) -> u32 {
        elsewhere(first) + elsewhere(second)
    }

    assert_eq!(boxed(Box::new(|| tenant() + 10)), 12);
    assert_eq!(boxed_generic(Box::new(|| tenant() + 10)), 12);
    assert_eq!(counted(Arc::new(|| tenant() + 10)), 112);
    assert_eq!(borrowed(&|| tenant() + 10, &mut || tenant() + 100), 114);
}

#[test]
#[entry_context(init = Tenant(1))]
fn closures_that_lend() {
    #[entry_context(init = Tenant(2))]
    fn hidden_lifetime(work: impl Fn(&str) -> Cow<str> + Sync) -> String {
        elsewhere(|| work(&String::from("t")).into_owned())
    }
    #[entry_context(init = Tenant(2))]
    async fn transaction<F, T>(work: F) -> T
    where
        for<'c> F: FnOnce(&'c mut u32) -> BoxFuture<'c, T> + Send + 'static,
        T: Send + 'static,
    {
        elsewhere(move || block_on(work(&mut 10)))
    }

    assert_eq!(hidden_lifetime(|prefix| format!("{prefix}{}", tenant()).into()), "t2");
    assert_eq!(block_on(transaction(|base| async move { *base + query().await }.boxed())), 12);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn async_closures() {
    #[entry_context(init = Tenant(2))]
    async fn once(work: impl AsyncFnOnce(u32) -> u32 + Send) -> u32 {
        elsewhere(move || block_on(work(10))) + 100
    }
    #[entry_context(init = Tenant(2))]
    async fn twice(work: impl AsyncFn() -> u32 + Send + Sync + 'static) -> u32 {
        work().await + elsewhere(move || block_on(work()))
    }

    let task = tokio::spawn(once(async |base| base + query().await));
    assert_eq!(task.await.unwrap(), 112);
    assert_eq!(tokio::spawn(twice(async || query().await)).await.unwrap(), 4);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn futures_of_each_kind() {
    #[entry_context(init = Tenant(2))]
    async fn convertible<F>(work: F) -> F::Output
    where
        F: IntoFuture,
        F::IntoFuture: Send + 'static,
        F::Output: Send + 'static,
    {
        tokio::spawn(work.into_future()).await.unwrap()
    }
    #[entry_context(init = Tenant(2))]
    fn spelled_out(work: Pin<Box<dyn Future<Output = u32> + Send + '_>>) -> u32 {
        elsewhere(|| block_on(work))
    }
    #[entry_context(init = Tenant(2))]
    async fn unpinned(mut work: impl Future<Output = u32> + Clone + Unpin + Send) -> u32 {
        let copy = work.clone();
        elsewhere(|| block_on(copy)) + (&mut work).await
    }

    assert_eq!(convertible(query()).await, 2);
    assert_eq!(spelled_out(Box::pin(query())), 2);
    assert_eq!(unpinned(query().shared()).await, 4);
}

#[test]
#[entry_context(init = Tenant(1))]
fn recursion_that_passes_the_work_on() {
    #[entry_context(init = Tenant(depth))]
    fn walk(depth: u32, visit: &(impl Fn() -> u32 + Sync)) -> u32 {
        if depth == 5 { elsewhere(visit) } else { children(depth, visit) }
    }
    fn children(depth: u32, visit: &(impl Fn() -> u32 + Sync)) -> u32 {
        walk(depth + 1, visit)
    }
    #[entry_context(init = Tenant(tries))]
    async fn retry<F: Future<Output = u32>>(tries: u32, work: F) -> u32 {
        if tries == 5 { work.await } else { Box::pin(retry(tries + 1, work)).await }
    }

    assert_eq!(walk(2, &|| tenant() + 10), 15);
    assert_eq!(block_on(retry(2, query())), 5);
}

#[test]
#[entry_context(init = Tenant(1))]
fn a_parameter_whose_type_matters_keeps_it() {
    #[entry_context(init = Tenant(2))]
    fn either<F: Fn() -> u32>(first: F, second: F) -> u32 {
        [first, second].iter().map(|work| work()).sum()
    }
    #[entry_context(init = Tenant(2))]
    fn give_back<F: Fn() -> u32>(work: F) -> (u32, F) {
        (work(), work)
    }
    #[entry_context(init = Tenant(2))]
    fn not_static<R>(work: Box<dyn FnOnce() -> R>) -> R {
        [work].into_iter().next().unwrap()()
    }
    #[entry_context(init = Tenant(pick()))]
    fn used_by_init(pick: impl FnOnce() -> u32) -> u32 {
        tenant()
    }

    let work = || tenant() + 10;
    assert_eq!(either(&work, &work), 24);
    let (inside, returned) = give_back(&work);
    assert_eq!((inside, returned()), (12, 11));
    assert_eq!(not_static(Box::new(|| tenant() + 10)), 12);
    assert_eq!(used_by_init(|| tenant() + 10), 11);
}

#[test]
fn a_closure_that_is_given_back_does_not_take_the_entry_along() {
    #[entry_context(init = Tenant(id))]
    fn lend(
        id: u32,
        hook: Box<dyn Fn() -> Option<u32>>,
    ) -> (Option<u32>, Box<dyn Fn() -> Option<u32>>) {
        (hook(), hook)
    }

    let (first, hook) = lend(1, Box::new(peek));
    let (second, hook) = lend(2, hook);
    assert_eq!([first, second, hook()], [Some(1), Some(2), None]);
}

#[test]
fn an_unbound_parameter_is_left_as_it_is() {
    type Hooks = Vec<Box<dyn Fn() -> Option<u32>>>;

    #[entry_context(init = Tenant(1))]
    fn register(
        hooks: &mut Hooks,
        bound: Box<dyn Fn() -> Option<u32>>,
        #[unbound] free: Box<dyn Fn() -> Option<u32>>,
    ) {
        hooks.extend([bound, free]);
    }

    let mut hooks = Hooks::new();
    register(&mut hooks, Box::new(peek), Box::new(peek));
    assert_eq!([hooks[0](), hooks[1]()], [Some(1), None]);
}

#[test]
fn what_only_looks_like_a_future_is_left_as_it_is() {
    trait Future {
        fn number(&self) -> u32;
    }
    struct BoxFuture(u32);
    impl Future for BoxFuture {
        fn number(&self) -> u32 {
            self.0
        }
    }
    #[entry_context(init = Tenant(1))]
    fn add(first: impl Future, second: BoxFuture) -> u32 {
        first.number() + second.0
    }

    assert_eq!(add(BoxFuture(1), BoxFuture(2)), 3);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn the_future_that_a_closure_gives() {
    #[entry_context(init = Tenant(2))]
    async fn start<F, Fut>(make: F) -> u32
    where
        F: FnOnce() -> Fut,
        Fut: Future<Output = u32> + Send + 'static,
    {
        tokio::spawn(make()).await.unwrap()
    }

    let made_earlier = query();
    assert_eq!([start(async || query().await).await, start(|| made_earlier).await], [2, 2]);
}

#[test]
#[entry_context(init = Tenant(1))]
fn boxes_whose_types_need_not_be_static() {
    struct Bus<Message, Reply> {
        hooks: Vec<Box<dyn Fn(Message) -> u32>>,
        replies: Vec<BoxFuture<'static, Reply>>,
    }
    impl<Message, Reply> Bus<Message, Reply> {
        #[entry_context(init = Tenant(2))]
        fn add(&mut self, hook: Box<dyn Fn(Message) -> u32>, reply: BoxFuture<'static, Reply>) {
            self.hooks.push(hook);
            self.replies.push(reply);
        }
    }
    #[entry_context(init = Tenant(2))]
    async fn length(text: BoxFuture<'_, &str>) -> usize {
        text.map(str::len).await
    }

    let mut bus = Bus { hooks: Vec::new(), replies: Vec::new() };
    bus.add(Box::new(|text: &str| text.len() as u32), query().boxed());
    assert_eq!((bus.hooks[0]("abc"), block_on(bus.replies.remove(0))), (3, 2));
    assert_eq!(block_on(length(async { "ab" }.boxed())), 2);
}

#[test]
#[entry_context(init = Tenant(1))]
fn recursion_through_methods_and_async_helpers() {
    struct Node(u32, Vec<Node>);
    impl Node {
        #[entry_context(init = Tenant(self.0))]
        fn sum(&self, read: impl Fn() -> u32 + Clone + Send + 'static) -> u32 {
            read() + self.1.iter().map(move |child| child.sum(read.clone())).sum::<u32>()
        }
    }
    #[entry_context(init = Tenant(node.0))]
    async fn visit(node: &Node, each: &mut impl FnMut()) {
        each();
        Box::pin(children(node, each)).await;
    }
    async fn children(node: &Node, each: &mut impl FnMut()) {
        for child in &node.1 {
            visit(child, each).await;
        }
    }

    let (tree, mut seen) = (Node(2, vec![Node(3, Vec::new())]), Vec::new());
    assert_eq!(tree.sum(|| tenant() * 10), 50);
    block_on(visit(&tree, &mut || seen.push(tenant())));
    assert_eq!(seen, [2, 3]);
}

#[test]
#[forbid(unused_mut)]
fn a_reference_keeps_its_pattern() {
    #[entry_context(init = Tenant(2))]
    fn twice(mut work: &mut (dyn FnMut() -> Option<u32> + Send)) -> [Option<u32>; 2] {
        [elsewhere(&mut work), elsewhere(work)]
    }

    assert_eq!(twice(&mut peek), [Some(2); 2]);
}
