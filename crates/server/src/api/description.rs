//! Tells `aide` about our extractors and responses. It reads the rest of the OpenAPI document from each handler's types.

use std::sync::OnceLock;

use aide::axum::ApiRouter;
use aide::generate::{GenContext, in_context};
use aide::openapi::{self, MediaType, OpenApi, Operation, ReferenceOr, SchemaObject, SecurityScheme, StatusCode};
use aide::operation::{ParamLocation, add_parameters, parameters_from_schema};
use aide::transform::TransformOperation;
use aide::{OperationInput, OperationOutput};
use axum::Router;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, json_schema};

use crate::body::{Created, JSON};
use crate::problem::{PROBLEM_JSON, ProblemDocument};
use crate::{App, Bearer, Json, Problem};

/// Set once the router is made.
pub(super) static DOCUMENT: OnceLock<OpenApi> = OnceLock::new();

/// The schema of a body that is not text.
#[derive(JsonSchema)]
#[schemars(inline, description = "", extend("format" = "binary"))]
pub(super) struct File(#[expect(dead_code)] String);

/// The schema of a body that is any JSON object.
pub(super) type Object = serde_json::Map<String, serde_json::Value>;

/// For handlers that read or write a raw body, whose types do not say what it holds.
pub(super) trait RawBodies {
    fn takes<T: JsonSchema>(self, media_type: &str) -> Self;
    fn gives<T: JsonSchema>(self, media_type: &str) -> Self;
}

/// Makes the router, and the document that describes it.
pub(super) fn describe(routes: fn() -> ApiRouter<App>) -> Router<App> {
    // aide's default dialect is not that of OpenAPI 3.1.
    in_context(|context| context.schema = settings().into_generator());
    let mut document = OpenApi::default();
    let router = routes().finish_api_with(&mut document, |mut api| {
        for (path, item) in api.inner_mut().paths.iter_mut().flat_map(|paths| &mut paths.paths) {
            for (method, operation) in item.as_item_mut().into_iter().flat_map(aide::util::iter_operations_mut) {
                in_context(|context| complete(context, method, path, operation));
            }
        }
        let (scheme, (bearer_format, description, extensions)) = ("bearer".into(), Default::default());
        api.title("chartgate")
            .version(env!("CARGO_PKG_VERSION"))
            .security_scheme("token", SecurityScheme::Http { scheme, bearer_format, description, extensions })
    });
    DOCUMENT.get_or_init(|| document);
    router
}

/// Adds what every operation has: an id, the parameters in its path, and errors as problem documents.
fn complete(context: &mut GenContext, method: &str, path: &str, operation: &mut Operation) {
    let words = path.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !matches!(*word, "" | "v1"));
    operation.operation_id = Some(Vec::from_iter([method].into_iter().chain(words)).join("_"));
    for name in path.rsplit('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
        let kind = if matches!(name, "patient" | "document" | "question") { "string" } else { "integer" };
        let schema = json_schema!({ "properties": { name: { "type": kind } }, "required": [name] });
        let parameters = parameters_from_schema(context, schema, ParamLocation::Path);
        operation.parameters.splice(..0, parameters.into_iter().map(ReferenceOr::Item));
    }
    let failure = response("Not done", PROBLEM_JSON, response_schema::<ProblemDocument>(context));
    operation.responses.get_or_insert_default().default = Some(ReferenceOr::Item(failure));
}

fn settings() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into())
}

/// A type that is used in both directions is described as requests have it, since they require fewer fields.
fn request_schema<T: JsonSchema>(context: &mut GenContext) -> Schema {
    let mut generator = settings().for_deserialize().into_generator();
    let schema = generator.subschema_for::<T>();
    context.schema.definitions_mut().extend(generator.take_definitions(false));
    schema
}

fn response_schema<T: JsonSchema>(context: &mut GenContext) -> Schema {
    let mut generator = settings().for_serialize().into_generator();
    *generator.definitions_mut() = context.schema.take_definitions(false);
    let schema = generator.subschema_for::<T>();
    *context.schema.definitions_mut() = generator.take_definitions(false);
    schema
}

fn content(json_schema: Schema) -> MediaType {
    MediaType { schema: Some(SchemaObject { json_schema, example: None, external_docs: None }), ..MediaType::default() }
}

fn response(description: &str, media_type: &str, schema: Schema) -> openapi::Response {
    let content = [(media_type.into(), content(schema))].into();
    openapi::Response { description: description.into(), content, ..openapi::Response::default() }
}

fn add_request_body(operation: &mut Operation, media_type: &str, schema: Schema) {
    let empty = || ReferenceOr::Item(openapi::RequestBody { required: true, ..Default::default() });
    if let ReferenceOr::Item(body) = operation.request_body.get_or_insert_with(empty) {
        body.content.insert(media_type.into(), content(schema));
    }
}

fn add_response(operation: &mut Operation, status: u16, media_type: &str, schema: Schema) {
    let responses = &mut operation.responses.get_or_insert_default().responses;
    let empty = || ReferenceOr::Item(openapi::Response { description: "Done".into(), ..Default::default() });
    if let ReferenceOr::Item(response) = responses.entry(StatusCode::Code(status)).or_insert_with(empty) {
        response.content.insert(media_type.into(), content(schema));
    }
}

/// Describes an optional header of text.
pub(super) fn add_header(context: &mut GenContext, operation: &mut Operation, name: &str, about: &str) {
    let schema = json_schema!({ "properties": { name: { "type": "string", "description": about } } });
    let header = parameters_from_schema(context, schema, ParamLocation::Header);
    add_parameters(context, operation, header);
}

impl RawBodies for TransformOperation<'_> {
    fn takes<T: JsonSchema>(mut self, media_type: &str) -> Self {
        add_request_body(self.inner_mut(), media_type, in_context(request_schema::<T>));
        self
    }

    fn gives<T: JsonSchema>(mut self, media_type: &str) -> Self {
        add_response(self.inner_mut(), 200, media_type, in_context(response_schema::<T>));
        self
    }
}

impl OperationInput for Bearer {
    fn operation_input(_: &mut GenContext, operation: &mut Operation) {
        operation.security.push([("token".into(), Vec::new())].into());
    }
}

impl<T: JsonSchema> OperationInput for Json<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        add_request_body(operation, JSON, request_schema::<T>(context));
    }
}

type Responses = Vec<(Option<StatusCode>, openapi::Response)>;

impl<T: JsonSchema> OperationOutput for Json<T> {
    type Inner = T;

    fn inferred_responses(context: &mut GenContext, _: &mut Operation) -> Responses {
        vec![(Some(StatusCode::Code(200)), response("Done", JSON, response_schema::<T>(context)))]
    }
}

impl<T: JsonSchema> OperationOutput for Created<T> {
    type Inner = T;

    fn inferred_responses(context: &mut GenContext, _: &mut Operation) -> Responses {
        vec![(Some(StatusCode::Code(201)), response("Done", JSON, response_schema::<T>(context)))]
    }
}

impl OperationOutput for Problem {
    type Inner = Self;
}
