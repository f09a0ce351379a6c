//! A route with its description. Shapes are written as `schemas.toml` explains.

use axum::handler::Handler;
use axum::routing::{MethodRouter, delete, get, post, put};

use crate::App;
use crate::body::JSON;

pub(super) struct Route {
    pub method: &'static str,
    pub path: &'static str,
    pub summary: &'static str,
    pub handler: MethodRouter<App>,
    pub parameters: Vec<Parameter>,
    /// Media types with their shapes.
    pub takes: Vec<(&'static str, &'static str)>,
    /// Nothing for a route that answers 204.
    pub gives: Vec<(&'static str, &'static str)>,
    pub creates: bool,
    pub needs_token: bool,
}

pub(super) struct Parameter {
    pub place: &'static str,
    pub name: &'static str,
    pub shape: &'static str,
    pub about: &'static str,
}

impl Route {
    pub fn get<T: 'static>(path: &'static str, handler: impl Handler<T, App>, summary: &'static str) -> Self {
        Self::new("get", path, get(handler), summary)
    }

    pub fn post<T: 'static>(path: &'static str, handler: impl Handler<T, App>, summary: &'static str) -> Self {
        Self::new("post", path, post(handler), summary)
    }

    pub fn put<T: 'static>(path: &'static str, handler: impl Handler<T, App>, summary: &'static str) -> Self {
        Self::new("put", path, put(handler), summary)
    }

    pub fn delete<T: 'static>(path: &'static str, handler: impl Handler<T, App>, summary: &'static str) -> Self {
        Self::new("delete", path, delete(handler), summary)
    }

    pub fn query(mut self, name: &'static str, shape: &'static str, about: &'static str) -> Self {
        self.parameters.push(Parameter { place: "query", name, shape, about });
        self
    }

    pub fn header(mut self, name: &'static str, about: &'static str) -> Self {
        self.parameters.push(Parameter { place: "header", name, shape: "string?", about });
        self
    }

    pub fn limited(self) -> Self {
        self.query("limit", "integer?", "At most this many; the default and the most is 1,000")
    }

    pub fn paged(self) -> Self {
        self.query("cursor", "string?", "The `next` of the page before").limited()
    }

    pub fn takes(self, shape: &'static str) -> Self {
        self.takes_as(JSON, shape)
    }

    pub fn takes_as(mut self, media_type: &'static str, shape: &'static str) -> Self {
        self.takes.push((media_type, shape));
        self
    }

    pub fn gives(self, shape: &'static str) -> Self {
        self.gives_as(JSON, shape)
    }

    pub fn gives_as(mut self, media_type: &'static str, shape: &'static str) -> Self {
        self.gives.push((media_type, shape));
        self
    }

    /// It answers 201.
    pub fn creates(self, shape: &'static str) -> Self {
        Self { creates: true, ..self.gives(shape) }
    }

    pub fn open(self) -> Self {
        Self { needs_token: false, ..self }
    }

    fn new(method: &'static str, path: &'static str, handler: MethodRouter<App>, summary: &'static str) -> Self {
        let (parameters, takes, gives) = Default::default();
        Self { method, path, summary, handler, parameters, takes, gives, creates: false, needs_token: true }
    }
}
