//! Every limit of the server. Together they bound its memory.

use std::time::Duration;

/// Further connections wait in the system's backlog.
pub const CONNECTIONS_MAX: usize = 2048;
pub const HEADER_BYTES_MAX: usize = 64 << 10;
/// A JSON body, or one line of a bulk request.
pub const JSON_BYTES_MAX: usize = 1 << 20;
pub const DOCUMENT_BYTES_MAX: usize = chartgate_reader::FILE_BYTES_MAX;
/// One HTTP body or MLLP frame of HL7.
pub const HL7_BYTES_MAX: usize = 16 << 20;
/// Each message is a commit of its own.
pub const HL7_MESSAGES_MAX: usize = 10_000;
pub const MLLP_CONNECTIONS_MAX: usize = 16;
/// A body up to this size needs no share of the budget, so that uploads cannot crowd out ordinary writes.
pub const SMALL_BODY_BYTES: usize = 16 << 10;
/// All larger bodies together.
pub const BODY_BUDGET_BYTES: usize = 128 << 20;
/// One source gets half of these, and half of the bulk requests.
pub const UPLOADS_MAX: usize = 32;
/// Documents with the model at once.
pub const EXTRACTIONS_MAX: usize = 4;
pub const BULK_REQUESTS_MAX: usize = 16;
/// Answers to one bulk request that its client has not read yet.
pub const UNREAD_ANSWER_BYTES_MAX: u64 = 1 << 30;
/// Gateway calls at once, besides the writer's.
pub const CALLS_MAX: usize = 16;
/// Items in a page of a list, and reviews in one request.
pub const PAGE_MAX: usize = 1000;
/// How long a request waits for its turn before it is told to come back.
pub const TURN_WAIT: Duration = Duration::from_secs(10);
/// A scan takes seconds a page, so a document waits longer.
pub const READING_WAIT: Duration = Duration::from_secs(120);
/// How long a client may stall, unless the server's options say otherwise.
pub const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long requests under way get to finish at shutdown.
pub const SHUTDOWN_GRACE: Duration = Duration::from_secs(20);
