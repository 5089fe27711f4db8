//! What a format works out from one version of a map and can use again for the next.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Document;

/// Shared by a document and all that are edited from it. It never changes a result, only its cost.
#[derive(Debug, Default)]
pub struct Memo(Mutex<HashMap<TypeId, Box<dyn Any + Send>>>);

impl Document {
    /// Takes out what was last kept of this type, for some version of the map.
    pub fn recall<T: Any>(&self) -> Option<T> {
        self.memo.0.lock().remove(&TypeId::of::<T>())?.downcast().ok().map(|kept| *kept)
    }

    pub fn remember<T: Any + Send>(&self, kept: T) {
        self.memo.0.lock().insert(TypeId::of::<T>(), Box::new(kept));
    }

    /// A copy that can be part of what is remembered, without keeping that alive for ever.
    pub fn without_memo(&self) -> Self {
        Self { memo: Arc::default(), ..self.clone() }
    }
}
