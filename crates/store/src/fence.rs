//! Confines a transaction to some scopes, so that code which forgets to check sees and changes nothing of the others.

use std::sync::Arc;

use crate::error::Result;
use crate::{Scope, StoreError, View};

#[derive(Clone)]
pub struct Fence {
    name: Arc<str>,
    is_inside: Arc<ScopeTest>,
}

type ScopeTest = dyn Fn(&mut View, Scope) -> Result<bool> + Send + Sync;

impl Fence {
    /// `is_inside` is asked once for each scope, with a view that is not confined.
    pub fn new(name: &str, is_inside: impl Fn(&mut View, Scope) -> Result<bool> + Send + Sync + 'static) -> Self {
        Self { name: name.into(), is_inside: Arc::new(is_inside) }
    }
}

impl View {
    /// From here on, scopes outside the fence have no entries, index rows or blobs, and take none.
    pub fn confine(&mut self, fence: Option<Fence>) {
        self.fence = fence;
        self.admitted.clear();
    }

    pub fn fence_name(&self) -> Option<&str> {
        self.fence.as_ref().map(|fence| &*fence.name)
    }

    /// The system scope and those that this transaction has made are always inside.
    pub fn admits(&mut self, scope: Scope) -> Result<bool> {
        if self.fence.is_none() || scope == Scope::SYSTEM || self.own_keys.contains_key(&scope) {
            return Ok(true);
        } else if let Some(known) = self.admitted.get(&scope) {
            return Ok(*known);
        }
        let fence = self.fence.take();
        let answer = fence.as_ref().map_or(Ok(true), |fence| (fence.is_inside)(self, scope));
        self.fence = fence;
        answer.inspect(|answer| _ = self.admitted.insert(scope, *answer))
    }

    pub(crate) fn require_admitted(&mut self, scope: Scope) -> Result<()> {
        let refusal = || StoreError::Invalid("the credential does not reach this record".into());
        self.admits(scope)?.then_some(()).ok_or_else(refusal)
    }
}
