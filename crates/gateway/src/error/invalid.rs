//! The causes of [`Error::Invalid`](super::Error::Invalid).

use chartgate_core::{FactId, Finding, MappingError, Role};
use jiff::civil::Date;

/// The request cannot be carried out as it is written.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is described by its message")]
pub enum Invalid {
    /// A write, a claim or a request for an action does not parse. The text says where.
    #[error("{0}")]
    Malformed(String),
    #[error("{what} is one line of 1 to {bytes_max} bytes, with no space at either end")]
    Label { what: &'static str, bytes_max: usize },
    #[error("{what} has 1 to {bytes_max} bytes; split a longer one")]
    Text { what: &'static str, bytes_max: usize },
    #[error("{what} has at most {bytes_max} bytes")]
    TooLong { what: &'static str, bytes_max: usize },
    #[error("the cursor is not one that this {of} gave")]
    Cursor { of: &'static str },
    #[error("the period ends before it starts")]
    Period,
    #[error("{0} could not be encoded")]
    Unencodable(&'static str),

    // Credentials
    #[error("the lifetime is out of range")]
    Lifetime,
    #[error("a namespace has no `|`, which would put its patients inside another one")]
    NamespaceSeparator,
    #[error("`operator` is the person who holds the store's key; choose another name or role")]
    ReservedName,
    #[error("the {} role is bound to one patient; name the patient", .0.as_str())]
    RoleNeedsPatient(Role),

    // Patients
    #[error("a birth date is between {year_min} and today")]
    BirthDate { year_min: i16 },
    #[error("several authorities have a patient with that identifier; write it as AUTHORITY|VALUE")]
    AmbiguousIdentifier,
    #[error("the patient would have more than {max} identifiers")]
    TooManyIdentifiers { max: usize },
    #[error("a patient's details are not taken from a model")]
    PatientFromModel,
    #[error("it describes the patient {identifier}, not the one named; name them, or merge the two")]
    DescribesOtherPatient { identifier: String },
    #[error("the duplicate has absorbed another patient; merge the other way, or undo that first")]
    DuplicateHasMerges,
    #[error("their birth dates differ; if they are one person, correct the wrong one first")]
    BirthDatesDiffer,

    // Documents
    #[error("{day} {fault}, so it cannot be the collection date")]
    CollectionDate { day: Date, fault: &'static str },
    #[error("no {which} date was read from the document; give the date itself")]
    DateNotRead { which: &'static str },
    #[error("the document is already this patient's")]
    MoveToSamePatient,
    #[error("the attachment was not read")]
    AttachmentNotRead,
    #[error("the attachment is not preserved: its name or birth date is not this patient's")]
    AttachmentOfOtherPerson,

    // Review
    /// The checks refuse a reviewer's values, with these findings.
    #[error("{}", blocking_messages(.0))]
    Refused(Vec<Finding>),
    #[error("{test} is measured, and this value is neither a number nor a known word")]
    NotANumber { test: String },
    #[error("a place is a box on a page of the document that a result cites")]
    Place,
    #[error("no row of a document comes near this write")]
    NoNearRow,
    #[error("a correction cannot move a write to another patient")]
    CorrectionChangesPatient,
    #[error("only a side of a conflict is withdrawn here")]
    NotAConflict,
    #[error("a conflict is approved or rejected, not corrected")]
    CorrectsConflict,
    #[error("an identity is approved or rejected, not corrected")]
    CorrectsIdentity,
    #[error("fact {0} is on neither side of this conflict")]
    NotInConflict(FactId),
    #[error("withdrawing a fact needs a reason")]
    ReasonNeeded,

    // Mappings
    /// The test or the unit to map to is not a known one.
    #[error("{0}")]
    Mapping(MappingError),
    #[error("that name is already recognised, as a test of its own")]
    AlreadyRecognised,
    #[error(
        "{result} is recorded as printed: its specimen or section is in doubt, not its name; \
         correct that result with a LOINC code"
    )]
    RecordedAsPrinted { result: String },
    #[error("the unit or specimen of {result} does not fit {test}")]
    DoesNotFitTest { result: String, test: String },

    // Agents and the ledger
    #[error("this source has {max} notes here; forget some first")]
    TooManyNotes { max: u64 },
    #[error("there are {max} reference texts; remove some first")]
    TooManyReferences { max: u64 },
    #[error("the permit is altered, or was not signed by this gateway")]
    PermitSignature,
    #[error("the store has been restored to a time before this permit; ask again")]
    PermitBeforeRestore,
    #[error("the entry's content was erased")]
    EntryErased,

    /// Raised by code built on the gateway, under its own rules. No service returns it.
    #[error("{0}")]
    Custom(String),
}

fn blocking_messages(findings: &[Finding]) -> String {
    Vec::from_iter(findings.iter().filter(|finding| finding.blocks()).map(|finding| &*finding.message)).join("; ")
}
