//! The engine's callbacks. They run and are dropped under no lock, so they may record, take a
//! snapshot, replace themselves, fork or exit.

use super::owner::thread_id;
use super::stacks::walk::Stack;

pub type StackSource = dyn FnMut(&mut Stack<'_>) + Send;
pub type ReferenceCounter = dyn FnMut(usize) -> usize + Send;
pub type HeapMeter = dyn FnMut() -> usize + Send;

#[derive(Default)]
pub struct Callbacks {
    pub stack_source: Slot<StackSource>,
    pub reference_counter: Slot<ReferenceCounter>,
    pub heap_meter: Slot<HeapMeter>,
}

/// Picks one of the callbacks.
pub type Which<F> = fn(&mut Callbacks) -> &mut Slot<F>;

/// A callback is taken out while it runs, so an event that it causes does not call it again.
pub struct Slot<F: ?Sized> {
    function: Option<Box<F>>,
    /// The thread that has taken it out, and whether it is still wanted back.
    running_on: Option<u64>,
    is_wanted_back: bool,
}

impl<F: ?Sized> Default for Slot<F> {
    fn default() -> Self {
        Self { function: None, running_on: None, is_wanted_back: false }
    }
}

impl<F: ?Sized> Slot<F> {
    #[inline(always)]
    pub fn is_running_elsewhere(&self) -> bool {
        self.running_on.is_some_and(|thread| thread != thread_id())
    }

    pub fn take_out(&mut self) -> Option<Box<F>> {
        let function = self.function.take_if(|_| self.running_on.is_none())?;
        (self.running_on, self.is_wanted_back) = (Some(thread_id()), true);
        Some(function)
    }

    /// Returns the function if it has been replaced meanwhile, or did not work.
    pub fn put_back(&mut self, function: Box<F>, has_worked: bool) -> Option<Box<F>> {
        self.running_on = None;
        if self.is_wanted_back && has_worked {
            self.function.replace(function)
        } else {
            Some(function)
        }
    }

    /// Returns the one before.
    pub fn replace(&mut self, function: Option<Box<F>>) -> Option<Box<F>> {
        self.is_wanted_back = false;
        std::mem::replace(&mut self.function, function)
    }

    fn forget_other_thread(&mut self) {
        self.running_on.take_if(|thread| *thread != thread_id());
    }
}

impl Callbacks {
    /// In a forked child, a callback that another thread was running never comes back.
    pub fn become_child(&mut self) {
        self.stack_source.forget_other_thread();
        self.reference_counter.forget_other_thread();
        self.heap_meter.forget_other_thread();
    }
}
