//! A replay's own stream, buffers and kernels. The kernels are in tools.cu.

use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUfunction, CUstream};

use crate::driver::{DriverError, cu};

type Result<T> = std::result::Result<T, DriverError>;

const PTX: &str = concat!(include_str!("tools.ptx"), "\0");
const BLOCK_THREADS: u32 = 512;
/// Enough to use the memory bandwidth of the largest GPU.
const MOST_BLOCKS: u64 = 512;
/// About 50 microseconds.
const DELAY_CYCLES: u64 = 100_000;

/// Device memory of our own, which is freed when dropped.
pub(super) struct Buffer {
    pub address: u64,
}

impl Buffer {
    pub fn new(size: u64) -> Result<Self> {
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        unsafe { cu!(cuMemAlloc_v2(&mut address, size.max(1) as usize)) }?;
        Ok(Self { address })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and the driver waits for the work that uses it.
        let _ = unsafe { cu!(cuMemFree_v2(self.address)) };
    }
}

/// A module of our own, which is unloaded when dropped.
pub(super) struct OwnModule(pub sys::CUmodule);

impl OwnModule {
    /// The image is a whole cubin, or PTX that ends in NUL.
    pub fn load(image: &[u8]) -> Result<Self> {
        let mut module = null_mut();
        // SAFETY: both kinds of image tell their own length.
        unsafe { cu!(cuModuleLoadData(&mut module, image.as_ptr().cast())) }?;
        Ok(Self(module))
    }

    pub fn function(&self, symbol: &CStr) -> Result<CUfunction> {
        let mut function = null_mut();
        // SAFETY: the module is loaded, and the pointers are to a local and a C string.
        unsafe { cu!(cuModuleGetFunction(&mut function, self.0, symbol.as_ptr())) }?;
        Ok(function)
    }
}

impl Drop for OwnModule {
    fn drop(&mut self) {
        // SAFETY: the module is ours.
        let _ = unsafe { cu!(cuModuleUnload(self.0)) };
    }
}

/// Two stretches of memory to compare.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub live: u64,
    pub copy: u64,
    pub size: u64,
}

pub(super) struct Difference {
    /// The offsets outside which not a bit differs. `None` if none does.
    pub extent: Option<Range<u64>>,
    /// The words that differ, where a NaN equals any other.
    pub words: u64,
    pub new_nans: u64,
}

/// Each method queues its work on one stream. Those that give a result wait for it.
///
/// Every address that they are given must be one that the current context can use, for the whole size.
pub(super) struct Tools {
    pub stream: CUstream,
    module: OwnModule,
}

impl Tools {
    pub fn new() -> Result<Self> {
        let module = OwnModule::load(PTX.as_bytes())?;
        let mut stream = null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { cu!(cuStreamCreate(&mut stream, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32)) }?;
        Ok(Self { stream, module })
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is ours.
        unsafe { cu!(cuStreamSynchronize(self.stream)) }
    }

    pub fn copy(&self, to: u64, from: u64, size: u64) -> Result<()> {
        // SAFETY: see the type's rule on addresses.
        unsafe { cu!(cuMemcpyAsync(to, from, size as usize, self.stream)) }
    }

    pub fn read<Word: From<u8> + Copy>(&self, address: u64, count: usize) -> Result<Vec<Word>> {
        let mut values = vec![Word::from(0); count];
        // SAFETY: the size is that of the vector, which outlives the wait.
        unsafe {
            cu!(cuMemcpyDtoHAsync_v2(
                values.as_mut_ptr().cast(),
                address,
                count * size_of::<Word>(),
                self.stream
            ))
        }?;
        self.synchronize()?;
        Ok(values)
    }

    fn upload(&self, words: &[u64]) -> Result<Buffer> {
        let buffer = Buffer::new(size_of_val(words) as u64)?;
        // SAFETY: the size is that of both, and the driver has read pageable memory by the time it returns.
        unsafe {
            cu!(cuMemcpyHtoDAsync_v2(buffer.address, words.as_ptr().cast(), size_of_val(words), self.stream))
        }?;
        Ok(buffer)
    }

    pub fn compare(&self, pairs: &[Pair]) -> Result<Vec<Difference>> {
        const WORDS: usize = 4;
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let totals = self.upload(&vec![0; WORDS * pairs.len()])?;
        for (index, pair) in pairs.iter().enumerate() {
            let total = totals.address + (8 * WORDS * index) as u64;
            self.launch(c"sasslens_compare", pair.size, &[pair.live, pair.copy, pair.size, total])?;
        }
        let totals = self.read(totals.address, WORDS * pairs.len())?;
        let difference = |(pair, &[tail, end, words, new_nans]): (&Pair, &[u64; WORDS])| Difference {
            extent: (tail > 0).then(|| pair.size - tail..end),
            words,
            new_nans,
        };
        Ok(pairs.iter().zip(totals.as_chunks().0).map(difference).collect())
    }

    /// Writes those words of a pair's copy to its live memory that differ from the same words at `other`.
    pub fn copy_where_unlike(&self, pair: Pair, other: u64) -> Result<()> {
        self.launch(c"sasslens_copy_where_unlike", pair.size, &[pair.live, pair.copy, other, pair.size])
    }

    /// For each of the sorted `spans`, whether a word in `sources` points into it.
    pub fn find_pointers(&self, sources: &[Range<u64>], spans: &[Range<u64>]) -> Result<Vec<bool>> {
        let table: Vec<u64> = spans.iter().flat_map(|span| [span.start, span.end, 0]).collect();
        let buffer = self.upload(&table)?;
        for source in sources {
            let size = source.end - source.start;
            self.launch(
                c"sasslens_find_pointers",
                size,
                &[source.start, size, buffer.address, spans.len() as u64],
            )?;
        }
        Ok(self.read::<u64>(buffer.address, table.len())?.chunks(3).map(|span| span[2] != 0).collect())
    }

    pub fn delay(&self) -> Result<()> {
        self.launch(c"sasslens_delay", 0, &[DELAY_CYCLES])
    }

    /// Launches a kernel that goes over `size` bytes. All parameters of all tools have 64 bits.
    fn launch(&self, symbol: &CStr, size: u64, parameters: &[u64]) -> Result<()> {
        let function = self.module.function(symbol)?;
        let blocks = size.div_ceil(8 * u64::from(BLOCK_THREADS)).clamp(1, MOST_BLOCKS) as u32;
        let mut pointers: Vec<*mut c_void> =
            parameters.iter().map(|value| std::ptr::from_ref(value).cast_mut().cast()).collect();
        // SAFETY: each caller passes its kernel's parameters, which the driver only reads.
        unsafe {
            cu!(cuLaunchKernel(
                function,
                blocks,
                1,
                1,
                BLOCK_THREADS,
                1,
                1,
                0,
                self.stream,
                pointers.as_mut_ptr(),
                null_mut()
            ))
        }
    }
}

impl Drop for Tools {
    fn drop(&mut self) {
        // SAFETY: the stream is ours.
        let _ = unsafe { cu!(cuStreamDestroy_v2(self.stream)) };
    }
}
