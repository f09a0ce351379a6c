//! Signing in and out. The cookie holds a session's secret, and forms hold a token derived from it.

use axum::Extension;
use axum::extract::{RawQuery, Request, State};
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use chartgate_core::sha256_hex;
use chartgate_gateway::{Error, Gateway, SESSION_LIFETIME};
use chartgate_server::{App, Problem, Result};
use maud::html;

use crate::Site;
use crate::parts::shell;
use crate::visit::{Fields, Visit};

const FORM_BYTES_MAX: usize = 1024;

/// Opening a link uses nothing up, since chat and mail programs open links to preview them. Its form does.
pub(crate) async fn welcome(RawQuery(query): RawQuery) -> Response {
    let fields = Fields::parse([query.unwrap_or_default().as_bytes()]);
    let Some(code) = fields.get("code") else { return shell::signed_out("Sign in") };
    shell::alone(
        "Sign in",
        html! {
            p { "This link works once." }
            form method="post" action="/sign-in" data-automatic {
                input type="hidden" name="code" value=(code);
                button.primary { "Open the workspace" }
            }
        },
    )
}

pub(crate) async fn sign_in(State(app): State<App>, Extension(site): Extension<Site>, request: Request) -> Response {
    let signed_in = async {
        let body = app.read_body(request.into_body(), FORM_BYTES_MAX).await?;
        let code = Fields::parse([body.as_ref()]).get("code").unwrap_or_default().to_owned();
        app.call(move |gateway| match gateway.credentials().sign_in(&code) {
            Ok(session) => {
                let cookie = cookie(gateway, &site, &session.token, SESSION_LIFETIME.as_secs());
                Ok(([(SET_COOKIE, cookie)], Redirect::to("/")).into_response())
            }
            Err(Error::Unauthenticated) => {
                Ok((StatusCode::UNAUTHORIZED, shell::signed_out("This link is used or has expired")).into_response())
            }
            Err(error) => Err(error),
        })
        .await
    };
    signed_in.await.unwrap_or_else(shell::failure)
}

pub(crate) fn sign_out(visit: &Visit<'_>) -> Result<Response> {
    visit.gateway.credentials().revoke(&visit.caller, visit.caller.credential.unwrap_or_default())?;
    // The browser's cache holds pictures of pages.
    let headers = [("set-cookie", cookie(visit.gateway, visit.site, "", 0)), ("clear-site-data", r#""cache""#.into())];
    Ok((headers, Redirect::to("/sign-in")).into_response())
}

pub(crate) fn secret<'a>(gateway: &Gateway, site: &Site, headers: &'a HeaderMap) -> Result<&'a str> {
    let name = cookie_name(gateway, site);
    let pairs = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
    let mut values = pairs.filter_map(|pair| pair.trim().strip_prefix(&name)?.strip_prefix('='));
    values.next().ok_or_else(|| Problem::from(Error::Unauthenticated))
}

pub(crate) fn form_token(secret: &str) -> String {
    sha256_hex(format!("form token {secret}").as_bytes())
}

fn cookie(gateway: &Gateway, site: &Site, value: &str, seconds: i64) -> String {
    let secure = if site.is_secure() { "; Secure" } else { "" };
    format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}", cookie_name(gateway, site))
}

/// Cookies ignore ports, so two stores on one machine need two names.
fn cookie_name(gateway: &Gateway, site: &Site) -> String {
    let store = sha256_hex(gateway.store().id().as_bytes()).split_off(56);
    format!("{}chartgate-{store}", if site.is_secure() { "__Host-" } else { "" })
}
