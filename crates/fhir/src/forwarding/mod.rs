//! Empties the outbox into the upstream FHIR server.

mod upstream;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use chartgate_core::FactId;
use chartgate_core::policy::Forwarding;
use chartgate_gateway::{Delivery, Error, Gateway, LEASE, OutboxPatient, StoreError};
use chartgate_server::App;

use self::upstream::{Fault, Token, Upstream};
use crate::Secret;

const IDLE_PAUSE: Duration = Duration::from_secs(1);
const OUTAGE_PAUSE_MAX: Duration = Duration::from_secs(30);
/// An item on which a server that otherwise works has failed this often is parked.
const FAILURES_MAX: u32 = 5;

pub struct Forwarder {
    gateway: Arc<Gateway>,
    secret: Secret,
    token: Option<Token>,
    failures: HashMap<FactId, u32>,
    /// The patient at whom the last pass was cut short. The next starts after them, so that they block no one.
    stuck: Option<OutboxPatient>,
    stopping: Arc<AtomicBool>,
}

impl Forwarder {
    /// The secret is the client's where the policy names one, and otherwise a bearer token.
    pub fn new(gateway: Arc<Gateway>, secret: Secret) -> Self {
        Self { gateway, secret, token: None, failures: HashMap::new(), stuck: None, stopping: Arc::default() }
    }

    /// Forwards whenever the policy says to, until the server stops.
    pub async fn run(mut self, app: App) {
        let (stopping, mut pause) = (Arc::clone(&self.stopping), IDLE_PAUSE);
        let watcher = app.clone();
        tokio::spawn(async move {
            watcher.stopping().await;
            stopping.store(true, Relaxed);
        });
        loop {
            let Ok((outcome, forwarder)) = tokio::task::spawn_blocking(move || (self.pass(), self)).await else {
                return tracing::error!("forwarding has failed, and is off until the server is started again");
            };
            self = forwarder;
            pause = match outcome {
                Ok(0) => IDLE_PAUSE,
                Ok(_) => Duration::ZERO,
                Err(why) => {
                    tracing::error!("forwarding will be tried again: {why}");
                    (pause * 2).clamp(IDLE_PAUSE, OUTAGE_PAUSE_MAX)
                }
            };
            if tokio::time::timeout(pause, app.stopping()).await.is_ok() {
                return;
            }
        }
    }

    /// Gives each patient with items one turn, and says how many resources were delivered or parked.
    /// The error has no patient data.
    pub fn pass(&mut self) -> Result<usize, String> {
        let policy = self.gateway.settings().policy().map_err(|error| error.to_string())?;
        let Some(to) = &policy.forwarding else { return Ok(0) };
        self.gateway.outbox().catch_up().map_err(|error| error.to_string())?;
        let gateway = Arc::clone(&self.gateway);
        let next =
            |after: Option<&OutboxPatient>| gateway.outbox().next_patient(after).map_err(|error| error.to_string());
        let (mut settled, mut waiting) = (0, self.stuck.take());
        // A deletion that fails holds up no fact.
        let mut trouble = self.delete_erased(to, &mut settled).err().map(|fault| fault.to_string());
        if waiting.is_some() && next(waiting.as_ref())?.is_none() {
            waiting = None;
        }
        while !self.stopping.load(Relaxed) {
            waiting = next(waiting.as_ref())?;
            let Some(waiting) = &waiting else { break };
            match self.turn(waiting, to, &mut settled) {
                Ok(()) | Err(Fault::Store(Error::Store(StoreError::Erased(_)))) => {}
                Err(fault @ Fault::Failed(_)) => trouble = Some(fault.to_string()),
                Err(fault @ Fault::Unreachable(_)) => {
                    self.stuck = Some(waiting.clone());
                    return Err(fault.to_string());
                }
                Err(Fault::Store(error)) => return Err(error.to_string()),
                Err(Fault::Refused { .. } | Fault::OutOfTime) => {}
            }
        }
        trouble.map_or(Ok(settled), Err)
    }

    /// Deletes what has been erased here, for as long as one patient's turn may take.
    fn delete_erased(&mut self, to: &Forwarding, settled: &mut usize) -> Result<(), Fault> {
        let (store, deadline, mut after) = (self.gateway.store().id(), Instant::now() + LEASE / 2, 0);
        let mut upstream = Upstream { to, store: &store, secret: &self.secret, token: &mut self.token, deadline };
        let mut trouble = Ok(());
        while let Some((id, resources)) = self.gateway.outbox().next_deletion(after).map_err(Fault::Store)? {
            let (mut deleted, mut refusal, mut failure, mut outcome) = (Vec::new(), None, None, Ok(()));
            for resource in &resources {
                let answer =
                    if self.stopping.load(Relaxed) { Err(Fault::OutOfTime) } else { upstream.delete(resource) };
                match answer {
                    Ok(()) => deleted.push(resource.number),
                    Err(fault @ Fault::Refused { .. }) => refusal = Some(fault.to_string()),
                    Err(fault @ Fault::Failed(_)) => failure = Some(fault),
                    Err(fault) => {
                        outcome = Err(fault);
                        break;
                    }
                }
            }
            let failures = self.failures.remove(&id).unwrap_or_default() + 1;
            if let Some(fault) = failure {
                refusal = (failures >= FAILURES_MAX).then(|| fault.to_string());
                self.failures.extend(refusal.is_none().then_some((id, failures)));
                trouble = Err(fault);
            }
            let refusal = refusal.filter(|_| outcome.is_ok());
            self.gateway.outbox().finish_deletion(id, &deleted, refusal.as_deref()).map_err(Fault::Store)?;
            (*settled, after) = (*settled + deleted.len(), id);
            match outcome {
                Err(Fault::OutOfTime) => break,
                outcome => outcome?,
            }
        }
        trouble
    }

    fn turn(&mut self, waiting: &OutboxPatient, to: &Forwarding, settled: &mut usize) -> Result<(), Fault> {
        let store = self.gateway.store().id();
        // Half of the lease is left for the last exchanges and the commit.
        let deadline = Instant::now() + LEASE / 2;
        let mut upstream = Upstream { to, store: &store, secret: &self.secret, token: &mut self.token, deadline };
        // Before the lease, so that an outage adds nothing to the ledger.
        let patient = match upstream.patient(&waiting.identifiers) {
            Err(Fault::Refused { why, .. }) => Err(why),
            found => Ok(found?),
        };
        let Some(batch) = self.gateway.outbox().lease_batch(waiting, to).map_err(Fault::Store)? else {
            return Ok(());
        };
        let (mut deliveries, mut outcome) = (BTreeMap::new(), Ok(()));
        for resource in batch.resources.iter().take_while(|_| !self.stopping.load(Relaxed)) {
            let delivery = match upstream.deliver(resource, patient.as_deref()) {
                Ok(()) => Delivery::Done,
                Err(Fault::Refused { why, .. }) => Delivery::Refused(why),
                Err(Fault::Failed(status)) => {
                    let failures = self.failures.entry(resource.number).or_default();
                    *failures += 1;
                    if *failures < FAILURES_MAX {
                        outcome = Err(Fault::Failed(status));
                        continue;
                    }
                    Delivery::Refused(format!("the server answered {status} each of {FAILURES_MAX} times"))
                }
                Err(fault) => {
                    outcome = Err(fault);
                    break;
                }
            };
            self.failures.remove(&resource.number);
            deliveries.insert(resource.number, delivery);
        }
        self.gateway.outbox().finish_batch(&batch, &deliveries).map_err(Fault::Store)?;
        *settled += deliveries.len();
        outcome
    }
}
