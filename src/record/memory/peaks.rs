//! Levels that remember what they were at the peak and at the script's end, at no cost when either
//! comes.
//!
//! A moment only gets a new number. Each gauge saves its levels the first time that it changes
//! afterwards, so moving the peak does not touch the gauges at all.

/// The number of the latest peak, at [`PEAK`], and that of the latest end, at [`END`]. It is an array so
/// that one comparison tests both.
pub type Moments = [u32; 2];
pub const PEAK: usize = 0;
pub const END: usize = 1;

/// `N` figures that rise and fall together, and what they were at each of the [`Moments`].
#[derive(Clone, Copy)]
pub struct Gauge<const N: usize> {
    pub levels: [u64; N],
    saved: [[u64; N]; 2],
    saved_for: Moments,
}

impl<const N: usize> Default for Gauge<N> {
    fn default() -> Self {
        Self { levels: [0; N], saved: [[0; N]; 2], saved_for: [0; 2] }
    }
}

impl<const N: usize> Gauge<N> {
    #[inline(always)]
    pub fn change(&mut self, amounts: [u64; N], rises: bool, moments: Moments) {
        if bytemuck::cast::<_, u64>(self.saved_for) != bytemuck::cast::<_, u64>(moments) {
            self.save(moments);
        }
        for (index, level) in self.levels.iter_mut().enumerate() {
            let amount = amounts[index];
            *level = if rises { level.wrapping_add(amount) } else { level.wrapping_sub(amount) };
        }
    }

    #[cold]
    fn save(&mut self, moments: Moments) {
        (self.saved, self.saved_for) = (self.at(moments), moments);
    }

    pub fn at(&self, moments: Moments) -> [[u64; N]; 2] {
        [0, 1].map(|i| if self.saved_for[i] == moments[i] { self.saved[i] } else { self.levels })
    }
}
