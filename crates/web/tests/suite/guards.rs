use chartgate_core::Caller;
use chartgate_web::{Origin, Site};

use crate::support::Workspace;

const NEW: &[(&str, &str)] = &[("identifier", "p1")];

#[test]
fn a_change_needs_this_sessions_token_and_this_origin() {
    let site = Workspace::start();
    let browser = site.operator();
    for token in [String::new(), site.operator().token] {
        let mut forged = browser.clone();
        forged.token = token;
        assert_eq!(forged.post("/patients", NEW).status, 403);
        assert_eq!(forged.upload("/upload", &[("patient", "p1")], "text").status, 403);
    }
    // Another port on this machine is another origin, though it gets the cookie.
    for (name, value) in [
        ("origin", "https://other.example"),
        ("origin", "null"),
        ("origin", "http://127.0.0.1:1"),
        ("sec-fetch-site", "same-site"),
    ] {
        assert_eq!(browser.with(name, value).post("/patients", NEW).status, 403, "{value}");
        assert_eq!(site.stranger().with(name, value).post("/sign-in", &[("code", &site.code(None))]).status, 403);
    }
    assert_eq!(browser.get(&format!("/patients?identifier=p1&token={}", browser.token)).status, 405);
    assert!(site.gateway.patients().get(&Caller::operator(), "p1").unwrap().is_none());
    assert_eq!(
        browser.with("origin", &site.url).with("sec-fetch-site", "same-origin").post("/patients", NEW).status,
        303
    );
}

#[test]
fn a_foreign_host_gets_nothing() {
    let site = Workspace::start();
    let browser = site.operator();
    for host in ["rebound.example", "localhost.rebound.example:8417", "127.0.0.1.rebound.example"] {
        for path in ["/", "/sign-in"] {
            assert_eq!(browser.with("host", host).get(path).shows("--public-url").status, 421, "{host}");
        }
    }
    for host in ["LOCALHOST:9000", "[::1]:8417"] {
        assert_eq!(browser.with("host", host).get("/").status, 200, "{host}");
    }
}

#[test]
fn a_public_origin_works_whether_or_not_the_proxy_keeps_the_host() {
    let site = Workspace::at(Site { public: Some("HTTPS://Records.Example:443/".parse().unwrap()), secure: false });
    let proxied = site.stranger().with("origin", "https://records.example");
    let answer = proxied.post("/sign-in", &[("code", &site.code(None))]);
    assert!(answer.header("set-cookie").starts_with("__Host-") && answer.header("set-cookie").ends_with("; Secure"));
    let browser = proxied.sign_in(&site.code(None));
    assert_eq!(browser.post("/patients", NEW).status, 303);
    assert_eq!(browser.with("host", "records.example").post("/patients", &[("identifier", "p2")]).status, 303);
    assert_eq!(browser.with("host", "other.example").get("/").status, 421);
    for wrong in
        ["records.example", "ftp://records.example", "https://records.example/app", "https://me@records.example"]
    {
        assert!(wrong.parse::<Origin>().is_err(), "{wrong}");
    }
}

#[test]
fn every_answer_forbids_foreign_and_inline_content() {
    let site = Workspace::start();
    for answer in [site.operator().get("/"), site.stranger().get("/"), site.operator().get("/fact?id=x")] {
        let policy = answer.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
        assert!(!policy.contains("unsafe") && !policy.contains('*') && !policy.contains("data:"));
        assert_eq!(answer.header("cache-control"), "no-store");
        answer.lacks("style=").lacks("http://").lacks("https://");
    }
}
