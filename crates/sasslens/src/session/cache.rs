//! Keeps what was used last, up to a total size.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

pub(super) struct Cache<K, V> {
    capacity: usize,
    /// Each with its size. The one used last is at the front.
    entries: Mutex<VecDeque<(K, Arc<V>, usize)>>,
}

/// Keeps the search through the entries short.
const MOST_ENTRIES: usize = 256;

impl<K: PartialEq, V> Cache<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, entries: Mutex::default() }
    }

    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let position = entries.iter().position(|(held, ..)| held == key)?;
        let entry = entries.remove(position)?;
        let value = entry.1.clone();
        entries.push_front(entry);
        Some(value)
    }

    /// The newest entry stays whatever its size, since it is in use anyway.
    pub fn insert(&self, key: K, value: Arc<V>, size: usize) {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.push_front((key, value, size));
        let mut total: usize = entries.iter().map(|(.., size)| size).sum();
        while entries.len() > MOST_ENTRIES || total > self.capacity && entries.len() > 1 {
            total -= entries.pop_back().map_or(0, |(.., size)| size);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_that_was_used_longest_ago_makes_room() {
        let cache = Cache::new(10);
        cache.insert('a', Arc::new(1), 4);
        cache.insert('b', Arc::new(2), 4);
        cache.get(&'a');
        cache.insert('c', Arc::new(3), 4);
        assert_eq!(['a', 'b', 'c'].map(|key| cache.get(&key).is_some()), [true, false, true]);
    }
}
