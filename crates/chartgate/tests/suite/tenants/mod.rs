//! Every route of the real server, with every role of another tenant.

mod fhir;
mod north;
pub mod site;

use std::collections::BTreeSet;

use chartgate_core::{Caller, Role};

use self::north::{Names, POLICY, SECRETS};
use self::site::{Case, Client, Site};

fn cases() -> Vec<Case> {
    let lines = include_str!("routes.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(Case::parse).collect()
}

fn site() -> (Site, Names) {
    let site = Site::start();
    site.gateway.settings().load_policy(&Caller::operator(), POLICY).unwrap();
    let names = Names::make(&site.gateway, "ana");
    (site, names)
}

/// Such as `GET /v1/facts/{}`.
fn route(method: &str, path: &str) -> String {
    let segments = path.split('?').next().unwrap().split('/');
    let segments = segments.map(|segment| if segment.starts_with('{') { "{}" } else { segment });
    format!("{} {}", method.to_uppercase(), Vec::from_iter(segments).join("/"))
}

/// A router tells its paths only in its debugging form.
fn paths(router: impl std::fmt::Debug) -> BTreeSet<String> {
    let text = format!("{router:?}");
    let routes = text.split("fallback_router").next().unwrap();
    routes.split('"').filter(|path| path.starts_with('/')).map(Into::into).collect()
}

#[test]
fn the_walk_knows_every_route_and_tool() {
    let site = Site::start();
    let (agent, mut served) = (site.client("untrusted", None, Some("ana")), BTreeSet::new());
    for (path, operations) in agent.request("GET", "/v1/openapi.json", "").json()["paths"].as_object().unwrap() {
        served.extend(operations.as_object().unwrap().keys().map(|method| route(method, path)));
    }
    for tool in agent.mcp("tools/list", "{}").json()["result"]["tools"].as_array().unwrap() {
        served.insert(route("MCP", tool["name"].as_str().unwrap()));
    }
    for path in paths(chartgate_web::router(chartgate_web::Site::default())) {
        let refusal = agent.request("PATCH", &path.replace(['{', '}'], ""), "");
        let methods = refusal.headers["allow"].to_str().unwrap().split(',').filter(|method| *method != "HEAD");
        served.extend(methods.map(|method| route(method, &path)));
    }
    assert_eq!(Vec::from_iter(paths(chartgate_agents::mcp::router())), ["/mcp"]);
    let known = BTreeSet::from_iter(cases().iter().map(|case| route(&case.method, &case.path)));
    let differences = Vec::from_iter(served.symmetric_difference(&known));
    assert!(differences.is_empty(), "served and not in routes.txt, or the reverse: {differences:#?}");
}

#[test]
fn no_role_of_another_tenant_sees_or_changes_anything_or_learns_that_it_exists() {
    let (site, mut names) = site();
    let mut all = fhir::cases(&site.client("authoritative", Some("north"), None), &mut names);
    all.extend(cases());
    let mut clients = southerners(&site);
    let (nobody, before) = (names.of_nobody(), north::state(&site.gateway, &names));
    let mut faults = Vec::new();
    for case in &all {
        for client in &clients {
            faults.extend(
                fault(case, client, &names, &nobody).map(|fault| format!("{case} by {}: {fault}", client.name)),
            );
        }
        assert_eq!(north::state(&site.gateway, &names), before, "after {case}");
        // Erasing the south's own patient ends the credentials that are bound to her.
        if case.method == "DELETE" {
            clients = southerners(&site);
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));

    // The checks notice someone who is not confined.
    let (unconfined, read) = (site.client("reviewer", None, None), Case::parse("reviewer GET /v1/facts/{fact}"));
    assert!(fault(&read, &unconfined, &names, &nobody).is_some());
    assert_ne!(north::state(&site.gateway, &names), before);
}

/// The south has an `ana` too.
fn southerners(site: &Site) -> Vec<Client<'_>> {
    let south = |who: &str, patient| site.client(who, Some("south"), patient);
    assert!(south("filer", None).request("PUT", "/v1/patients/ana", "{}").is_success());
    let bound = [south("untrusted", Some("north|ana")), south("session", Some("ana"))];
    let roles = Role::ISSUABLE.map(|role| south(role.as_str(), role.needs_patient().then_some("ana")));
    bound.into_iter().chain(roles).chain([south("session", None)]).collect()
}

fn fault(case: &Case, client: &Client<'_>, names: &Names, nobody: &Names) -> Option<String> {
    let answer = client.send(case, names);
    let (status, template) = (answer.status, case.to_string());
    let is_its_door = case.who.ends_with("session") == client.name.starts_with("session");
    // The south has its own `ana`, and a credential that is bound to that name is answered differently for it.
    let is_comparable = names.fill(&template) != nobody.fill(&template)
        && !template.contains("{local}")
        && !(client.name.contains("north|ana")
            && ["{patient}", "{fhir}", "{Patient}"].iter().any(|it| template.contains(it)));
    if let Some(secret) = SECRETS.iter().find(|secret| answer.text.contains(**secret)) {
        Some(format!("it shows {secret}"))
    } else if status >= 500 || (status == 401 && is_its_door && case.status != Some(401)) {
        Some(format!("it got {status}, which tests nothing"))
    } else if case.who.starts_with("store-") && !matches!(status, 401 | 403) {
        Some(format!("it got {status} for the whole store"))
    } else {
        let other = is_comparable.then(|| client.send(case, nobody).status);
        other.filter(|other| *other != status).map(|other| format!("it got {status}, and {other} for nobody"))
    }
}

/// Without this, a request that is merely malformed would pass the walk.
#[test]
fn every_request_of_the_walk_works_for_the_tenant_itself() {
    let (site, mut shared) = site();
    let mut all = fhir::cases(&site.client("authoritative", Some("north"), None), &mut shared);
    all.extend(cases());
    let mut faults = Vec::new();
    for (number, case) in all.iter().enumerate() {
        let may_spoil = case.method != "GET" && !case.path.starts_with("/fhir");
        let names = if may_spoil { &Names::make(&site.gateway, &format!("p{number}")) } else { &shared };
        let (namespace, who) = case.who.strip_prefix("store-").map_or((Some("north"), &*case.who), |who| (None, who));
        let answer = site.client(who, namespace, (who == "untrusted").then_some(&names.0["local"])).send(case, names);
        if !case.status.map_or(answer.is_success(), |status| status == answer.status) {
            faults.push(format!("{case}: {} {:.300}", answer.status, answer.text.rsplit("<main").next().unwrap()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_applications_link_signs_in_a_reviewer_of_its_own_tenant() {
    let (site, _) = site();
    for (namespace, is_shown) in [("north", true), ("south", false)] {
        let app = site.client("admin", Some(namespace), None);
        let answer = app.request("POST", "/v1/sign-in-links", r#"{"reviewer": "nurse"}"#).json();
        let page = site.follow(answer["link"].as_str().unwrap()).request("GET", "/", "");
        assert_eq!((page.status, page.text.contains("Northcott")), (200, is_shown));
    }
}
