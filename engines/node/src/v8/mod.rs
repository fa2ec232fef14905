//! All that is known of V8's internals.
//!
//! The contract of this module: it is used on the thread of the isolate, outside a collection, and an
//! address that it is given was read from a handle or a live frame since the last collection.
//! `addon` holds what it reads against known strings and a known line before anything is recorded.

mod code;
mod frames;
mod isolate;
mod object;
mod snapshot;
mod symbols;

pub use code::{Code, Function};
pub use frames::{Kind, RawFrame, Registers, Walker};
pub use isolate::{Events, Handle, Isolate, Observers};
pub use object::{Object, Shape};
pub use symbols::{api, load, public};
