//! The hook points of Boa 0.22, behind a `profile-strings` feature of `boa_string` and `boa_engine`.

use crate::At::{After, Before, BeforeAll, End, EndOfFile, Start};
use crate::marks::without_hooks;
use crate::{Edit, Error, Hook, apply, gather};
use std::fs;
use std::path::{Path, PathBuf};
use toml_edit::{Array, DocumentMut, InlineTable, Item, value};

/// One statement, compiled only with the feature.
macro_rules! on {
    ($code:literal) => {
        concat!("#[cfg(feature = \"profile-strings\")] ", $code)
    };
}

/// Notes the place of a node for the instruction that was just emitted, if the condition holds.
macro_rules! mark {
    ($node:literal, $condition:literal) => {
        concat!(
            "#[cfg(feature = \"profile-strings\")] if ",
            $condition,
            " { let pc = self.next_opcode_location().as_u32(); ",
            "self.source_map_builder.marks.push((pc, boa_ast::Spanned::span(",
            $node,
            ").start())); }"
        )
    };
}

/// A module of glue.
macro_rules! module {
    ($file:literal) => {
        concat!(
            "#[cfg(feature = \"profile-strings\")]\n#[doc(hidden)]\npub mod profile {\n",
            include_str!($file),
            "}\n"
        )
    };
}

/// The hooks of each file of a crate.
pub type Table = &'static [(&'static str, &'static [Hook])];

/// The table of `boa_string`.
#[rustfmt::skip]
pub const STRING_HOOKS: Table = &[
    ("src/lib.rs", &[
        Hook("from_slice_skip_interning", BeforeAll("Self { ptr: ptr.cast() }"), on!("profile::made(ptr.cast());")),
        Hook("concat_array", Before("StaticJsStrings::get_string("), on!("profile::concatenated(strings, &string);")),
        Hook("slice_unchecked", Before("Self { ptr:"), on!("profile::sliced(&slice, data, start, end);")),
        Hook("to_std_string", Start, on!("profile::converted(self);")),
        Hook("to_std_string_lossy", Start, on!("profile::converted(self);")),
        Hook("to_std_string_escaped", Start, on!("profile::converted(self);")),
        Hook("", EndOfFile, module!("strings.rs")),
    ]),
    ("src/builder.rs", &[Hook("build_inner", Before("JsString { ptr: inner.cast() }"), on!("crate::profile::made(inner.cast());"))]),
    ("src/vtable/sequence.rs", &[Hook("seq_drop", After("if new != 0 { return; }"), on!("crate::profile::freed(vtable);"))]),
    ("src/vtable/slice.rs", &[Hook("slice_drop", After("if new != 0 { return; }"), on!("crate::profile::freed(vtable);"))]),
];

/// The table of `boa_engine`.
#[rustfmt::skip]
pub const ENGINE_HOOKS: Table = &[
    ("src/lib.rs", &[Hook("", EndOfFile, module!("stack.rs"))]),
    ("src/context/mod.rs", &[
        Hook("build", Before("let root_shape ="), on!("crate::profile::start();")),
        Hook("drop", Before("if !self.can_block"), on!("crate::profile::end();")),
    ]),
    ("src/vm/shadow_stack.rs", &[
        Hook("push_native", Start, on!("crate::profile::enter_native(last_pc, &function_name);")),
        Hook("push_bytecode", Start, on!("crate::profile::enter_bytecode(last_pc, &source_info);")),
        Hook("pop", Start, on!("crate::profile::leave();")),
    ]),
    ("src/vm/source_info/mod.rs", &[
        Hook("SourceMap", Start, on!("pub(crate) marks: crate::profile::Marks,")),
        Hook("new", Before("entries, path }"), on!("marks: crate::profile::MARKS.take(),")),
        Hook("", EndOfFile, on!("impl Drop for Inner { fn drop(&mut self) { strprof::forget_frames!(); } }")),
    ]),
    ("src/vm/source_info/builder/mod.rs", &[
        Hook("SourceMapBuilder", Start, on!("pub(crate) marks: crate::profile::Marks,")),
        Hook("build", Start, on!("crate::profile::MARKS.set(self.marks.clone());")),
    ]),
    ("src/bytecompiler/expression/binary.rs", &[Hook("compile_binary", End, mark!("binary.rhs()", "binary.op() == BinaryOp::Arithmetic(ArithmeticOp::Add)"))]),
    ("src/bytecompiler/expression/mod.rs", &[Hook("compile_template_literal", End, mark!("template_literal", "!template_literal.elements().is_empty()"))]),
    ("src/script.rs", &[Hook("parse", Before("let source_text ="), on!("crate::profile::parsed(path.as_deref(), &source);"))]),
    ("src/module/mod.rs", &[Hook("parse", Before("let source_text ="), on!("crate::profile::parsed(path.as_deref(), &source);"))]),
    ("src/vm/opcode/iteration/loop_ops.rs", &[Hook("operation", Start, on!("crate::profile::looped(context);"))]),
    // The shadow stack learns a frame's position only when it calls. These make strings without a call.
    ("src/value/operations.rs", &[Hook("add", Before("Ok(match (self.variant(), other.variant())"), on!("let _operator = crate::profile::Operator::at(context);"))]),
    ("src/vm/opcode/concat/mod.rs", &[Hook("operation", Start, on!("let _operator = crate::profile::Operator::at(context);"))]),
];

/// The edits that instrument the two crates in `folder`: a checkout of Boa, or copies of the
/// published crates side by side. They come to depend on the strprof crate in `library`.
pub fn instrument(folder: &Path, library: &Path) -> Result<Vec<Edit>, Error> {
    let fault = |fault: &str| Error(vec![format!("{}: {fault}", library.display())]);
    find_crate(library, "strprof", 0).ok_or_else(|| fault("the crate strprof is not here"))?;
    let library = library.to_str().ok_or_else(|| fault("Cargo takes only paths in UTF-8"))?;
    edits(folder, apply, |manifest, forwards_to| add_feature(manifest, library, forwards_to))
}

/// The edits that take the hooks out again.
pub fn undo(folder: &Path) -> Result<Vec<Edit>, Error> {
    edits(
        folder,
        |source, _| without_hooks(source),
        |manifest, _| {
            for (section, key) in [("dependencies", "strprof"), ("features", "profile-strings")] {
                let table = manifest.get_mut(section).and_then(Item::as_table_like_mut);
                if table.is_some_and(|table| table.remove(key).is_some() && table.is_empty()) {
                    manifest.remove(section);
                }
            }
            Ok(())
        },
    )
}

fn edits(
    folder: &Path,
    change_source: fn(&str, &[Hook]) -> Result<String, Error>,
    change_manifest: impl Fn(&mut DocumentMut, Option<&str>) -> Result<(), Error>,
) -> Result<Vec<Edit>, Error> {
    let crates = [
        ("boa_string", STRING_HOOKS, None),
        ("boa_engine", ENGINE_HOOKS, Some("boa_string/profile-strings")),
    ];
    let edits = crates.into_iter().flat_map(|(name, table, forwards_to)| {
        let Some(root) = find_crate(folder, name, 2) else {
            let fault = format!("{}: the crate {name} is not here", folder.display());
            return vec![Err(Error(vec![fault]))];
        };
        let manifest = Edit::new(&root.join("Cargo.toml"), |text| {
            let parsed = text.parse::<DocumentMut>();
            let mut manifest = parsed.map_err(|error| Error(vec![error.message().into()]))?;
            change_manifest(&mut manifest, forwards_to)?;
            // The editor writes line feeds whatever it read.
            let edited = manifest.to_string().replace("\r\n", "\n");
            Ok(if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
        });
        let source = |(file, hooks): &(&str, &[Hook])| {
            Edit::new(&root.join(file), |source| change_source(source, hooks))
        };
        table.iter().map(source).chain([manifest]).collect()
    });
    gather(edits)
}

fn find_crate(folder: &Path, name: &str, depth: usize) -> Option<PathBuf> {
    let manifest = fs::read_to_string(folder.join("Cargo.toml"))
        .ok()
        .and_then(|text| text.parse::<DocumentMut>().ok());
    if manifest.is_some_and(|manifest| {
        manifest.get("package").and_then(|package| package.get("name")?.as_str()) == Some(name)
    }) {
        return Some(folder.to_owned());
    }
    let depth = depth.checked_sub(1)?;
    let inner = fs::read_dir(folder).ok()?.flatten().filter(|entry| entry.file_name() != "target");
    inner.filter_map(|entry| find_crate(&entry.path(), name, depth)).min()
}

fn add_feature(
    manifest: &mut DocumentMut,
    library: &str,
    forwards_to: Option<&str>,
) -> Result<(), Error> {
    let mut dependency = InlineTable::new();
    dependency.insert("path", library.into());
    dependency.insert("optional", true.into());
    let enables =
        Array::from_iter(["dep:strprof", "strprof/profile-strings"].into_iter().chain(forwards_to));
    for (section, key, item) in [
        ("dependencies", "strprof", value(dependency)),
        ("features", "profile-strings", value(enables)),
    ] {
        let table = manifest.entry(section).or_insert_with(toml_edit::table).as_table_like_mut();
        *table
            .ok_or_else(|| Error(vec![format!("[{section}] is not a table")]))?
            .entry(key)
            .or_insert(Item::None) = item;
    }
    Ok(())
}
