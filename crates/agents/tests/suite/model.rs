//! The model client against a server that misbehaves.

use std::time::{Duration, Instant};

use chartgate_agents::{BadUrl, Model, ModelError, ModelOptions, Prompt};
use serde_json::value::RawValue;

use crate::site::{Fake, KEY, Reply, model_at};

fn ask(model: &Model) -> Result<String, ModelError> {
    let schema = RawValue::from_string(r#"{"type": "object"}"#.into()).unwrap();
    model.complete(&Prompt { instructions: "copy", text: "Sodium 139", schema: &schema })
}

#[test]
fn a_request_carries_the_key_and_the_schema_to_the_named_address() {
    let fake = Fake::start(|_, _| Reply::Text("{}".into()));
    for (given, path) in [
        ("", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/openai/chat/completions?api-version=1", "/openai/chat/completions?api-version=1"),
    ] {
        assert_eq!(ask(&model_at(&format!("{}{given}", fake.url), Duration::from_secs(60))).unwrap(), "{}");
        let request = fake.requests().pop().unwrap();
        assert_eq!(request["path"], path);
        assert_eq!(request["authorization"], format!("Bearer {KEY}"));
        assert_eq!(request["response_format"]["type"], "json_schema");
        assert_eq!(request["response_format"]["json_schema"]["schema"]["type"], "object");
    }
    for url in ["localhost:8080", "ftp://localhost", "", "http://"] {
        assert_eq!(Model::new(url, "fake", &ModelOptions::default()).err(), Some(BadUrl::Malformed), "{url}");
    }
}

#[test]
fn rate_limits_and_server_errors_are_waited_out() {
    let fake = Fake::start(|earlier, _| match earlier {
        0 => Reply::RetryAfter(1),
        1 => Reply::Status(503),
        _ => Reply::Text("{}".into()),
    });
    let started = Instant::now();
    assert_eq!(ask(&fake.model()).unwrap(), "{}");
    assert!(started.elapsed() >= Duration::from_secs(1) && fake.requests().len() == 3);
}

#[test]
fn a_model_that_refuses_a_temperature_is_asked_without_one() {
    let fake = Fake::start(|earlier, _| if earlier == 0 { Reply::Status(400) } else { Reply::Text("{}".into()) });
    ask(&fake.model()).unwrap();
    assert_eq!(Vec::from_iter(fake.requests().iter().map(|sent| sent.get("temperature").is_some())), [true, false]);
}

#[test]
fn each_failure_has_its_cause_and_repeats_nothing_that_the_server_said() {
    type Case = (fn() -> Reply, ModelError, usize);
    let cases: [Case; 9] = [
        (|| Reply::Status(429), ModelError::Refused(429), 4),
        (|| Reply::Status(500), ModelError::Refused(500), 4),
        (|| Reply::Status(400), ModelError::Refused(400), 2),
        (|| Reply::Status(401), ModelError::Refused(401), 1),
        (|| Reply::Status(302), ModelError::Refused(302), 1),
        (|| Reply::CutOff, ModelError::CutOff, 1),
        (|| Reply::Body(format!("<html>{KEY}")), ModelError::Nonsense, 1),
        (|| Reply::Body(r#"{"choices": [{"message": {"content": null}}]}"#.into()), ModelError::Nonsense, 1),
        (|| Reply::Text("x".repeat(2 << 20)), ModelError::TooLarge, 1),
    ];
    for (reply, wanted, requests) in cases {
        let fake = Fake::start(move |_, _| reply());
        let error = ask(&fake.model()).unwrap_err();
        assert!(!error.to_string().contains(KEY));
        assert_eq!((error, fake.requests().len()), (wanted, requests));
    }
}

#[test]
fn a_silent_server_times_out() {
    let fake = Fake::start(|_, _| Reply::Silence);
    assert_eq!(ask(&model_at(&fake.url, Duration::from_millis(300))), Err(ModelError::TimedOut));
}

#[test]
fn a_server_that_hangs_up_is_tried_again_and_then_reported() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let model = model_at(&format!("http://{}", listener.local_addr().unwrap()), Duration::from_secs(60));
    let hung_up = std::thread::spawn(move || listener.incoming().take(4).count());
    assert!(matches!(ask(&model), Err(ModelError::Unreachable(_))));
    assert_eq!(hung_up.join().unwrap(), 4);
}
