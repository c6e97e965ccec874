//! tonic's server.

use std::marker::PhantomData;
use std::net::SocketAddr;

use context_check_programs::read;
use futures_util::stream::{self, BoxStream, StreamExt};
use tonic::service::InterceptorLayer;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

use self::generated::speaker_client::SpeakerClient;
use self::generated::speaker_server::{Speaker, SpeakerServer};
use crate::serving::{Value, layer, listen, types};

mod generated {
    include!(concat!(env!("OUT_DIR"), "/test.Speaker.rs"));
}

/// Reads one type in the method, and another in the stream that it returns.
struct Reader<InMethod, InStream>(PhantomData<(InMethod, InStream)>);

#[tonic::async_trait]
impl<InMethod: Value, InStream: Value> Speaker for Reader<InMethod, InStream> {
    type WordsStream = BoxStream<'static, Result<String, Status>>;

    async fn words(&self, _: Request<String>) -> Result<Response<Self::WordsStream>, Status> {
        let word = |_| read::<InStream>().to_string(); // error: B
        let words = stream::iter(0..read::<InMethod>()).map(word);
        Ok(Response::new(words.map(Ok).boxed()))
    }
}

fn service<InMethod: Value, InStream: Value>() -> SpeakerServer<Reader<InMethod, InStream>> {
    SpeakerServer::new(Reader(PhantomData))
}

fn intercept<T: Value>(request: Request<()>) -> Result<Request<()>, Status> {
    read::<T>(); // error: A
    Ok(request)
}

async fn ask(address: SocketAddr) {
    let mut client = SpeakerClient::connect(format!("http://{address}")).await.unwrap();
    let mut words = client.words(String::new()).await.expect("no answer").into_inner();
    assert_eq!(words.message().await.ok().flatten().as_deref(), Some("1"), "no answer");
}

#[tokio::test]
async fn layers_cover_interceptors_methods_and_streams() {
    types!(A, B);
    let (listener, address) = listen().await;
    let server = Server::builder().layer(layer::<A>()).layer(InterceptorLayer::new(intercept::<A>));
    let server = server.layer(layer::<B>()).add_service(service::<A, B>());
    tokio::spawn(server.serve_with_incoming(TcpIncoming::from(listener)));
    ask(address).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn a_method_lacks_its_layer() {
    types!(A, B);
    let (listener, address) = listen().await;
    let server = Server::builder().layer(layer::<B>()).add_service(service::<A, B>()); // error: A
    tokio::spawn(server.serve_with_incoming(TcpIncoming::from(listener)));
    ask(address).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn a_stream_lacks_its_layer() {
    types!(A, B);
    let (listener, address) = listen().await;
    let server = Server::builder().layer(layer::<A>()).add_service(service::<A, B>());
    tokio::spawn(server.serve_with_incoming(TcpIncoming::from(listener)));
    ask(address).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn an_interceptor_stands_outside_its_layer() {
    types!(A);
    let (listener, address) = listen().await;
    let server = Server::builder().layer(InterceptorLayer::new(intercept::<A>));
    let server = server.layer(layer::<A>()).add_service(service::<A, A>());
    tokio::spawn(server.serve_with_incoming(TcpIncoming::from(listener)));
    ask(address).await;
}
