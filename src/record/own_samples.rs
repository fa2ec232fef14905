//! For a host that cannot tell of every string, and takes samples by itself. These are not public
//! names: only the addon for Node.js calls them.

use super::StringProfiler;
use super::recording::Call;
use super::slow_path::Work;
use super::stacks::stopwatch::Lap;
use crate::fault::contain;

impl StringProfiler {
    /// In a sampled recording, each event of `record` stands for as many `times`.
    #[doc(hidden)]
    pub fn record_sample(&self, times: u64, record: impl FnOnce()) {
        self.runtime.stated_times.set(times.max(1));
        record();
        self.runtime.stated_times.set(0);
    }

    /// Says that samples have been taken at a mean gap of as many bytes.
    #[doc(hidden)]
    pub fn record_gap(&self, bytes: u64) {
        self.recording
            .shared
            .used_sample_bytes
            .fetch_max(bytes, std::sync::atomic::Ordering::Relaxed);
    }

    /// Charges CPU time to the stack that the source gives.
    #[doc(hidden)]
    pub fn record_time(&self, microseconds: u64, is_copying: bool) {
        let (lap, work) = (
            Lap { microseconds, samples: 1 },
            if is_copying { Work::Copying } else { Work::Script },
        );
        contain(|| self.own_log(Call::Other).map(|log| self.charge_time(log, lap, work)));
    }
}
