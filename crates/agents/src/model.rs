//! A client of any server with OpenAI's chat completions.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::endpoint::{BadUrl, Endpoint, failure};

const ATTEMPTS: u32 = 4;
const WAIT_MAX: Duration = Duration::from_secs(60);
const REPLY_BYTES_MAX: u64 = 1 << 20;
/// Room for a packet's claims, and for a model that reasons first.
const REPLY_TOKENS_MAX: u32 = 4096;

pub struct Model {
    name: String,
    endpoint: Endpoint,
    first_wait: Duration,
}

pub struct ModelOptions {
    pub key: Option<String>,
    /// For one request.
    pub timeout: Duration,
    /// Before the first retry; it doubles after each.
    pub first_wait: Duration,
}

pub struct Prompt<'a> {
    pub instructions: &'a str,
    pub text: &'a str,
    /// A JSON Schema for the reply, as text: a model writes fields in the order in which they are listed.
    pub schema: &'a serde_json::value::RawValue,
}

/// None repeats what the server said, which could quote a patient's data or the key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error("the model's server cannot be reached ({0}); check that it runs, and --model-url")]
    Unreachable(String),
    #[error("the model did not answer in time; raise --model-timeout")]
    TimedOut,
    #[error("the model's server answered {0}; {remedy}", remedy = remedy(*.0))]
    Refused(u16),
    #[error("the model's reply was cut off; give its server a longer context")]
    CutOff,
    #[error("the model's reply is larger than {REPLY_BYTES_MAX} bytes")]
    TooLarge,
    #[error("the reply is not the JSON that was asked for; check that the server follows `response_format`")]
    Nonsense,
}

/// A failure, with how long the server asks to be left alone.
struct Failed(ModelError, Option<Duration>);

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    messages: Value,
    response_format: Format<'a>,
    max_completion_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<u8>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    json_schema: Schema<'a>,
}

#[derive(Serialize)]
struct Schema<'a> {
    name: &'a str,
    strict: bool,
    schema: &'a serde_json::value::RawValue,
}

#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<String>,
}

impl Model {
    /// `url` is a host alone, a base such as `https://HOST/v1`, or the whole address of chat completions.
    pub fn new(url: &str, name: &str, options: &ModelOptions) -> Result<Self, BadUrl> {
        let path = |base: &str| match base {
            "" => "/v1/chat/completions".to_owned(),
            base => format!("{}/chat/completions", base.trim_end_matches("/chat/completions")),
        };
        let endpoint = Endpoint::new(url, path, options.key.as_deref(), options.timeout)?;
        Ok(Self { name: name.to_owned(), endpoint, first_wait: options.first_wait })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text of a whole reply. Rate limits, server errors and broken connections are tried again.
    pub fn complete(&self, prompt: &Prompt<'_>) -> Result<String, ModelError> {
        let mut request = Request {
            model: &self.name,
            messages: json!([
                { "role": "system", "content": prompt.instructions },
                { "role": "user", "content": prompt.text },
            ]),
            response_format: Format { json_schema: Schema { name: "reply", strict: true, schema: prompt.schema } },
            max_completion_tokens: REPLY_TOKENS_MAX,
            temperature: Some(0),
        };
        let mut retries = (0..ATTEMPTS - 1).map(|retry| self.first_wait * (1 << retry));
        loop {
            let Failed(error, asked) = match self.attempt(&request) {
                Ok(text) => return Ok(text),
                Err(failed) => failed,
            };
            // Reasoning models refuse any temperature but their own.
            if error == ModelError::Refused(400) && request.temperature.take().is_some() {
                continue;
            }
            let passing = matches!(error, ModelError::Unreachable(_) | ModelError::Refused(408 | 429 | 500..));
            let wait = retries.next().filter(|_| passing).ok_or(error)?;
            std::thread::sleep(asked.unwrap_or(wait).min(WAIT_MAX));
        }
    }

    fn attempt(&self, request: &Request<'_>) -> Result<String, Failed> {
        let body = serde_json::to_vec(request).map_err(|_| Failed(ModelError::Nonsense, None))?;
        let mut response = self.endpoint.post(&body, &[])?;
        if !response.status().is_success() {
            let asked = response.headers().get("retry-after").and_then(|wait| wait.to_str().ok()?.parse().ok());
            return Err(Failed(ModelError::Refused(response.status().as_u16()), asked.map(Duration::from_secs)));
        }
        let bytes = response.body_mut().with_config().limit(REPLY_BYTES_MAX).read_to_vec()?;
        let choice = serde_json::from_slice(&bytes).ok().and_then(|mut reply: Completion| reply.choices.pop());
        match choice {
            Some(choice) if choice.finish_reason.as_deref() == Some("length") => Err(Failed(ModelError::CutOff, None)),
            choice => choice.and_then(|choice| choice.message.content).ok_or(Failed(ModelError::Nonsense, None)),
        }
    }
}

impl Default for ModelOptions {
    fn default() -> Self {
        Self { key: None, timeout: Duration::from_secs(300), first_wait: Duration::from_secs(1) }
    }
}

impl ModelError {
    /// Whether it is about one reply, so that other prompts are still worth sending.
    pub(crate) fn is_about_reply(&self) -> bool {
        matches!(self, Self::CutOff | Self::TooLarge | Self::Nonsense)
    }
}

impl From<ureq::Error> for Failed {
    fn from(error: ureq::Error) -> Self {
        let error = match error {
            ureq::Error::BodyExceedsLimit(_) => ModelError::TooLarge,
            ureq::Error::Timeout(stage) if stage != ureq::Timeout::Connect => ModelError::TimedOut,
            error => ModelError::Unreachable(failure(&error)),
        };
        Self(error, None)
    }
}

fn remedy(status: u16) -> &'static str {
    match status {
        300..=399 => "redirects are not followed, so give the final address in --model-url",
        401 | 403 => "put its key in CHARTGATE_MODEL_KEY",
        404 | 405 => "check --model-url and --model",
        408 | 429 | 500.. => "it is busy or failing, so try again later",
        _ => "check --model, and that the server takes a JSON schema in `response_format`",
    }
}
