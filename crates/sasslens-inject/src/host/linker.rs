//! The two changes that we make to the dynamic linker's tables in the host's memory.
//!
//! This library arrives by `dlopen`, too late to interpose on a symbol. [`redirect`] rewrites the global offset
//! table of each loaded object instead. [`hide_soname`] keeps a library of ours from standing in for the host's.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::manners::{lock, repeat};

const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_SONAME: usize = 14;
const DT_JMPREL: usize = 23;
/// How many relocations at the start of `DT_RELA` name no symbol.
const DT_RELACOUNT: usize = 0x6fff_fff9;

/// `GLOB_DAT` and `JUMP_SLOT`, the relocations that put a function's address in the global offset table.
const SLOT_RELOCATIONS: [u32; 2] = if cfg!(target_arch = "aarch64") { [1025, 1026] } else { [6, 7] };

/// Sends the host's calls of one function to one of ours.
pub(crate) struct Redirect {
    symbol: &'static CStr,
    replacement: *const (),
    original: AtomicUsize,
}

// SAFETY: the pointer is to a function.
unsafe impl Sync for Redirect {}

impl Redirect {
    pub const fn new(symbol: &'static CStr, replacement: *const ()) -> Self {
        Self { symbol, replacement, original: AtomicUsize::new(0) }
    }

    /// The address that the host meant to call. It is set before the first call is redirected.
    pub fn original(&self) -> usize {
        self.original.load(Ordering::Acquire)
    }
}

/// The redirects in force, and the linker's count of loads when they were last applied.
static REDIRECTS: Mutex<(Vec<&'static Redirect>, u64)> = Mutex::new((Vec::new(), 0));
/// A child that is forked during `dl_iterate_phdr` inherits a held lock of the linker, so forks wait for this.
static IS_LISTING: AtomicBool = AtomicBool::new(false);

/// Applies the redirects to every object that is loaded, and within a moment to those loaded later.
pub(crate) fn redirect(more: &'static [Redirect]) {
    let mut redirects = lock(&REDIRECTS);
    if redirects.0.is_empty() {
        // SAFETY: the handlers are functions of this library, which is never unloaded.
        unsafe { libc::pthread_atfork(Some(begin_listing), Some(end_listing), Some(end_listing)) };
        repeat("sasslens-link", || {
            let known_loads = lock(&REDIRECTS).1;
            apply_redirects(known_loads);
        });
    }
    redirects.0.extend(more);
    drop(redirects);
    apply_redirects(0);
}

/// Does nothing if the linker's count of loads is still `known_loads`.
fn apply_redirects(known_loads: u64) {
    let mut listing = LoadedObjects { known_loads, loads: 0, names: Vec::new() };
    begin_listing();
    // SAFETY: the callback takes the data for a listing.
    unsafe { libc::dl_iterate_phdr(Some(list_object), (&raw mut listing).cast()) };
    end_listing();
    let redirects = {
        let mut redirects = lock(&REDIRECTS);
        redirects.1 = listing.loads;
        redirects.0.clone()
    };
    for object in listing.names.iter().filter_map(|name| Object::hold(name)) {
        if !object.is_this_library() {
            object.apply(&redirects);
        }
    }
}

extern "C" fn begin_listing() {
    while IS_LISTING.swap(true, Ordering::Acquire) {
        std::thread::yield_now();
    }
}

extern "C" fn end_listing() {
    IS_LISTING.store(false, Ordering::Release);
}

struct LoadedObjects {
    known_loads: u64,
    loads: u64,
    names: Vec<CString>,
}

unsafe extern "C" fn list_object(object: *mut libc::dl_phdr_info, _: usize, listing: *mut c_void) -> c_int {
    // SAFETY: the linker passes one of its objects, and the listing that we gave it.
    let (object, listing) = unsafe { (&*object, &mut *listing.cast::<LoadedObjects>()) };
    listing.loads = object.dlpi_adds;
    if listing.loads == listing.known_loads {
        return 1;
    }
    // SAFETY: every object has a name, which is empty for the program.
    listing.names.push(unsafe { CStr::from_ptr(object.dlpi_name) }.to_owned());
    0
}

/// Keeps the library at `path` from being taken for the one that a later library asks for by soname. That one
/// then loads its own choice, or shares ours if both are the same file.
pub(crate) fn hide_soname(path: &CStr) {
    if let Some(object) = Object::hold(path)
        && let Some(entry) = object.entry(DT_SONAME)
    {
        // SAFETY: the entry holds the name's offset in the string table. One more drops the first letter.
        unsafe { overwrite(entry, *entry + 1) };
    }
}

/// The public start of the linker's `struct link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    name: *const c_char,
    dynamic: *mut [usize; 2],
}

#[repr(C)]
struct SlotRelocation {
    offset: usize,
    kind: u32,
    symbol: u32,
    addend: isize,
}

/// A loaded object that is fully relocated, and stays loaded as long as this lives.
struct Object {
    handle: *mut c_void,
    map: *mut LinkMap,
}

impl Object {
    fn hold(name: &CStr) -> Option<Self> {
        let name = if name.is_empty() { std::ptr::null() } else { name.as_ptr() };
        // SAFETY: this flag loads nothing. The call waits for a load that another thread has begun.
        let handle = unsafe { libc::dlopen(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        if handle.is_null() {
            return None;
        }
        let mut object = Self { handle, map: null_mut() };
        // SAFETY: the request stores one pointer.
        let status = unsafe { libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut object.map).cast()) };
        (status == 0).then_some(object)
    }

    fn map(&self) -> &LinkMap {
        // SAFETY: the linker keeps it while the handle is open.
        unsafe { &*self.map }
    }

    fn is_this_library(&self) -> bool {
        // SAFETY: the call only fills a local, for which all zeroes are valid.
        unsafe {
            let mut ours: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(apply_redirects as *const c_void, &mut ours) != 0
                && CStr::from_ptr(ours.dli_fname) == CStr::from_ptr(self.map().name)
        }
    }

    /// Where the dynamic section holds the value of this tag.
    fn entry(&self, tag: usize) -> Option<*mut usize> {
        let mut entry = self.map().dynamic;
        // SAFETY: the section is a row of tags and values that ends with tag 0.
        unsafe {
            while !entry.is_null() && (*entry)[0] != 0 {
                if (*entry)[0] == tag {
                    return Some(&raw mut (*entry)[1]);
                }
                entry = entry.add(1);
            }
        }
        None
    }

    fn value(&self, tag: usize) -> Option<usize> {
        // SAFETY: the entry lies in the object's dynamic section.
        self.entry(tag).map(|entry| unsafe { *entry })
    }

    /// The linker has added the base to such a value, unless the dynamic section is read-only.
    fn address(&self, tag: usize) -> Option<usize> {
        self.value(tag).map(|value| if value < self.map().base { value + self.map().base } else { value })
    }

    fn relocations(&self, table: usize, size: usize) -> &[SlotRelocation] {
        let Some((start, bytes)) = self.address(table).zip(self.value(size)) else { return &[] };
        // SAFETY: the linker has read the same table.
        unsafe {
            std::slice::from_raw_parts(start as *const SlotRelocation, bytes / size_of::<SlotRelocation>())
        }
    }

    fn apply(&self, redirects: &[&Redirect]) {
        let Some((symbols, names)) = self.address(DT_SYMTAB).zip(self.address(DT_STRTAB)) else { return };
        let nameless = self.value(DT_RELACOUNT).unwrap_or(0);
        let eager = self.relocations(DT_RELA, DT_RELASZ).get(nameless..).unwrap_or_default();
        for relocation in eager.iter().chain(self.relocations(DT_JMPREL, DT_PLTRELSZ)) {
            if !SLOT_RELOCATIONS.contains(&relocation.kind) {
                continue;
            }
            // SAFETY: the linker has followed the same indexes, and has written the same slot.
            unsafe {
                let symbol = &*(symbols as *const libc::Elf64_Sym).add(relocation.symbol as usize);
                let is_imported = symbol.st_shndx == 0;
                if !is_imported {
                    continue;
                }
                let name = CStr::from_ptr((names + symbol.st_name as usize) as *const c_char);
                let Some(redirect) = redirects.iter().find(|redirect| redirect.symbol == name) else {
                    continue;
                };
                let original = libc::dlsym(self.handle, name.as_ptr());
                if !original.is_null() {
                    redirect.original.store(original as usize, Ordering::Release);
                    overwrite((self.map().base + relocation.offset) as _, redirect.replacement as usize);
                }
            }
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: it only gives back the reference that `hold` took.
        unsafe { libc::dlclose(self.handle) };
    }
}

/// Writes a word of a loaded object, whose page the linker may have made read-only after relocating it.
///
/// # Safety
/// The word must be one that the linker itself writes or reads as data.
unsafe fn overwrite(word: *mut usize, value: usize) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = lock(&ONE_AT_A_TIME);
    // SAFETY: the caller vouches for the word, and its page gets its protection back.
    unsafe {
        if *word == value {
            return;
        }
        let Some(protection) = protection_at(word as usize) else { return };
        let page_bytes = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let page = (word as usize / page_bytes * page_bytes) as *mut c_void;
        if libc::mprotect(page, page_bytes, protection | libc::PROT_WRITE) == 0 {
            AtomicUsize::from_ptr(word).store(value, Ordering::Release);
            libc::mprotect(page, page_bytes, protection);
        }
    }
}

/// Reads it from a line of the memory map, such as `7f10-7f20 r--p …`.
fn protection_at(address: usize) -> Option<c_int> {
    let maps = std::fs::read("/proc/self/maps").ok()?;
    for line in String::from_utf8_lossy(&maps).lines() {
        let (range, rest) = line.split_once(' ')?;
        let (start, end) = range.split_once('-')?;
        if (usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?).contains(&address) {
            let flags = rest.bytes().zip([libc::PROT_READ, libc::PROT_WRITE, libc::PROT_EXEC]);
            return Some(flags.filter(|(letter, _)| *letter != b'-').map(|(_, flag)| flag).sum());
        }
    }
    None
}
