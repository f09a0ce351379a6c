use chartgate_core::{Caller, Role};
use chartgate_gateway::{Error, Grant, SESSION_LIFETIME, SIGN_IN_LIFETIME};
use jiff::{SignedDuration, Timestamp};

use crate::support::Workspace;

#[test]
fn a_link_works_once_and_a_preview_does_not_use_it() {
    let site = Workspace::start();
    let code = site.beside().credentials().sign_in_code(&Caller::operator(), None, SIGN_IN_LIFETIME).unwrap().token;
    assert_eq!(site.stranger().get(&format!("/sign-in?code={code}")).header("set-cookie"), "");
    let attempt = || site.stranger().post("/sign-in", &[("code", &code)]);
    let mut answers: Vec<_> =
        std::thread::scope(|threads| [(); 4].map(|()| threads.spawn(attempt)).map(|thread| thread.join().unwrap()))
            .into();
    answers.sort_by_key(|answer| answer.status);
    assert_eq!(answers.iter().map(|answer| answer.status).collect::<Vec<_>>(), [303, 401, 401, 401]);
    assert!(answers[0].header("set-cookie").ends_with("HttpOnly; SameSite=Strict"));
    answers[1].shows("chartgate sign-in");
}

#[test]
fn links_and_sessions_expire() {
    let site = Workspace::start();
    let stale = site.gateway.credentials().sign_in_code(&Caller::operator(), None, SignedDuration::ZERO).unwrap().token;
    assert_eq!(site.stranger().post("/sign-in", &[("code", &stale)]).status, 401);
    let expires = site.gateway.credentials().sign_in(&site.code(None)).unwrap().caller.expires.unwrap();
    assert!(expires <= Timestamp::now().checked_add(SESSION_LIFETIME).unwrap());
}

#[test]
fn signing_out_or_revoking_ends_a_session_on_the_server() {
    let site = Workspace::start();
    let (leaving, revoked) = (site.operator(), site.operator());
    assert_eq!(leaving.post("/sign-out", &[]).status, 303);
    assert_eq!((leaving.get("/").status, revoked.get("/").status), (401, 200));
    let (command, operator) = (site.beside(), Caller::operator());
    for credential in command.credentials().list(&operator).unwrap().into_iter().filter(|credential| credential.live) {
        command.credentials().revoke(&operator, credential.caller.credential.unwrap()).unwrap();
    }
    assert_eq!(revoked.get("/").status, 401);
}

#[test]
fn codes_sessions_and_tokens_do_not_stand_in_for_each_other() {
    let site = Workspace::start();
    let admin = site.gateway.issue(&Caller::operator(), &Grant::new("ops", Role::Admin)).unwrap();
    let (code, session) = (site.code(None), site.gateway.credentials().sign_in(&site.code(None)).unwrap().token);
    assert!(
        site.gateway.credentials().authenticate(&code).is_err()
            && site.gateway.credentials().authenticate(&session).is_err()
    );
    assert!(
        site.gateway.credentials().session(&code).is_err() && site.gateway.credentials().session(&admin.token).is_err()
    );
    assert!(
        site.gateway.credentials().sign_in(&session).is_err()
            && site.gateway.credentials().sign_in(&admin.token).is_err()
    );
    assert_eq!(site.operator().get("/v1/patients").status, 401);
    assert!(matches!(
        site.gateway.credentials().sign_in_code(&admin.caller, None, SIGN_IN_LIFETIME),
        Err(Error::Forbidden(_))
    ));
}
