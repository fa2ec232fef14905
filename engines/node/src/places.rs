//! Turns V8's frames into the names and lines that the profile has.

use crate::scripts::{FRAMELESS, Script, Scripts};
use crate::v8::{Code, Function, Isolate, Kind, Object, RawFrame, Walker};
use hashbrown::HashMap;
use std::cell::Cell;
use std::rc::Rc;
use strprof::profile::Site;
use strprof::row;
use strprof::{Frame, StringProfiler};

/// Enough for the 128 frames that a profile keeps, with V8's own between them.
pub const MAX_FRAMES: usize = 200;
const NATIVE: &str = "(native)";

/// V8's names for builtins, and scripts' names for them. Optimised code calls most of these directly,
/// in place of the function that the script has named.
const BUILTINS: [(&str, &str); 12] = [
    ("JsonStringify", "JSON.stringify"),
    ("stringify", "JSON.stringify"),
    ("JsonParse", "JSON.parse"),
    ("parse", "JSON.parse"),
    ("StringToLowerCaseIntl", "toLowerCase"),
    ("StringIndexOf", "indexOf"),
    ("RegExpPrototypeTestFast", "test"),
    ("RegExpReplace", "replace"),
    ("RegExpSplit", "split"),
    ("NumberToString", "toString"),
    ("ToString", "toString"),
    ("FindOrderedHashMapEntry", "get"),
];

/// One frame of the profile's.
pub struct Place {
    /// No other place of this thread has had it.
    number: usize,
    pub function: String,
    pub script: Option<Rc<Script>>,
    pub at: (u32, u32),
    start: (u32, u32),
    calls_frameless: bool,
}

/// Those of one of V8's frames, innermost first.
type Group = Rc<[Place]>;

/// Innermost first.
#[derive(Default)]
pub struct Stack(Vec<Group>);

thread_local!(static CHARGED: Cell<Stack> = Cell::default());

impl Stack {
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.0.iter().flat_map(|group| group.iter())
    }

    /// How many of the innermost places count as builtins. Node's own functions are those to the program that has
    /// called them, so that its line gets the strings of `buffer.toString()`. Loading a module is no line's doing.
    fn depth_of_line(&self) -> usize {
        let files = self.places().map(|place| place.script.as_ref().map(|script| &*script.file));
        let mut before_loading = files.take_while(|file| {
            !file.is_some_and(|file| file.starts_with("node:internal/modules/"))
        });
        before_loading
            .position(|file| file.is_some_and(|file| !file.starts_with("node:")))
            .unwrap_or(0)
    }

    /// The line that is charged, without its function.
    pub fn line(&self) -> Option<Site> {
        let mut places = self.places().skip(self.depth_of_line());
        let (script, (line, column)) =
            places.find_map(|place| Some((place.script.as_ref()?, place.at)))?;
        Some(row!(Site {
            file: Site::public_name(&script.file).concat(),
            line,
            column,
            ..Site::default()
        }))
    }

    /// The builtin that the innermost line of a script has called, if any.
    pub fn builtin(&self) -> Option<&str> {
        self.places().take_while(|place| place.script.is_none()).last().map(|it| &*it.function)
    }

    /// What `record` tells the profiler is charged to this stack, and not to the present one.
    pub fn charge(self, record: impl FnOnce()) {
        CHARGED.set(self);
        record();
    }

    fn push_charged(frames: &mut strprof::Stack<'_>) {
        let stack = CHARGED.take();
        let depth_of_line = stack.depth_of_line();
        for (depth, Place { number, function, script, at, start, .. }) in stack.places().enumerate()
        {
            let (file, at, start) = match script.as_ref().filter(|_| depth >= depth_of_line) {
                Some(script) => (&*script.file, *at, *start),
                None => Default::default(),
            };
            let frame = Frame { function, file, line: at.0, function_line: start.0 };
            let key = (*number, file.is_empty().into());
            frames.push_cached(key, |frames| frames.push_at(frame, at.1, start.1));
        }
        CHARGED.set(stack);
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// A place in compiled code, and whether a signal came there.
    Code(usize, bool),
    Bytecode(Object, usize),
    /// One in which the place is not known.
    Function(Function),
    Name(&'static str),
}

pub struct Places {
    isolate: Isolate,
    walker: Walker,
    scripts: Scripts,
    /// Their keys are addresses of what only a full collection moves or frees.
    code: HashMap<usize, Rc<Code>>,
    groups: HashMap<Key, Group>,
    count: usize,
}

impl Places {
    pub fn new(isolate: Isolate, walker: Walker) -> Self {
        let (scripts, (code, groups)) = (Scripts::new(), Default::default());
        Self { isolate, walker, scripts, code, groups, count: 0 }
    }

    /// From now on the profiler gets stacks, and is told of new scripts.
    pub fn serve(&mut self, profiler: &'static StringProfiler) {
        profiler.set_stack_source(Stack::push_charged);
        self.scripts.profiler = Some(profiler);
    }

    pub fn forget(&mut self) {
        self.code.clear();
        self.groups.clear();
    }

    /// From within a call that the script has made to C++. `found` is given the variables of each
    /// module's top level, once.
    pub fn here(&mut self, mut found: impl FnMut(Object)) -> Stack {
        let walker = self.walker.clone();
        self.resolve_with(walker.here().take(MAX_FRAMES), |frame, script| {
            if frame.kind == Kind::Function && script.wants_variables.get() {
                script.wants_variables.set(frame.module_variables().map(&mut found).is_none());
            }
        })
    }

    /// A stack of one frame that is no script's.
    pub fn named(&mut self, name: &'static str) -> Stack {
        Stack(Vec::from_iter(self.name(name)))
    }

    /// No collection may have come since the frames were read.
    pub fn resolve(&mut self, frames: impl Iterator<Item = RawFrame>) -> Stack {
        self.resolve_with(frames, |_, _| {})
    }

    fn resolve_with(
        &mut self,
        frames: impl Iterator<Item = RawFrame>,
        mut visit: impl FnMut(&RawFrame, &Script),
    ) -> Stack {
        let mut groups = Vec::with_capacity(16);
        for frame in frames {
            let (isolate, pc) = (self.isolate, frame.pc);
            let find = || {
                Rc::new(if self.walker.is_code(pc) { Code::at(isolate, pc) } else { Code::Other })
            };
            let code = self.code.entry(pc).or_insert_with(find).clone();
            if frame.is_running && code.is_between_frames() {
                break;
            }
            let Some(group) = self.group(&frame, &code) else { continue };
            if let Some(script) = group.last().and_then(|place| place.script.as_ref()) {
                visit(&frame, script);
            }
            if groups.is_empty() && group.first().is_some_and(|place| place.calls_frameless) {
                groups.extend(self.name(FRAMELESS));
            }
            groups.push(group);
        }
        Stack(groups)
    }

    fn group(&mut self, frame: &RawFrame, code: &Code) -> Option<Group> {
        let exact = match (frame.kind, code) {
            (_, Code::RegExp) => return self.name("(regular expression)"),
            (_, Code::Builtin(own)) if own.starts_with("AsyncFunctionAwaitRe") => {
                return self.name(Site::AWAIT);
            }
            (_, Code::Other) if frame.pc != 0 => return None,
            (_, Code::Optimised(_)) | (Kind::Function, Code::Baseline(_)) => {
                self.cached(Key::Code(frame.pc, frame.is_interrupted), || code.positions(frame))
            }
            (Kind::Function, _) if code.is_interpreter() && !frame.is_interrupted => self
                .cached(Key::Bytecode(frame.bytecode, frame.bytecode_offset()), || {
                    Some(vec![(Function::of(frame)?, frame.interpreted_position())])
                }),
            (Kind::Native, _) => self.name(NATIVE),
            (Kind::Other, Code::Builtin(own)) if own.starts_with("CallApi") => self.name(NATIVE),
            (Kind::Other, Code::Builtin(own)) => self.name(renamed(own)?),
            _ => None,
        };
        exact.or_else(|| {
            let function = Function::of(frame)?;
            self.cached(Key::Function(function), || Some(vec![(function, None)]))
        })
    }

    fn name(&mut self, name: &'static str) -> Option<Group> {
        let group = self.groups.entry(Key::Name(name)).or_insert_with(|| {
            self.count += 1;
            let (number, function) = (self.count, name.into());
            Rc::new([Place {
                number,
                function,
                script: None,
                at: (0, 0),
                start: (0, 0),
                calls_frameless: false,
            }])
        });
        Some(group.clone())
    }

    fn cached(
        &mut self,
        key: Key,
        positions: impl FnOnce() -> Option<Vec<(Function, Option<usize>)>>,
    ) -> Option<Group> {
        if let Some(group) = self.groups.get(&key) {
            return Some(group.clone());
        }
        let place = |(function, offset): (Function, _)| {
            let (script, name) = (self.scripts.of(function), function.name());
            let [at, start] = [offset, function.start()].map(|offset| {
                script.as_ref().map_or((0, 0), |script| script.line_and_column(offset))
            });
            let function = renamed(&name).filter(|_| script.is_none()).map_or(name, String::from);
            self.count += 1;
            let calls_frameless = script
                .as_ref()
                .zip(offset)
                .is_some_and(|(script, at)| script.calls_frameless_at(at));
            Place { number: self.count, function, script, at, start, calls_frameless }
        };
        let group: Group = positions()?.into_iter().map(place).collect();
        self.groups.insert(key, group.clone());
        Some(group)
    }
}

fn renamed(own: &str) -> Option<&'static str> {
    BUILTINS.iter().find(|known| known.0 == own).map(|known| known.1)
}
