//! Finds the functions and the layouts of the V8 that this process has.

use super::object::Object;
use object::read::elf::{FileHeader, Sym};
use object::{LittleEndian, elf};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::OnceLock;

pub type Pointer = *mut c_void;
pub type Callback = extern "C" fn(Pointer);
pub type GcCallback = extern "C" fn(Pointer, c_int, c_int);

/// What Node's `v8dbg_` constants do not tell. Offsets are in bytes.
#[derive(Clone, Copy)]
pub struct Version {
    pub major: u32,
    /// In an isolate: the frame and the return address of code that has called C directly.
    pub c_caller: [usize; 2],
    /// In a piece of code: its data for deoptimising, its table of positions, and its flags. The length
    /// of its instructions follows those.
    pub code: [usize; 3],
    pub bytecode_positions: usize,
    /// The bits of flags below an offset in a table of positions.
    pub flag_bits: u32,
}

impl Version {
    /// Whether the code of Maglev, the quicker of the two optimisers, has a table of positions.
    pub fn has_maglev_positions(self) -> bool {
        self.major >= 14
    }
}

/// Those of Node 20, 22, 24 and 26. A wrong guess at any other could crash it.
#[rustfmt::skip]
const VERSIONS: [Version; 4] = [
    Version { major: 11, c_caller: [232, 240], code: [16, 24, 48], bytecode_positions: 32, flag_bits: 1 },
    Version { major: 12, c_caller: [240, 248], code: [8, 16, 48], bytecode_positions: 24, flag_bits: 1 },
    Version { major: 13, c_caller: [296, 288], code: [8, 16, 52], bytecode_positions: 24, flag_bits: 1 },
    Version { major: 14, c_caller: [304, 296], code: [8, 16, 52], bytecode_positions: 24, flag_bits: 2 },
];

/// The first of the `names`, which have ` | ` between them, that the process exports.
///
/// # Safety
/// `T` is the type of a pointer to it.
pub unsafe fn public<T: Copy>(names: &str) -> Result<T, String> {
    let find = |name| {
        // SAFETY: the name is a C string.
        let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, CString::new(name).ok()?.as_ptr()) };
        // SAFETY: the caller's contract.
        (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
    };
    names.split(" | ").find_map(find).ok_or_else(|| format!("it lacks the symbol {names}"))
}

const GET_VERSION: &str = "_ZN2v82V810GetVersionEv";

/// The addresses and sizes of symbols that newer builds have only in their file's symbol table.
/// Each may have several names, as for [`public`].
fn internal<const N: usize>(names: [&str; N]) -> Result<[(usize, usize); N], String> {
    // SAFETY: any address is a `Pointer`; `dladdr` fills the plain struct, with a C string for a name.
    let (known, library) = unsafe {
        let (known, mut info) = (public::<Pointer>(GET_VERSION)?, std::mem::zeroed());
        let is_found = libc::dladdr(known, &mut info) != 0;
        (known.addr(), is_found.then(|| CStr::from_ptr(info.dli_fname).to_string_lossy()))
    };
    let path = library.filter(|path| path.contains(".so")).unwrap_or("/proc/self/exe".into());
    // SAFETY: the file is mapped as code already, so nobody may change it.
    let bytes = std::fs::File::open(&*path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    let bytes = &*bytes.map_err(|error| format!("cannot read {path}: {error}"))?;
    let read = || {
        let sections = elf::FileHeader64::parse(bytes).ok()?.sections(LittleEndian, bytes).ok()?;
        let tables = [elf::SHT_SYMTAB, elf::SHT_DYNSYM]
            .map(|kind| sections.symbols(LittleEndian, bytes, kind).ok());
        let table = tables.into_iter().flatten().find(|table| !table.is_empty())?;
        let (mut found, mut shift) = ([None; N], None);
        let wanted = Vec::from_iter(
            (0..N).flat_map(|index| names[index].split(" | ").map(move |name| (name, index))),
        );
        for symbol in table.iter() {
            let name = symbol.name(LittleEndian, table.strings()).ok()?;
            let value = symbol.st_value(LittleEndian) as usize;
            if let Some(&(_, index)) = wanted.iter().find(|wanted| wanted.0.as_bytes() == name) {
                found[index] = Some((value, symbol.st_size(LittleEndian) as usize));
            } else if name == GET_VERSION.as_bytes() {
                shift = Some(known.wrapping_sub(value));
            }
        }
        Some((found, shift?))
    };
    let (found, shift) = read().ok_or_else(|| format!("{path} has no symbols that can be read"))?;
    match found.iter().position(Option::is_none) {
        Some(index) => Err(format!("{path} lacks the symbol {}; is it stripped?", names[index])),
        None => Ok(found.map(Option::unwrap_or_default).map(|(at, size)| (at + shift, size))),
    }
}

macro_rules! declare {
    (
        public { $($public:ident($($p:ty),*) $(-> $pr:ty)? = $public_name:expr;)* }
        internal { $($internal:ident($($i:ty),*) $(-> $ir:ty)? = $internal_name:expr;)* }
        constants { $($constant:ident = $($constant_name:literal)|+;)* }
    ) => {
        /// A method takes its object first.
        pub struct Api {
            $(pub(super) $public: unsafe extern "C" fn($($p),*) $(-> $pr)?,)*
            $(pub(super) $internal: unsafe extern "C" fn($($i),*) $(-> $ir)?,)*
            $(pub(super) $constant: usize,)*
            /// The size of each bytecode, with operands of one byte, then two, then four.
            pub(super) bytecode_sizes: &'static [u8],
            pub(super) version: Version,
        }

        /// # Safety
        /// The process has this version of V8, which the declarations below are true of.
        unsafe fn find(version: Version) -> Result<Api, String> {
            const SIZES: &str = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE";
            let [sizes, $($internal),*] = internal([SIZES, $($internal_name),*])?;
            // SAFETY: the caller's contract.
            unsafe {
                Ok(Api {
                    $($public: public($public_name)?,)*
                    $($internal: std::mem::transmute_copy(&$internal.0),)*
                    $($constant: *public::<&i32>(&[$(concat!("v8dbg_", $constant_name)),+].join(" | "))? as usize,)*
                    bytecode_sizes: std::slice::from_raw_parts(sizes.0 as *const u8, sizes.1),
                    version,
                })
            }
        }
    };
}

declare! {
    public {
        current_isolate() -> Pointer = "_ZN2v87Isolate10GetCurrentEv";
        current_context(Pointer) -> Pointer = "_ZN2v87Isolate17GetCurrentContextEv";
        environment(Pointer) -> Pointer = "_ZN4node21GetCurrentEnvironmentEN2v85LocalINS0_7ContextEEE";
        at_exit(Pointer, Callback, Pointer) = "_ZN4node6AtExitEPNS_11EnvironmentEPFvPvES2_";
        interrupt(Pointer, Callback, Pointer) = "_ZN4node16RequestInterruptEPNS_11EnvironmentEPFvPvES2_";
        set_flags(*const c_char) = "_ZN2v82V818SetFlagsFromStringEPKc";
        keep_positions(Pointer) = "_ZN2v811CpuProfiler38UseDetailedSourcePositionsForProfilingEPNS_7IsolateE";
        heap_profiler(Pointer) -> *const *const usize = "_ZN2v87Isolate15GetHeapProfilerEv";
        code_range(Pointer, &mut usize, &mut usize) = "_ZN2v87Isolate12GetCodeRangeEPPvPm";
        builtin_range(Pointer, &mut usize, &mut usize) = "_ZN2v87Isolate20GetEmbeddedCodeRangeEPPKvPm";
        add_prologue(Pointer, GcCallback, c_int) = "_ZN2v87Isolate21AddGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_";
        add_epilogue(Pointer, GcCallback, c_int) = "_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_";
        remove_prologue(Pointer, GcCallback) = "_ZN2v87Isolate24RemoveGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEE";
        remove_epilogue(Pointer, GcCallback) = "_ZN2v87Isolate24RemoveGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEE";
        take_snapshot(Pointer, usize, usize, bool, bool) -> Pointer = "_ZN2v812HeapProfiler16TakeHeapSnapshotEPNS_15ActivityControlEPNS0_18ObjectNameResolverEbb | _ZN2v812HeapProfiler16TakeHeapSnapshotEPNS_15ActivityControlEPNS0_19ContextNameResolverEbb";
        object_id(Pointer, *mut Object) -> u32 = "_ZN2v812HeapProfiler11GetObjectIdENS_5LocalINS_5ValueEEE";
        clear_object_ids(Pointer) = "_ZN2v812HeapProfiler14ClearObjectIdsEv";
        serialize(Pointer, Pointer, c_int) = "_ZNK2v812HeapSnapshot9SerializeEPNS_12OutputStreamENS0_19SerializationFormatE";
        delete_snapshot(Pointer) = "_ZN2v812HeapSnapshot6DeleteEv";
        globalize(Pointer, usize) -> *mut Object = "_ZN2v812api_internal18GlobalizeReferenceEPNS_8internal7IsolateEm | _ZN2v812api_internal18GlobalizeReferenceEPNS_8internal7IsolateEPm";
        make_weak(*mut Object, usize, extern "C" fn(&[usize; 2]), c_int) = "_ZN2v812api_internal8MakeWeakEPmPvPFvRKNS_16WeakCallbackInfoIvEEENS_16WeakCallbackTypeE";
        dispose(*mut Object) = "_ZN2v812api_internal13DisposeGlobalEPm";
        delete_array(*mut c_char) = "_ZdaPv";
    }
    internal {
        add_observers(Pointer, Pointer, Pointer) = "_ZN2v88internal4Heap33AddAllocationObserversToAllSpacesEPNS0_18AllocationObserverES3_";
        remove_observers(Pointer, Pointer, Pointer) = "_ZN2v88internal4Heap38RemoveAllocationObserversFromAllSpacesEPNS0_18AllocationObserverES3_";
        heap_size(Pointer) -> usize = "_ZN2v88internal4Heap13SizeOfObjectsEv";
        collect(Pointer, c_int, c_int, c_int) = "_ZN2v88internal4Heap24PreciseCollectAllGarbageEiNS0_23GarbageCollectionReasonENS_15GCCallbackFlagsE | _ZN2v88internal4Heap24PreciseCollectAllGarbageENS_4base5FlagsINS0_6GCFlagEhhEENS0_23GarbageCollectionReasonENS_15GCCallbackFlagsE";
        scope_has_start(&Object) -> bool = "_ZNK2v88internal9ScopeInfo15HasPositionInfoEv";
        scope_start(&Object) -> i32 = "_ZNK2v88internal9ScopeInfo13StartPositionEv";
        find_code(Pointer, usize) -> Object = "_ZN2v88internal4Heap29GcSafeFindCodeForInnerPointerEm";
        find_builtin(Pointer, usize) -> i32 = "_ZN2v88internal24OffHeapInstructionStream13TryLookupCodeEPNS0_7IsolateEm";
        builtin_name(i32) -> *const c_char = "_ZN2v88internal8Builtins4nameENS0_7BuiltinE";
        function_name(&mut *mut c_char, &Object) = "_ZNK2v88internal18SharedFunctionInfo13DebugNameCStrEv";
        function_start(&Object) -> i32 = "_ZNK2v88internal18SharedFunctionInfo13StartPositionEv";
    }
    constants {
        instance_type = "class_Map__instance_type__uint16_t";
        first_nonstring_type = "FirstNonstringType";
        script_type = "type_Script__SCRIPT_TYPE";
        shared_type = "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE";
        bytecode_type = "type_BytecodeArray__BYTECODE_ARRAY_TYPE";
        position_table_type = "type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE" | "type_ByteArray__BYTE_ARRAY_TYPE";
        string_length = "class_String__length__int32_t";
        string_chars = "class_SeqOneByteString__chars__char";
        rope_first = "class_ConsString__first__String";
        rope_second = "class_ConsString__second__String";
        slice_parent = "class_SlicedString__parent__String";
        slice_offset = "class_SlicedString__offset__SMI";
        thin_actual = "class_ThinString__actual__String";
        external_resource = "class_ExternalString__resource__Object";
        function_shared = "class_JSFunction__shared__SharedFunctionInfo";
        function_context = "class_JSFunction__context__Context";
        first_context_type = "FirstContextType";
        last_context_type = "LastContextType";
        context_scope = "context_idx_scope_info";
        context_outer = "context_idx_prev";
        shared_script = "class_SharedFunctionInfo__script__Tagged_HeapObject_" | "class_SharedFunctionInfo__script_or_debug_info__HeapObject";
        script_source = "class_Script__source__Object";
        script_name = "class_Script__name__Object";
        script_line_ends = "class_Script__line_ends__Object";
        bytecode_data = "class_BytecodeArray__data__uintptr_t";
        baseline_kind = "CodeKindBaseline";
        deopt_literals = "DeoptimizationDataLiteralArrayIndex";
        deopt_inlinings = "DeoptimizationDataInliningPositionsIndex";
        deopt_shared = "DeoptimizationDataSharedFunctionInfoIndex" | "DeoptimizationDataWrappedSharedFunctionInfoIndex";
        entry_frame = "frametype_EntryFrame";
        construct_entry_frame = "frametype_ConstructEntryFrame";
        exit_frame = "frametype_ExitFrame";
        builtin_exit_frame = "frametype_BuiltinExitFrame";
    }
}

static API: OnceLock<Result<Api, String>> = OnceLock::new();

/// Finds everything, once in the process, or says what is missing.
pub fn load() -> Result<(), String> {
    let find = || {
        // SAFETY: in every version it takes nothing, and returns a lasting C string.
        let name = unsafe { CStr::from_ptr(public::<extern "C" fn() -> _>(GET_VERSION)?()) };
        let name = name.to_string_lossy();
        let version = VERSIONS.iter().find(|known| name.starts_with(&format!("{}.", known.major)));
        let unknown = || format!("it has V8 {name}, and only Node 20, 22, 24 and 26 are known");
        // SAFETY: the version has just been checked.
        unsafe { find(*version.ok_or_else(unknown)?) }
    };
    API.get_or_init(find).as_ref().map(|_| ()).map_err(String::clone)
}

/// For use once [`load`] has succeeded.
#[inline]
pub fn api() -> &'static Api {
    API.get().and_then(|api| api.as_ref().ok()).expect("V8 has been found")
}
