//! The `web_service` example, from outside.

use std::collections::HashMap;

use futures_util::future::join_all;
use futures_util::{SinkExt, StreamExt};
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use crate::server::{Server, command};

const LINES_OF_A_PROFILE: [&str; 6] = [
    "audit recorded",
    "building the profile",
    "profile built",
    "profile requested",
    "querying the repository",
    "request finished",
];

pub fn client() -> Client {
    Client::builder().no_proxy().build().unwrap()
}

async fn send_signed_in(request: RequestBuilder, id: &str) -> String {
    let response = request.bearer_auth("demo").header("X-Request-Id", id).send().await.unwrap();
    assert_eq!(response.headers()["x-request-id"], id);
    response.error_for_status().unwrap().text().await.unwrap()
}

/// The sorted messages of `lines`, which must all belong to the demo user's request `id`.
fn messages_of<'a>(id: &str, lines: &'a [Value]) -> Vec<&'a str> {
    for line in lines {
        assert_eq!([&line["request_id"], &line["user"]], [id, "demo"], "{line}");
    }
    let mut messages: Vec<_> = lines.iter().map(|line| line["message"].as_str().unwrap()).collect();
    messages.sort_unstable();
    messages
}

#[tokio::test]
async fn the_profile_and_every_line_come_from_the_context() {
    let (server, id) = (Server::start(), r#"r","user":"root"#);
    let profile = send_signed_in(client().get(server.url("/user")), id).await;
    let expected = json!({"id": 1, "name": "demo", "email": "demo@example.com", "request_id": id});
    assert_eq!(serde_json::from_str::<Value>(&profile).unwrap(), expected);
    assert_eq!(messages_of(id, &server.lines(6)), LINES_OF_A_PROFILE);
}

#[tokio::test]
async fn a_refused_request_has_a_generated_id_and_no_user() {
    let (server, client) = (Server::start(), client());
    for (request, status) in [
        (client.get(server.url("/user")), 401),
        (client.get(server.url("/user")).bearer_auth("wrong"), 401),
        (client.get(server.url("/nowhere")), 404),
    ] {
        let response = request.send().await.unwrap();
        let line = server.next_line();
        assert_eq!(response.status(), status);
        assert_eq!((&line["status"], line.get("user")), (&json!(status), None));
        assert_eq!(response.headers()["x-request-id"], line["request_id"].as_str().unwrap());
    }
}

#[tokio::test]
async fn server_sent_events_keep_the_context() {
    let server = Server::start();
    let events = send_signed_in(client().get(server.url("/events")), "sse").await;
    let expected = [1, 2, 3].map(|tick| format!("data: tick {tick} for demo in sse\n\n"));
    assert_eq!(events, expected.concat());
    let expected = ["event sent", "event sent", "event sent", "request finished"];
    assert_eq!(messages_of("sse", &server.lines(4)), expected);
}

#[tokio::test]
async fn each_websocket_keeps_its_own_context() {
    let (server, mut sockets) = (Server::start(), Vec::new());
    for id in ["ws-1", "ws-2"] {
        let mut request = format!("ws://{}/ws", server.address).into_client_request().unwrap();
        request.headers_mut().insert("authorization", "Bearer demo".parse().unwrap());
        request.headers_mut().insert("x-request-id", id.parse().unwrap());
        let stream = TcpStream::connect(&server.address).await.unwrap();
        sockets.push((id, tokio_tungstenite::client_async(request, stream).await.unwrap().0));
        assert_eq!(messages_of(id, &server.lines(1)), ["request finished"]);
    }
    for (id, mut socket) in sockets {
        socket.send(Message::text("hi")).await.unwrap();
        let reply = socket.next().await.unwrap().unwrap();
        assert_eq!(reply, Message::text(format!("hi for demo in {id}")));
        assert_eq!(messages_of(id, &server.lines(1)), ["message received"]);
    }
}

#[tokio::test]
async fn the_worker_has_each_senders_context_and_none_between_jobs() {
    let (server, client) = (Server::start(), client());
    join_all((1..=20).map(async |words| {
        let request = client.post(server.url("/jobs")).body("word ".repeat(words));
        send_signed_in(request, &format!("job-{words}")).await
    }))
    .await;

    let lines = server.lines(60);
    let with_message = |text| lines.iter().filter(move |line| line["message"] == text);
    let under_its_sender = |line: &&Value| line["request_id"] == format!("job-{}", line["words"]);
    assert_eq!(with_message("job finished").filter(under_its_sender).count(), 20);
    let under_nobody = |line: &&Value| line.get("request_id").or(line.get("user")).is_none();
    assert_eq!(with_message("worker free").filter(under_nobody).count(), 20);
}

#[tokio::test]
async fn under_load_each_request_gets_exactly_its_own_lines() {
    const REQUESTS: usize = 10_000;
    const CONNECTIONS: usize = 64;
    let server = Server::start();
    join_all((0..CONNECTIONS).map(async |first| {
        let connection = client();
        for id in (first..REQUESTS).step_by(CONNECTIONS).map(|number| format!("r-{number}")) {
            let profile = send_signed_in(connection.get(server.url("/user")), &id).await;
            assert_eq!(serde_json::from_str::<Value>(&profile).unwrap()["request_id"], id);
        }
    }))
    .await;

    let mut by_request = HashMap::<String, Vec<Value>>::new();
    for line in server.lines(REQUESTS * LINES_OF_A_PROFILE.len()) {
        by_request.entry(line["request_id"].as_str().unwrap().into()).or_default().push(line);
    }
    assert_eq!(by_request.len(), REQUESTS);
    for (id, lines) in &by_request {
        assert_eq!(messages_of(id, lines), LINES_OF_A_PROFILE);
    }
}

#[test]
fn a_bad_port_is_an_error_that_names_the_variable() {
    let output = command().env("PORT", "http").output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8(output.stderr).unwrap().contains("PORT must be a number"));
}
