//! Checks every row of every table against the ledger, in streaming memory.

mod log;
mod tally;

use std::collections::{BTreeMap, BTreeSet};

use chartgate_ledger::{Checkpoint, Leaf, sha256};

use self::tally::Tally;
use crate::crypto::Domain;
use crate::db::{Access, Value};
use crate::error::Result;
use crate::head::Head;
use crate::index::table;
use crate::model::Pair;
use crate::{EntryId, FORMAT, Scope, Store, StoreError, View, meta};

const PROBLEMS_LISTED_MAX: usize = 100;

/// What [`Store::verify`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Verification {
    /// How many entries were checked.
    pub entries: u64,
    /// How many stored documents were checked.
    pub blobs: u64,
    /// Without the system scope, and with erased ones.
    pub scopes: u64,
    /// The store's latest checkpoint. Entries after it are checked against their keys and heads.
    pub checkpoint: String,
    /// What was changed, added or removed: the first hundred.
    pub problems: Vec<String>,
    /// A lower bound, when the index has more differences than are listed.
    pub problem_count: u64,
}

/// What the ledger says must exist, counted up, and what does, counted down.
#[derive(Hash, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Pair(Pair),
    Blob(Scope, [u8; 32]),
    /// The leaf of an entry without a body, in a scope that is not erased.
    Redacted([u8; Leaf::BYTES]),
    /// The leaf of an entry that holds something else now, and the digest of that.
    Rewritten([u8; Leaf::BYTES], [u8; 32]),
}

type Stage<'a, A> = dyn Fn(&mut A) -> Result<()> + 'a;

/// One pass over a snapshot.
struct Audit<'a> {
    view: &'a mut View,
    tally: &'a mut Tally<Item>,
    report: Verification,
    heads: BTreeMap<Scope, Head>,
    /// What was found in each partition: the number of entries and the last id.
    partitions: foldhash::HashMap<Scope, (u64, EntryId)>,
    /// Scopes without a key: the sum of their leaves' hashes, and the sum that their erasure recorded.
    erased: BTreeMap<Scope, (u128, Option<u128>)>,
    /// Scopes whose key is damaged or gone, which is reported once and not for each entry.
    unreadable: BTreeSet<Scope>,
}

impl Store {
    /// Checks the whole store, changing nothing. Given a checkpoint kept from earlier, it also finds a store that was
    /// rolled back or rewritten as a whole.
    pub fn verify(&self, earlier: Option<&str>) -> Result<Verification> {
        let earlier = earlier.map(|note| self.0.signer.verifier().checkpoint(note)).transpose();
        let earlier = earlier.map_err(|error| StoreError::Invalid(error.to_string()))?;
        match View::begin(&self.0, Access::Read, &[]) {
            Ok(view) => view.without_cached_keys().verify(earlier),
            Err(StoreError::Damaged(problem)) => {
                Ok(Verification { problems: vec![problem], problem_count: 1, ..Verification::default() })
            }
            Err(error) => Err(error),
        }
    }
}

impl View {
    pub(crate) fn verify(&mut self, earlier: Option<Checkpoint>) -> Result<Verification> {
        let mut tally = Tally::new();
        let mut report = Audit::run(self, &mut tally, earlier)?;
        if let Some(mut tally) = tally.second_pass() {
            Audit::run(self, &mut tally, earlier)?;
            tally.differences().for_each(|(item, times)| report.problem(item.describe(times > 0)));
        }
        Ok(report)
    }
}

impl Verification {
    /// Whether nothing was wrong.
    pub fn is_sound(&self) -> bool {
        self.problem_count == 0
    }

    /// An error that names the first problem, if there is one.
    pub(crate) fn require_sound(&self, what: &str) -> Result<()> {
        let refuse =
            |problem| Err(StoreError::Invalid(format!("{what} does not verify ({problem}); nothing was changed")));
        self.problems.first().map_or(Ok(()), refuse)
    }

    fn problem(&mut self, problem: String) {
        self.problem_count += 1;
        if self.problems.len() < PROBLEMS_LISTED_MAX {
            self.problems.push(problem);
        }
    }

    /// Damage is a finding, and the audit goes on. Any other error ends it.
    fn note<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(StoreError::Damaged(problem)) => {
                self.problem(problem);
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

impl<'a> Audit<'a> {
    fn run(view: &'a mut View, tally: &'a mut Tally<Item>, earlier: Option<Checkpoint>) -> Result<Verification> {
        let (report, heads, partitions, erased, unreadable) = Default::default();
        let mut audit = Self { view, tally, report, heads, partitions, erased, unreadable };
        let stages: [&Stage<Self>; 6] =
            [&Self::meta, &Self::scopes, &Self::read_heads, &|audit| audit.log(earlier), &Self::blobs, &Self::index];
        for stage in stages {
            let outcome = stage(&mut audit);
            audit.report.note(outcome)?;
        }
        Ok(audit.report)
    }

    fn meta(&mut self) -> Result<()> {
        let View { shared, session, .. } = self.view;
        for name in session.rows("SELECT name FROM meta", &[], |row| Ok(row.bytes(0)?.to_vec()))? {
            if !matches!(name.as_slice(), b"format" | b"id" | b"root" | b"checkpoint" | b"unsettled" | b"unscrubbed") {
                self.report.problem(format!("the row `{}` was added to the meta table", name.escape_ascii()));
            }
        }
        // The head has vouched for this format.
        if meta::format(&mut **session, FORMAT) != Ok(FORMAT) {
            self.report.problem("its format version was changed".into());
        }
        self.report.note(session.check_tables())?;
        if session.meta("id")? != shared.id {
            self.report.problem("the store's id was changed".into());
        }
        match shared.master(&mut **session) {
            Err(StoreError::WrongKey(_)) => Err(StoreError::Damaged("the store's root secret was changed".into())),
            other => other.map(drop),
        }
    }

    fn scopes(&mut self) -> Result<()> {
        let highest = self.view.system.scopes;
        self.report.scopes = highest;
        let stored = self.view.session.rows("SELECT scope FROM scopes", &[], |row| row.number(0))?;
        for added in stored.into_iter().filter(|scope| *scope > highest) {
            self.report.problem(format!("scope {added} was added"));
        }
        for scope in (0..=highest).map(Scope) {
            match self.view.live_key(scope) {
                Ok(Some(_)) => {}
                Ok(None) => drop(self.erased.insert(scope, (0, None))),
                Err(error @ (StoreError::Invalid(_) | StoreError::Damaged(_) | StoreError::WrongKey(_))) => {
                    let what = if matches!(error, StoreError::Invalid(_)) { "removed" } else { "changed" };
                    self.report.problem(format!("the key of scope {} was {what}", scope.0));
                    self.unreadable.insert(scope);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn read_heads(&mut self) -> Result<()> {
        let View { shared, session, system, .. } = self.view;
        let highest = session.partition(Scope(system.scopes));
        let mut stored = BTreeMap::from_iter(session.all_heads(&shared.root)?);
        for partition in (0..=highest.0).map(Scope) {
            let head = stored.remove(&partition).unwrap_or_else(|| Head::open(&shared.root, partition, None));
            self.heads.extend(self.report.note(head)?.map(|head| (partition, head)));
        }
        stored.keys().for_each(|partition| self.report.problem(format!("a head was added for scope {}", partition.0)));
        Ok(())
    }

    fn blobs(&mut self) -> Result<()> {
        let names = self.view.session.rows("SELECT scope, name FROM blobs", &[], |row| {
            Ok((Scope(row.number(0)?), <[u8; 32]>::try_from(row.bytes(1)?).unwrap_or_default()))
        })?;
        for (scope, name) in names {
            self.report.blobs += 1;
            self.tally.count(Item::Blob(scope, name), -1);
            if scope.0 > self.view.system.scopes || self.unreadable.contains(&scope) {
                continue;
            }
            let Some(key) = self.view.live_key(scope)? else { continue };
            let sql = "SELECT body FROM blobs WHERE scope = $1 AND name = $2";
            let sealed = self.view.session.bytes(sql, &[Value::Number(scope.0), Value::Bytes(&name)])?;
            let plain = sealed.and_then(|sealed| key.open(&name, &sealed));
            if plain.is_none_or(|plain| key.hash(Domain::BlobName, &[&sha256(&[&plain])]) != name) {
                self.report.problem(format!("{} was changed", blob_name(scope, &name)));
            }
        }
        Ok(())
    }

    fn index(&mut self) -> Result<()> {
        table::each_pair(&mut *self.view.session, |pair| self.tally.count(Item::Pair(pair), -1))
    }
}

impl Item {
    fn describe(&self, is_missing: bool) -> String {
        let what = if is_missing { "removed" } else { "added" };
        match self {
            Self::Pair((tag, id)) => {
                format!("an index row for entry {id} (scope {}, space {}) was {what}", tag.scope.0, tag.space)
            }
            Self::Blob(scope, name) => format!("{} was {what}", blob_name(*scope, name)),
            Self::Rewritten(leaf, _) => format!("entry {} was changed", Leaf::decode(leaf).map_or(0, |leaf| leaf.id)),
            Self::Redacted(leaf) => {
                let id = Leaf::decode(leaf).map_or(0, |leaf| leaf.id);
                let what = if is_missing { "is not as its redaction left it" } else { "has lost its content" };
                format!("entry {id} {what}")
            }
        }
    }
}

fn blob_name(scope: Scope, name: &[u8; 32]) -> String {
    format!("stored document {} of scope {}", hex::encode(&name[..6]), scope.0)
}
