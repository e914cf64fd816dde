//! A driver of our own between glow and the real one, to watch calls and to inject faults.

use super::headless::Context;
use glow_stream::glow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::c_void;

/// Addresses travel as integers, and so does every result.
pub type Word = usize;

/// Declares the GL functions that pass through the shim.
macro_rules! calls {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        /// One GL call, with its arguments.
        #[derive(Clone, Copy, Debug)]
        pub enum Call {
            $($name { $($argument: $type),* },)*
        }

        impl Call {
            /// The function's name, without `gl`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name),)*
                }
            }

            /// # Safety
            ///
            /// `address` is this call's function, and the arguments are valid for it.
            unsafe fn make(self, address: *const c_void) -> Word {
                match self {
                    $(Self::$name { $($argument),* } => {
                        type Function = unsafe extern "system" fn($($type),*) $(-> $result)?;
                        // SAFETY: the caller vouches for the address and the arguments.
                        unsafe { std::mem::transmute::<*const c_void, Function>(address)($($argument),*) }
                            .to_word()
                    })*
                }
            }
        }

        fn entry_point(name: &str) -> Option<(&'static str, *const c_void)> {
            $(if name == stringify!($name) {
                extern "system" fn shim($($argument: $type),*) $(-> $result)? {
                    Reply::from_word(dispatch(Call::$name { $($argument),* }))
                }
                return Some((stringify!($name), shim as *const c_void));
            })*
            None
        }
    };
}

calls! {
    GenBuffers(count: i32, names: Word);
    DeleteBuffers(count: i32, names: Word);
    BindBuffer(target: u32, buffer: u32);
    BindBufferRange(target: u32, index: u32, buffer: u32, offset: Word, size: Word);
    BufferStorage(target: u32, size: Word, data: Word, flags: u32);
    BufferData(target: u32, size: Word, data: Word, usage: u32);
    BufferSubData(target: u32, offset: Word, size: Word, data: Word);
    MapBufferRange(target: u32, offset: Word, size: Word, access: u32) -> Word;
    FlushMappedBufferRange(target: u32, offset: Word, size: Word);
    UnmapBuffer(target: u32) -> u8;
    GetBufferSubData(target: u32, offset: Word, size: Word, data: Word);
    GetBufferParameteriv(target: u32, parameter: u32, result: Word);
    FenceSync(condition: u32, flags: u32) -> Word;
    ClientWaitSync(fence: Word, flags: u32, timeout: u64) -> u32;
    DeleteSync(fence: Word);
    Flush();
    Finish();
    BindVertexArray(array: u32);
    VertexAttribPointer(index: u32, size: i32, kind: u32, normalized: u8, stride: i32, offset: Word);
    BindVertexBuffer(binding: u32, buffer: u32, offset: Word, stride: i32);
    DrawArrays(mode: u32, first: i32, count: i32);
    DrawArraysInstanced(mode: u32, first: i32, count: i32, instances: i32);
    DrawArraysIndirect(mode: u32, offset: Word);
    DrawArraysInstancedBaseInstance(mode: u32, first: i32, count: i32, instances: i32, base: u32);
    DrawElementsInstanced(mode: u32, count: i32, kind: u32, offset: Word, instances: i32);
    DrawElementsInstancedBaseVertex(mode: u32, count: i32, kind: u32, offset: Word, instances: i32, vertex: i32);
    DrawElementsInstancedBaseVertexBaseInstance(mode: u32, count: i32, kind: u32, offset: Word, instances: i32, vertex: i32, base: u32);
    MultiDrawArraysIndirect(mode: u32, offset: Word, count: i32, stride: i32);
    MultiDrawElementsIndirect(mode: u32, kind: u32, offset: Word, count: i32, stride: i32);
    VertexAttrib4f(index: u32, x: f32, y: f32, z: f32, w: f32);
    DispatchCompute(x: u32, y: u32, z: u32);
    DispatchComputeIndirect(offset: Word);
    MemoryBarrier(bits: u32);
    BindBufferBase(target: u32, index: u32, buffer: u32);
    CopyBufferSubData(from: u32, to: u32, source: Word, destination: Word, size: Word);
    LinkProgram(program: u32);
    ShaderSource(shader: u32, count: i32, texts: Word, lengths: Word);
    Uniform4ui(location: i32, x: u32, y: u32, z: u32, w: u32);
    Uniform4fv(location: i32, count: i32, values: Word);
    DrawElements(mode: u32, count: i32, kind: u32, offset: Word);
    DrawElementsBaseVertex(mode: u32, count: i32, kind: u32, offset: Word, base: i32);
    TexSubImage2D(target: u32, level: i32, x: i32, y: i32, width: i32, height: i32, format: u32, kind: u32, data: Word);
    TexSubImage3D(target: u32, level: i32, x: i32, y: i32, z: i32, width: i32, height: i32, depth: i32, format: u32, kind: u32, data: Word);
    PixelStorei(name: u32, value: i32);
    CheckFramebufferStatus(target: u32) -> u32;
    ReadPixels(x: i32, y: i32, width: i32, height: i32, format: u32, kind: u32, data: Word);
    GetVertexAttribfv(index: u32, parameter: u32, result: Word);
    GetError() -> u32;
    GetString(name: u32) -> Word;
    GetStringi(name: u32, index: u32) -> Word;
    GetIntegerv(parameter: u32, result: Word);
}

trait Reply {
    fn to_word(self) -> Word;
    fn from_word(word: Word) -> Self;
}

impl Reply for () {
    fn to_word(self) -> Word {
        0
    }

    fn from_word(_: Word) {}
}

macro_rules! integer_replies {
    ($($type:ty),*) => {$(
        impl Reply for $type {
            fn to_word(self) -> Word {
                self as Word
            }

            fn from_word(word: Word) -> Self {
                word as Self
            }
        }
    )*};
}
integer_replies!(u8, u32, usize);

/// What the shim knows of a buffer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Buffer {
    pub size: Word,
    /// The binding through which its storage was specified.
    pub home: u32,
    pub immutable: bool,
    /// The access bits of its latest mapping, or 0 if it was never mapped.
    pub access: u32,
}

/// The real driver, and a record of what has passed through to it.
#[derive(Default)]
pub struct Real {
    functions: HashMap<&'static str, *const c_void>,
    /// Calls made by the code under test, by name.
    pub calls: BTreeMap<&'static str, u64>,
    pub buffers: BTreeMap<u32, Buffer>,
    pub fences: BTreeSet<Word>,
    bindings: HashMap<u32, u32>,
    /// The buffer that each attribute was last pointed at.
    pub attributes: BTreeMap<u32, u32>,
    /// An error for the next `glGetError`.
    pub error: Option<u32>,
    /// What a fault saw the code under test do that would have crashed its driver.
    pub violations: Vec<String>,
}

impl Real {
    /// The name of the buffer on a binding, or 0.
    pub fn bound(&self, target: u32) -> u32 {
        self.bindings.get(&target).copied().unwrap_or(0)
    }

    pub fn buffer_on(&self, target: u32) -> Buffer {
        self.buffers.get(&self.bound(target)).copied().unwrap_or_default()
    }

    /// Makes `call` on the real driver.
    pub fn pass(&mut self, call: Call) -> Word {
        if let (Call::GetError {}, Some(error)) = (call, self.error) {
            self.error = None;
            return error as Word;
        }
        // SAFETY: the address was loaded by this call's name. The arguments are those of the code
        // under test, or a fault's valid variation on them.
        let result = unsafe { call.make(self.functions[call.name()]) };
        self.record(call, result);
        result
    }

    fn record(&mut self, call: Call, result: Word) {
        match call {
            Call::GenBuffers { count, names } => {
                self.buffers
                    .extend(names_at(names, count).iter().map(|&name| (name, Buffer::default())));
            }
            Call::DeleteBuffers { count, names } => {
                let gone = names_at(names, count);
                self.buffers.retain(|name, _| !gone.contains(name));
                self.bindings.retain(|_, name| !gone.contains(name));
                self.attributes.retain(|_, name| !gone.contains(name));
            }
            Call::BindBuffer { target, buffer } | Call::BindBufferRange { target, buffer, .. } => {
                self.bindings.insert(target, buffer);
            }
            Call::BufferStorage { target, size, .. } | Call::BufferData { target, size, .. } => {
                let immutable = matches!(call, Call::BufferStorage { .. });
                let buffer = Buffer { size, home: target, immutable, access: 0 };
                self.buffers.insert(self.bound(target), buffer);
            }
            Call::MapBufferRange { target, access, .. } => {
                self.buffers.entry(self.bound(target)).or_default().access = access;
            }
            Call::VertexAttribPointer { index, .. } => {
                self.attributes.insert(index, self.bound(glow::ARRAY_BUFFER));
            }
            Call::FenceSync { .. } => drop(self.fences.insert(result)),
            Call::DeleteSync { fence } => drop(self.fences.remove(&fence)),
            _ => {}
        }
    }
}

/// The buffer names that `glGenBuffers` or `glDeleteBuffers` was given.
pub fn names_at(address: Word, count: i32) -> Vec<u32> {
    // SAFETY: both functions take the address of `count` names.
    unsafe { std::slice::from_raw_parts(address as *const u32, count as usize) }.to_vec()
}

/// Answers a call in the driver's place. `Real::pass` is the one that changes nothing.
pub type Fault = Box<dyn FnMut(&mut Real, Call) -> Word>;

thread_local! {
    static SHIM: RefCell<Option<(Real, Fault)>> = const { RefCell::new(None) };
}

fn dispatch(call: Call) -> Word {
    SHIM.with_borrow_mut(|shim| {
        let (real, fault) = shim.as_mut().expect("the shim is installed on this thread");
        *real.calls.entry(call.name()).or_default() += 1;
        fault(real, call)
    })
}

/// `context` as seen through the shim, with no fault yet. A thread has one shim at a time.
pub fn wrap(context: &Context) -> glow::Context {
    wrap_with(context, Box::new(Real::pass), &[])
}

/// Like [`wrap`], with `fault` from the start, and no entry point whose name begins with one of
/// `missing`.
pub fn wrap_with(context: &Context, fault: Fault, missing: &[&str]) -> glow::Context {
    SHIM.set(Some((Real::default(), fault)));
    // SAFETY: the context is current, and each shim has its function's signature.
    unsafe { glow::Context::from_loader_function_cstr(|name| load(context, name, missing)) }
}

/// The loader of the shim that is installed.
pub fn load(context: &Context, name: &std::ffi::CStr, missing: &[&str]) -> *const c_void {
    let text = name.to_str().unwrap();
    if missing.iter().any(|prefix| text.starts_with(prefix)) {
        return std::ptr::null();
    }
    let is_embedded = glow::HasContext::version(context.gl()).is_embedded;
    let suffixed = is_embedded && text == "glBufferStorage";
    let address = context.proc_address(if suffixed { c"glBufferStorageEXT" } else { name });
    let is_a_lists = text.ends_with("BaseInstanceEXT") || text.ends_with("IndirectEXT");
    let plain = if is_embedded && is_a_lists { text.trim_end_matches("EXT") } else { text };
    match entry_point(&plain[2..]).filter(|_| !address.is_null()) {
        Some((name, shim)) => {
            real(|real| real.functions.insert(name, address));
            shim
        }
        None => address,
    }
}

/// Puts `fault` in place of the current one.
pub fn inject(fault: impl FnMut(&mut Real, Call) -> Word + 'static) {
    SHIM.with_borrow_mut(|shim| shim.as_mut().unwrap().1 = Box::new(fault));
}

/// Looks at the record.
pub fn real<T>(look: impl FnOnce(&mut Real) -> T) -> T {
    SHIM.with_borrow_mut(|shim| look(&mut shim.as_mut().unwrap().0))
}

/// The shimmed calls that `action` makes, counted by name.
pub fn calls_in(action: impl FnOnce()) -> BTreeMap<&'static str, u64> {
    real(|real| real.calls.clear());
    action();
    real(|real| std::mem::take(&mut real.calls))
}
