//! Every kind of signature takes the attributes.

use std::fmt::Display;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use context_runtime::{entry_context, with_context};
use context_tests::{Request, deep_chain, id, id_later};
use futures::executor::block_on;
use futures::future::BoxFuture;

#[tokio::test]
#[entry_context(init = Request(1))]
async fn generics_and_impl_trait() {
    #[with_context(Request)]
    async fn generic<'a, T, const N: usize>(
        items: &'a [T; N],
        _: &str,
        show: impl Fn(&T) -> String,
    ) -> &'a T
    where
        T: Display + 'a,
    {
        assert_eq!(show(&items[0]), items[0].to_string());
        &items[id_later().await as usize]
    }
    #[with_context(Request)]
    async fn nested() -> Result<impl Iterator<Item = impl Display>, ()> {
        Ok([id()].into_iter())
    }
    #[with_context(Request)]
    async fn higher_ranked() -> impl Fn(&str) -> &str {
        |text| &text[id() as usize..]
    }
    #[with_context(Request)]
    fn precise<T: Display>(value: T, _unrelated: &str) -> impl Display + use<T> {
        format!("{value}{}", id())
    }
    #[with_context(Request)]
    async fn precise_later<T: Display>(value: T, _unrelated: &str) -> impl Display + use<T> {
        value
    }

    assert_eq!(*generic::<u8, 2, _>(&[5, 6], "", u8::to_string).await, 6);
    assert_eq!(nested().await.unwrap().next().unwrap().to_string(), "1");
    assert_eq!(higher_ranked().await("ab"), "b");
    let outlives = (precise(2, &0.to_string()), precise_later(3, &0.to_string()).await);
    assert_eq!(format!("{} {}", outlives.0, outlives.1), "21 3");
}

#[test]
fn functions_that_never_return() {
    #[entry_context(init = Request(1))]
    fn plain() -> ! {
        panic!("{}", id())
    }
    #[entry_context(init = Request(2))]
    async fn suspending() -> ! {
        panic!("{}", id_later().await)
    }
    assert_eq!(crate::panic_message(|| -> u8 { plain() }), "1");
    assert_eq!(
        crate::panic_message(|| block_on(async {
            let _: u8 = suspending().await;
        })),
        "2"
    );
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn the_return_type_guides_coercions() {
    #[with_context(Request)]
    async fn boxed(early: bool) -> Result<Box<dyn Fn(u64) -> u64>, Box<dyn std::error::Error>> {
        if early {
            return Ok(Box::new(|n| n + id()));
        }
        let base: u64 = "10".parse()?;
        Ok(Box::new(move |n| n + base))
    }
    assert_eq!((boxed(true).await.unwrap()(1), boxed(false).await.unwrap()(1)), (2, 11));
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn patterns_and_attributes() {
    struct Point {
        x: u64,
        y: u64,
    }
    #[with_context(Request)]
    async fn patterns(
        Point { x, y: mut renamed }: Point,
        whole @ [first, ..]: [u64; 2],
        (Ok(either) | Err(either)): Result<u64, u64>,
        #[cfg(any())] absent: u8,
        #[allow(unused_variables)] r#type: u8,
    ) -> u64 {
        #![allow(unused_mut)]
        let mut never_changed = id();
        renamed += never_changed;
        x + renamed + whole[1] + first + either
    }
    assert_eq!(patterns(Point { x: 1, y: 2 }, [3, 4], Err(5), 0).await, 16);
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn every_receiver() {
    #[derive(Clone)]
    struct Counter(u64);
    #[with_context(Request)]
    impl Counter {
        async fn shared(&self, _other: &str) -> &u64 {
            &self.0
        }
        async fn exclusive(&mut self) -> &mut u64 {
            self.0 += id();
            &mut self.0
        }
        async fn owned(mut self) -> Self {
            macro_rules! bump {
                () => {
                    self.0 += id()
                };
            }
            bump!();
            self
        }
        async fn boxed(self: Box<Self>) -> u64 {
            self.0 + id()
        }
        async fn counted(self: &Arc<Self>) -> u64 {
            self.0 + id()
        }
        async fn local(self: Rc<Self>) -> u64 {
            self.0 + id()
        }
        fn pinned(self: Pin<&mut Self>) -> u64 {
            self.0 + id()
        }
        fn new() -> Self {
            Self(id())
        }
    }

    let mut counter = Counter::new().owned().await;
    *counter.exclusive().await += 1;
    assert_eq!(*counter.shared("").await, 4);
    assert_eq!(Box::new(counter.clone()).boxed().await, 5);
    assert_eq!(Arc::new(counter.clone()).counted().await, 5);
    assert_eq!(Rc::new(counter.clone()).local().await, 5);
    assert_eq!(Pin::new(&mut counter).pinned(), 5);
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn recursion() {
    #[with_context(Request)]
    fn plain(depth: u64) -> u64 {
        if depth == 0 { id() } else { plain(depth - 1) + 1 }
    }
    #[with_context(Request)]
    async fn even(depth: u64) -> u64 {
        if depth == 0 { id_later().await } else { Box::pin(odd(depth - 1)).await + 1 }
    }
    #[with_context(Request)]
    async fn odd(depth: u64) -> u64 {
        if depth > 1 { Box::pin(odd(depth - 2)).await + 2 } else { even(0).await + depth }
    }
    #[with_context]
    fn boxed(depth: u64, #[context] request: &Request) -> BoxFuture<'static, u64> {
        Box::pin(async move { if depth == 0 { request.0 } else { boxed(depth - 1).await + 1 } })
    }
    assert_eq!((plain(3), tokio::spawn(even(4)).await.unwrap(), boxed(3).await), (4, 5, 4));
}

#[test]
fn set_up_and_the_returned_future_both_see_an_entrys_value() {
    #[entry_context(init = Request(2))]
    fn entry() -> BoxFuture<'static, (u64, u64)> {
        let early = id();
        Box::pin(async move { (early, id_later().await) })
    }
    assert_eq!(block_on(context_runtime::scope(Request(1), entry())), (2, 2));
}

#[test]
fn the_callers_location_is_kept() {
    #[entry_context(init = Request(1))]
    #[track_caller]
    fn line() -> u32 {
        std::panic::Location::caller().line()
    }
    assert_eq!(line(), line!());
}

#[test]
fn functions_written_by_macro_rules() {
    macro_rules! write_it {
        ($(#[$attribute:meta])* $vis:vis fn $name:ident($argument:ident: $ty:ty) -> $output:ty $body:block, $context:ty, $init:expr) => {
            $(#[$attribute])*
            #[entry_context(init = $init)]
            $vis async fn $name($argument: $ty, #[context] _read: &$context, #[context] _maybe: Option<&$context>) -> $output $body
        };
    }
    write_it!(
        #[inline]
        pub fn made(n: u64) -> u64 {
            [n].map(|n| n + id())[0]
        },
        Request,
        Request(n)
    );
    assert_eq!(block_on(made(2)), 4);
}

#[tokio::test]
async fn twenty_annotated_functions_nest_across_crates() {
    assert_eq!(tokio::spawn(deep_chain(1)).await.unwrap(), 18);
}
