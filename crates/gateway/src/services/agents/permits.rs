//! Redeeming permits. A signature shows what was allowed; only redeeming shows that it still is, and uses it up.

use aws_lc_rs::signature::KeyPair;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chartgate_core::action::{Arguments, codes};
use chartgate_core::{Caller, Finding, Permission};
use chartgate_store::EntryId;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Agents;
use super::actions::action_findings_now;
use super::lineage::StaleInputs;
use super::permit_token::{sign_permit, signing_key, verify_permit};
use super::requested_action::{ActionState, RequestedAction};
use crate::access::{fetch, locate};
use crate::storage::AuditAction;
use crate::{Entity, Forbidden, Invalid, Result};

/// A permit, with what its holder is about to do.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Redemption {
    /// The permit, as it was issued.
    pub permit: String,
    /// The patient whom the action is for.
    pub patient: String,
    /// The action's name.
    pub action: String,
    /// The action's arguments.
    #[serde(default)]
    pub arguments: Arguments,
}

/// Whether a permit was accepted.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Redeemed {
    /// Take the action only if this is true.
    pub redeemed: bool,
    /// Why it was refused.
    pub findings: Vec<Finding>,
    /// The ledger entry of this answer.
    pub entry: EntryId,
    /// What the action's author had read that no longer stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undermined: Option<StaleInputs>,
}

impl Agents<'_> {
    /// For whatever carries the action out, which is never a model. A refusal is logged, and does not spend the permit.
    pub fn redeem(&self, caller: &Caller, redemption: &Redemption) -> Result<Redeemed> {
        if !caller.may(Permission::FileEvidence) {
            return Err(Forbidden::Redeem.into());
        }
        let (entry, undermined) = self.backend.read(caller, |view, _| {
            let entry = verify_permit(&signing_key(view)?, redemption.permit.trim()).ok_or(Invalid::PermitSignature)?;
            let action = fetch::<RequestedAction>(view, caller, entry, Entity::Permit)?;
            // A restore gives entry numbers out again, and puts approved actions back to waiting.
            if sign_permit(view, &self.backend.store.id(), &action.record)? != redemption.permit.trim() {
                return Err(Invalid::PermitBeforeRestore.into());
            }
            Ok((entry, action.record.fallen(view, action.scope)?))
        })?;
        self.backend.write(caller, |txn| {
            let old = txn.fetch::<RequestedAction>(caller, entry, Entity::Permit)?;
            let (action, asked) = (&old.record, &old.record.request);
            let mut findings = action_findings_now(txn, old.scope, action)?;
            if locate(txn.store, caller, &redemption.patient)? != Some(old.scope)
                || (&asked.action, &asked.arguments) != (&redemption.action, &redemption.arguments)
            {
                findings.push(codes::PERMIT_DIFFERS.says("it does not cover this patient, action and arguments"));
            }
            if action.state == ActionState::Expired {
                findings.push(codes::PERMIT_EXPIRED.says("the store was restored, and it may have been redeemed"));
            } else if action.state != ActionState::Permitted {
                findings.push(codes::PERMIT_SPENT.says("it has been redeemed"));
            } else if action.has_expired(txn.now) {
                findings.push(codes::PERMIT_EXPIRED.says("it was not redeemed in time"));
            }
            let entry = if findings.is_empty() {
                let spent = RequestedAction { state: ActionState::Redeemed, ..action.clone() };
                txn.update(&old, &spent.event(txn, caller), &spent)?
            } else {
                let reason = Vec::from_iter(findings.iter().map(|finding| &*finding.code)).join(", ");
                txn.log(old.scope, &txn.event(AuditAction::RefusePermit, caller).about(entry).because(reason), &[])?
            };
            Ok(Redeemed { redeemed: findings.is_empty(), findings, entry, undermined: undermined.clone() })
        })
    }

    /// The public key, as a JSON Web Key.
    pub fn permit_key(&self, caller: &Caller) -> Result<Value> {
        let key = self.backend.read(caller, |view, _| signing_key(view))?;
        Ok(json!({ "kty": "OKP", "crv": "Ed25519", "x": URL_SAFE_NO_PAD.encode(key.public_key()) }))
    }
}
