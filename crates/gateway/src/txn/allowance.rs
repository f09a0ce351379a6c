//! How much one credential can make the store keep.
//!
//! Every byte that a transaction adds is charged to the caller whom it last confirmed, whatever the route. Each gateway
//! keeps its own count, for a day at a time.

use std::hash::BuildHasher;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use chartgate_core::policy::Allowance;
use chartgate_core::{Caller, Permission};
use chartgate_store::Store;
use foldhash::HashMap;
use foldhash::fast::RandomState;

use super::cache::lock;
use crate::{Error, Result};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Below this, the room on the disk is not worth a system call.
const SMALL_BYTES: u64 = 1 << 20;

/// What each account has added today.
#[derive(Default)]
pub(crate) struct Usage {
    hasher: RandomState,
    accounts: Mutex<HashMap<Account, Used>>,
}

/// One transaction's charges, which count once it commits.
pub(crate) struct Meter<'a> {
    usage: &'a Usage,
    store: &'a Store,
    free_bytes: Option<u64>,
    /// Who pays now, and how much the transaction had written when they began to.
    paying: ([Option<Account>; 2], u64),
    charges: Charges,
}

pub(crate) type Charges = HashMap<Account, u64>;

/// The hash of a namespace or a source, with the patient for an agent's.
type Account = u64;

#[derive(Clone, Copy)]
struct Used {
    since: Instant,
    bytes: u64,
}

impl Usage {
    pub fn add(&self, charges: Charges) {
        let (now, mut accounts) = (Instant::now(), lock(&self.accounts));
        if accounts.len() + charges.len() > accounts.capacity() {
            accounts.retain(|_, used| now - used.since < DAY);
            let room = accounts.len() + charges.len();
            accounts.reserve(room);
        }
        for (account, bytes) in charges {
            let used = accounts.entry(account).or_insert(Used { since: now, bytes: 0 });
            if now - used.since >= DAY {
                *used = Used { since: now, bytes: 0 };
            }
            used.bytes += bytes;
        }
    }
}

impl<'a> Meter<'a> {
    pub fn new(usage: &'a Usage, store: &'a Store) -> Self {
        Self { usage, store, free_bytes: None, paying: Default::default(), charges: HashMap::default() }
    }

    /// Charges what follows to this caller, or fails if they have had their allowance.
    pub fn charge_to(&mut self, caller: &Caller, allowance: &Allowance, written_bytes: u64) -> Result<()> {
        self.settle(written_bytes);
        // Revoking, recalling and erasing must always work.
        if caller.credential.is_none() || caller.may(Permission::Manage) {
            return Ok(());
        }
        let (hasher, namespace) = (&self.usage.hasher, caller.namespace.as_deref());
        let source = hasher.hash_one(namespace.ok_or(caller.sponsor()));
        let patient = caller.patient.as_deref().filter(|_| caller.role.needs_patient());
        let agent = patient.map(|patient| hasher.hash_one((namespace, caller.sponsor(), caller.qualify(patient))));
        self.require_room(source, allowance.source_mib, "source_mib")?;
        agent.map(|agent| self.require_room(agent, allowance.agent_mib, "agent_mib")).transpose()?;
        self.paying.0 = [Some(source), agent];
        Ok(())
    }

    pub fn finish(mut self, written_bytes: u64) -> Charges {
        self.settle(written_bytes);
        self.charges
    }

    /// Ends the last caller's charge.
    fn settle(&mut self, written_bytes: u64) {
        let (accounts, before) = std::mem::replace(&mut self.paying, ([None; 2], written_bytes));
        for account in accounts.into_iter().flatten() {
            *self.charges.entry(account).or_default() += written_bytes - before;
        }
    }

    fn require_room(&mut self, account: Account, mib: u32, setting: &'static str) -> Result<()> {
        let used = lock(&self.usage.accounts).get(&account).copied();
        let (age, earlier) =
            used.map(|used| (used.since.elapsed(), used.bytes)).filter(|(age, _)| *age < DAY).unwrap_or_default();
        let bytes = earlier + self.charges.get(&account).copied().unwrap_or_default();
        // Whoever has added as much as is left stops, so the others keep at least half of the room.
        let fills_disk = bytes >= SMALL_BYTES
            && bytes >= *self.free_bytes.get_or_insert_with(|| self.store.free_bytes().unwrap_or(u64::MAX));
        let limit = match () {
            () if bytes >= u64::from(mib) << 20 => format!("the policy's `{setting}`"),
            () if fills_disk => "its share of the room on the disk".to_owned(),
            () => return Ok(()),
        };
        Err(Error::OverAllowance { limit, renewed_in: DAY - age })
    }
}
