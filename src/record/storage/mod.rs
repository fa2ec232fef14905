//! Memory that never aborts, and the lock.

pub mod arena;
pub mod id_map;
pub mod lock;
