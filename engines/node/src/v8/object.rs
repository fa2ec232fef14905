//! Reads objects on V8's heap, and strings above all. Node's builds do not compress pointers.

use super::api;
use strprof::Text;

/// A pointer to an object plus 1, or else an integer in the upper half.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Object(pub(super) usize);

/// The length and the contents of any array.
const ARRAY: [usize; 2] = [8, 16];

/// The bits of a string's type.
const REPRESENTATION: usize = 7;
const ONE_BYTE: usize = 8;
const UNCACHED: usize = 16;
const NOT_INTERNED: usize = 32;

/// How a string is stored.
pub enum Shape<'a> {
    /// Its characters follow its header.
    Flat(Text<'a>),
    /// Once it has been flattened, its first side is all of it and its second is empty.
    Rope(Object, Object),
    /// Its parent, and where it starts in that.
    Slice(Object, usize),
    /// It was found to equal this interned string, and now only points there.
    Thin(Object),
    /// Its characters are outside the heap.
    External(Option<Text<'a>>),
}

impl Object {
    /// The bytes of a string before its characters, and the multiple to which sizes are rounded up.
    pub const LAYOUT: (usize, usize) = (16, 8);
    /// The bytes of a rope's node, and of a slice.
    pub const NODE_BYTES: usize = 32;

    /// # Safety
    /// `value` is a `napi_value` of the present call.
    pub unsafe fn of_argument(value: *const Self) -> Self {
        // SAFETY: such a value points to the word that the collector updates.
        unsafe { *value }
    }

    pub(super) fn is_pointer(self) -> bool {
        self.0 & 1 == 1
    }

    pub(super) fn integer(self) -> usize {
        (self.0 as isize >> 32) as usize
    }

    pub(super) fn read<T: Copy>(self, offset: usize) -> T {
        // SAFETY: the module's contract, and each caller knows the object's type.
        unsafe { ((self.0 - 1 + offset) as *const T).read_unaligned() }
    }

    pub(super) fn field(self, offset: usize) -> Self {
        self.read(offset)
    }

    /// `None` if this is no pointer, or if to read the field would crash.
    pub(super) fn checked_field(self, offset: usize) -> Option<Self> {
        const NO_SUCH_ACTION: usize = usize::MAX;
        let address = self.0.checked_add(offset)?.checked_sub(1).filter(|&at| at != 0)?;
        // SAFETY: the system reads a word there, or fails with `EFAULT`, before it refuses the action.
        let is_readable = || unsafe {
            libc::syscall(libc::SYS_rt_sigprocmask, NO_SUCH_ACTION, address, 0usize, 8usize);
            *libc::__errno_location() == libc::EINVAL
        };
        (self.is_pointer() && is_readable()).then(|| self.field(offset))
    }

    pub(super) fn kind(self) -> Option<usize> {
        self.is_pointer().then(|| self.field(0).read::<u16>(api().instance_type).into())
    }

    pub(super) fn if_of(self, kind: usize) -> Option<Self> {
        (self.kind() == Some(kind)).then_some(self)
    }

    /// Of an array of objects. A weak one is made strong, and is `None` once it has been cleared.
    pub(super) fn element(self, index: usize) -> Option<Self> {
        (self.is_pointer() && index < self.field(ARRAY[0]).integer()).then_some(())?;
        let element = self.field(ARRAY[1] + 8 * index);
        (element.0 as u32 != 3).then_some(Self(element.0 & !2))
    }

    /// Of an array of bytes.
    pub(super) fn bytes<'a>(self) -> &'a [u8] {
        self.bytes_from(ARRAY[1])
    }

    pub(super) fn bytes_from<'a>(self, start: usize) -> &'a [u8] {
        let length = self.field(ARRAY[0]).integer();
        // SAFETY: the module's contract; the array has as many bytes there.
        unsafe { std::slice::from_raw_parts((self.0 - 1 + start) as *const u8, length) }
    }

    /// Of a string.
    pub fn length(self) -> usize {
        self.read::<u32>(api().string_length) as usize
    }

    /// Of a string.
    pub fn is_interned(self) -> bool {
        self.kind().is_some_and(|kind| kind & NOT_INTERNED == 0)
    }

    /// `None` if it is no string. The characters last until the next collection.
    pub fn shape<'a>(self) -> Option<Shape<'a>> {
        let api = api();
        let kind = self.kind().filter(|&kind| kind < api.first_nonstring_type)?;
        // SAFETY: the module's contract; a string has as many units of that width at `start`.
        let text = |start: usize| unsafe {
            match kind & ONE_BYTE {
                0 => Text::Utf16(std::slice::from_raw_parts(start as _, self.length())),
                _ => Text::Latin1(std::slice::from_raw_parts(start as _, self.length())),
            }
        };
        Some(match kind & REPRESENTATION {
            0 => Shape::Flat(text(self.0 - 1 + api.string_chars)),
            1 => Shape::Rope(self.field(api.rope_first), self.field(api.rope_second)),
            2 => {
                let start = (kind & UNCACHED == 0).then(|| self.read(api.external_resource + 8));
                Shape::External(start.filter(|&start| start != 0).map(text))
            }
            3 => Shape::Slice(self.field(api.slice_parent), self.field(api.slice_offset).integer()),
            _ => Shape::Thin(self.field(api.thin_actual)),
        })
    }

    /// A string's characters, however it is stored.
    pub fn to_text(self) -> Option<String> {
        let (mut text, mut parts) = (String::new(), vec![(self, None)]);
        while let Some((part, range)) = parts.pop() {
            let whole = || range.clone().unwrap_or(0..part.length());
            match part.shape()? {
                Shape::Rope(first, second) => parts.extend([(second, None), (first, range)]),
                Shape::Slice(parent, at) => parts.push((parent, Some(at..at + part.length()))),
                Shape::Thin(actual) => parts.push((actual, range)),
                Shape::Flat(flat) | Shape::External(Some(flat)) => match flat {
                    Text::Utf16(units) => text += &String::from_utf16_lossy(units.get(whole())?),
                    Text::Latin1(bytes) if bytes.is_ascii() => {
                        text += std::str::from_utf8(bytes.get(whole())?).ok()?
                    }
                    Text::Latin1(bytes) => {
                        text.extend(bytes.get(whole())?.iter().map(|&byte| char::from(byte)))
                    }
                    _ => return None,
                },
                Shape::External(None) => return None,
            }
        }
        Some(text)
    }
}
