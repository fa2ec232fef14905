//! The functions that `preload.cjs` calls, through Node-API.

use crate::places::{Places, Stack};
use crate::session::{self, Session};
use crate::v8::{self, Isolate, Object, Shape, Walker, public};
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use strprof::{Options, Settings, Text};

type Env = *mut c_void;
type Value = *const Object;
type Call = *mut c_void;
type Native = extern "C" fn(Env, Call) -> Value;

/// What `preload.cjs` passes to `start`.
const KNOWN: [&str; 4] = [
    "abcdefghijklmnopqrstuvwxyz",
    "€uro",
    "abcdefghijklmnopqrstuvwxyz0123456789",
    "defghijklmnopqrstuvw",
];

/// Node calls it in each isolate that loads the addon.
#[unsafe(no_mangle)]
extern "C" fn napi_register_module_v1(env: Env, exports: Value) -> Value {
    type Create =
        extern "C" fn(Env, *const c_char, usize, Native, *mut c_void, &mut Value) -> c_int;
    type Set = extern "C" fn(Env, Value, *const c_char, Value) -> c_int;
    // SAFETY: these are their types in Node-API.
    let found = unsafe {
        (public::<Create>("napi_create_function"), public::<Set>("napi_set_named_property"))
    };
    if let (Ok(create), Ok(set)) = found {
        for (name, native) in [
            (c"restart", restart as Native),
            (c"prepare", prepare),
            (c"start", start),
            (c"save", save),
        ] {
            let mut function = null();
            create(env, null(), 0, native, null_mut(), &mut function);
            set(env, exports, name.as_ptr(), function);
        }
    }
    exports
}

/// A failure is thrown to the script.
fn attempt(env: Env, work: impl FnOnce() -> Result<(), String> + std::panic::UnwindSafe) -> Value {
    type Throw = extern "C" fn(Env, *const c_char, *const c_char) -> c_int;
    if let Err(cause) = std::panic::catch_unwind(work).unwrap_or(Err("the addon failed".into()))
        // SAFETY: this is its type in Node-API.
        && let Ok(throw) = unsafe { public::<Throw>("napi_throw_error") }
    {
        throw(env, null(), CString::new(cause).unwrap_or_default().as_ptr());
    }
    null()
}

/// It uses nothing of V8's, so that a Node which cannot be profiled gets its options too.
extern "C" fn restart(env: Env, call: Call) -> Value {
    type Read = extern "C" fn(Env, Value, *mut u8, usize, &mut usize) -> c_int;
    attempt(env, || {
        // SAFETY: this is its type in Node-API.
        let read = unsafe { public::<Read>("napi_get_value_string_utf8") }?;
        let ([value], mut option, mut length) = (arguments(env, call)?, [0; 8192], 0);
        read(env, value, option.as_mut_ptr(), option.len(), &mut length);
        let option = String::from_utf8_lossy(&option[..length]);
        crate::restart::with_option(&option).map_err(|error| error.to_string())
    })
}

/// One that is missing is `undefined`.
fn arguments<const N: usize>(env: Env, call: Call) -> Result<[Value; N], String> {
    type Get = extern "C" fn(Env, Call, &mut usize, *mut Value, usize, usize) -> c_int;
    // SAFETY: this is its type in Node-API.
    let (get, mut values) = (unsafe { public::<Get>("napi_get_cb_info") }?, [null(); N]);
    get(env, call, &mut { N }, values.as_mut_ptr(), 0, 0);
    Ok(values)
}

extern "C" fn prepare(env: Env, _: Call) -> Value {
    attempt(env, || v8::load().and_then(|()| Isolate::current()).map(Isolate::keep_positions))
}

extern "C" fn start(env: Env, call: Call) -> Value {
    type AtCleanup = extern "C" fn(Env, extern "C" fn(*mut c_void), usize) -> c_int;
    attempt(env, || {
        // `node --test` and a nested `record` name the preload twice.
        if session::has_begun() {
            return Ok(());
        }
        // SAFETY: this is its type in Node-API.
        let at_cleanup = unsafe { public::<AtCleanup>("napi_add_env_cleanup_hook") }?;
        // SAFETY: they are arguments of this call.
        check_strings(arguments(env, call)?.map(|value| unsafe { Object::of_argument(value) }))?;
        let isolate = Isolate::current()?;
        let walker = Walker::new(isolate)?;
        let mut places = Places::new(isolate, walker.clone());
        check_line(&places.here(|_| {}))?;

        let options = configure()?;
        let Some(profiler) = strprof::start(&engine(env)?).profiler() else { return Ok(()) };
        places.serve(profiler);
        Session::begin(isolate, walker, places, profiler, &options);
        // This comes before Node frees what the program holds, but not after `process.exit`.
        at_cleanup(env, session::end, 0);
        Ok(())
    })
}

extern "C" fn save(env: Env, _: Call) -> Value {
    attempt(env, || {
        session::save();
        Ok(())
    })
}

fn check_strings(known: [Object; 4]) -> Result<(), String> {
    let has_shapes = matches!(
        known.map(Object::shape),
        [
            Some(Shape::Flat(Text::Latin1(_))),
            Some(Shape::Flat(Text::Utf16(_))),
            Some(Shape::Rope(..)),
            Some(Shape::Slice(_, 3))
        ]
    );
    let is_right = has_shapes && known.map(Object::to_text) == KNOWN.map(|text| Some(text.into()));
    is_right.then_some(()).ok_or("its strings are not laid out as expected".into())
}

fn check_line(stack: &Stack) -> Result<(), String> {
    let line = crate::PRELOAD.lines().position(|line| line.contains("addon.start("));
    let caller = stack.places().find(|place| place.script.is_some());
    let is_right = caller.is_some_and(|caller| {
        caller.function == "startOnKnownLine" && Some(caller.at.0 as usize) == line.map(|at| at + 1)
    });
    is_right.then_some(()).ok_or("its frames are not laid out as expected".into())
}

/// Once in the process. V8 gives only samples, whatever the environment asks for.
fn configure() -> Result<Options, String> {
    static OPTIONS: OnceLock<Result<Options, String>> = OnceLock::new();
    let configure = || {
        let mut settings = Settings::from_env().0;
        // After `process.execve`, and in a long run, a process has the id of an earlier one.
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        settings.output = settings.output.map(|path| path.with_extension(format!("{now}.json")));
        let options = &mut settings.options;
        (options.sampled, options.live) = (true, false);
        (options.duplicates, options.show_contents) = (false, false);
        let options = options.clone();
        strprof::configure(settings).map(|_| options).map_err(|error| error.to_string())
    };
    OPTIONS.get_or_init(configure).clone()
}

fn engine(env: Env) -> Result<String, String> {
    type Get = extern "C" fn(Env, &mut &[u32; 3]) -> c_int;
    let mut version = &[0; 3];
    // SAFETY: this is its type in Node-API; the three numbers begin a lasting struct.
    let get = unsafe { public::<Get>("napi_get_node_version") }?;
    get(env, &mut version);
    Ok(format!("node {}.{}.{}", version[0], version[1], version[2]))
}
