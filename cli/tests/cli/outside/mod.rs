//! The tests that need outside programs, or builds of their own.

mod boa;
mod bundles;
mod collector;
mod engines;
mod node;
mod packaging;
mod readers;
mod snapshots;
mod workloads;
