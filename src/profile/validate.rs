//! Checks that a profile's figures agree, so that nothing after loading has to.

use super::{LengthRow, Node, Profile, Sites, Span, bucket, span, sum};

/// The deepest stack that a file may hold: four times what the recorder keeps.
const MAX_DEPTH: u32 = 512;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

impl Profile {
    pub(super) fn validate(&self) -> Result<(), String> {
        let (totals, rows) = (&self.totals, self.all_lengths());
        let agree = |name: &str, total: u64, parts: u64| {
            require(total == parts, || {
                format!("totals.{name} is {total}, but the rows add up to {parts}")
            })
        };
        agree("strings", totals.strings, rows.strings())?;
        agree("concats", totals.concats, self.all_concats().count())?;
        // Only the fixed keys are required, and rows that have only those carry no bytes.
        if stored(&rows) >= rows.scanned() {
            agree("bytes", totals.bytes, rows.bytes)?;
        }
        self.length_rows().try_for_each(|row| validate_row(&row))?;

        let [least, most] =
            [0, 1].map(|end| self.length_rows().map(|row| row.length[end]).max().unwrap_or(0));
        require((least..=most).contains(&totals.max_length), || {
            format!("totals.max_length is {}, but the longest row is {most}", totals.max_length)
        })?;
        require(totals.nul_strings <= totals.strings.min(totals.nul_chars), || {
            "totals.nul_strings is more than totals.strings or totals.nul_chars".into()
        })?;

        let concats = self.concats.iter().flat_map(|row| [row.left, row.right]);
        let flattens = self.flattens.iter().flat_map(|row| [row.length, row.depth]);
        let slices = self.slices.iter().flat_map(|row| [row.length, row.parent]);
        for range in concats.chain(flattens).chain(slices) {
            require(range == span(bucket(range[0])), || {
                format!("{range:?} is not one of the length ranges")
            })?;
        }

        self.sites.validate()?;
        let weights = || self.sites.samples.iter().map(|sample| sample.weight);
        let within = |part: &str, strings: u64, bytes: u64| {
            require(strings <= totals.strings && bytes <= totals.bytes, || {
                format!("the {part} add up to more than the totals")
            })
        };
        within("sites", sum(weights().map(|w| w.strings)), sum(weights().map(|w| w.bytes)))?;
        within(
            "phases",
            sum(self.phases.iter().map(|p| p.strings)),
            sum(self.phases.iter().map(|p| p.bytes)),
        )?;
        if let Some(live) = &self.live {
            require(live.parts > 0, || "live.parts is 0".into())?;
            require(live.parts > 1 || live.end_bytes <= live.peak_bytes, || {
                "live.end_bytes is more than live.peak_bytes".into()
            })?;
        }
        require(self.timeline.as_ref().is_none_or(|timeline| timeline.interval_us > 0), || {
            "timeline.interval_us is 0".into()
        })
    }
}

fn stored(row: &LengthRow<Span>) -> u64 {
    sum([row.stored_latin1, row.stored_utf16, row.stored_utf8])
}

fn validate_row(row: &LengthRow<Span>) -> Result<(), String> {
    let [length, longest] = row.length;
    require(length <= longest, || format!("{:?} is not a range", row.length))?;
    require(stored(row) <= row.scanned() && row.widened <= row.stored_utf16, || {
        format!("length {length} has more strings by stored width than by encoding")
    })?;
    let fixed_width =
        length.saturating_mul(sum([row.stored_latin1, row.stored_utf16, row.stored_utf16]));
    require(fixed_width <= row.bytes, || {
        format!("length {length} has fewer bytes than its strings need")
    })
}

impl Sites {
    fn validate(&self) -> Result<(), String> {
        let mut depths: Vec<u32> = Vec::with_capacity(self.stacks.len());
        for (index, &Node(caller, frame)) in self.stacks.iter().enumerate() {
            let depth = caller.map_or(Some(&0), |caller| depths.get(caller as usize));
            let depth = depth.filter(|_| (frame as usize) < self.frames.len());
            let depth = 1 + depth.ok_or_else(|| {
                format!("stack {index} names a caller or a frame that is not there")
            })?;
            require(depth <= MAX_DEPTH, || {
                format!("stack {index} is deeper than the limit of {MAX_DEPTH} frames")
            })?;
            depths.push(depth);
        }
        require(
            self.samples.iter().all(|sample| (sample.stack as usize) < self.stacks.len()),
            || "a sample names a stack that is not there".into(),
        )
    }
}
