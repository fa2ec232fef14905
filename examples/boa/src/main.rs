//! Runs a script on Boa. Nothing here is about profiling: the instrumented engine starts it.
//!
//! Scripts get `console.log`, `scriptArgs`, `std.loadFile` and `std.loadScript`, as under `qjs`.

use boa_engine::object::ObjectInitializer;
use boa_engine::object::builtins::JsArray;
use boa_engine::property::Attribute;
use boa_engine::{
    Context, JsArgs, JsError, JsResult, JsString, JsValue, NativeFunction, Source, js_string,
};
use std::path::Path;
use std::process::ExitCode;

fn text(value: &JsValue, context: &mut Context) -> JsResult<String> {
    Ok(value.to_string(context)?.to_std_string_lossy())
}

fn log(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let words: JsResult<Vec<String>> = args.iter().map(|arg| text(arg, context)).collect();
    println!("{}", words?.join(" "));
    Ok(JsValue::undefined())
}

fn load_file(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let contents = std::fs::read_to_string(text(args.get_or_undefined(0), context)?);
    Ok(contents.map_or(JsValue::null(), |contents| JsString::from(contents).into()))
}

fn load_script(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let path = text(args.get_or_undefined(0), context)?;
    context.eval(Source::from_filepath(Path::new(&path)).map_err(JsError::from_rust)?)
}

fn run(context: &mut Context) -> JsResult<()> {
    let console = ObjectInitializer::new(context)
        .function(NativeFunction::from_fn_ptr(log), js_string!("log"), 1)
        .build();
    let library = ObjectInitializer::new(context)
        .function(NativeFunction::from_fn_ptr(load_file), js_string!("loadFile"), 1)
        .function(NativeFunction::from_fn_ptr(load_script), js_string!("loadScript"), 1)
        .build();
    let args: Vec<JsValue> =
        std::env::args().skip(1).map(|arg| JsString::from(arg).into()).collect();
    let script_args = JsArray::from_iter(args.clone(), context);
    context.register_global_property(js_string!("console"), console, Attribute::all())?;
    context.register_global_property(js_string!("std"), library, Attribute::all())?;
    context.register_global_property(js_string!("scriptArgs"), script_args, Attribute::all())?;
    load_script(&JsValue::undefined(), &args, context)?;
    context.run_jobs()
}

fn main() -> ExitCode {
    let Err(error) = run(&mut Context::default()) else { return ExitCode::SUCCESS };
    eprintln!("{error}");
    ExitCode::FAILURE
}
