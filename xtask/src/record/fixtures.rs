//! Makes the test data that only a Hopper GPU can. The recordings need ncu, mpirun, flock and Python's ncu_report too.

use std::fs;

use anyhow::{Context, Result};
use prost::Message;
use prost::bytes::Buf;
use sasslens_capture::frames::{self, CaptureFrame};
use sasslens_capture::records::{Entry, Process};

use super::{Binary, Shell, testdata};

pub(super) const BUILD_MESH: &str = "nvcc -arch=sm_90 -lineinfo mesh.cu -o mesh";
/// The first step only warms up.
pub(super) const PROFILE: &str = "ncu --force-overwrite \
    --clock-control none --import-source yes --section SourceCounters --section LaunchStats \
    --metrics gpu__time_duration.sum,gpc__cycles_elapsed.max --launch-skip 4";
/// The ranks take turns, so that both get the sampler of one GPU. The second has twice the work.
const RECORD_RANKS: &str = "rm -f ranks.*; mpirun -n 2 flock mesh.cu $SASSLENS record --no-sources -o ranks.capture \
    sh -c './mesh $((4 + 5 * ${OMPI_COMM_WORLD_RANK:-$PMI_RANK}))'";
const NEUTRAL_HOST: &str = "node1";

pub fn run(binary: &Binary) -> Result<()> {
    let shell = Shell::new(binary)?;
    let folder = testdata().join("recordings");
    fs::create_dir_all(&folder)?;
    let keep = |name: &str, bytes: &[u8]| fs::write(folder.join(name), bytes);
    let host = shell.run("uname -n")?.0.trim().to_owned();

    shell.run(&format!("{BUILD_MESH} & nvcc -arch=sm_90 gpu/occupancy.cu -o occupancy; wait $!"))?;
    keep("occupancy-sm_90.csv", shell.run("./occupancy")?.0.as_bytes())?;

    shell.run("$SASSLENS record --launch-overhead -o mesh.capture ./mesh 99")?;
    keep("mesh.capture", &with_neutral_host(&shell.read("mesh.capture")?)?)?;

    shell.run(&format!("{PROFILE} -o mesh ./mesh 2"))?;
    keep("mesh.ncu-repz", &scrubbed(&shell.read("mesh.ncu-rep")?)?)?;

    shell.run("nvcc -arch=sm_90 -lineinfo -rdc=true mesh.cu -o linked")?;
    shell
        .run("ncu --force-overwrite --clock-control none --section SourceCounters -c 2 -o linked ./linked")?;
    keep("linked.ncu-repz", &scrubbed(&shell.read("linked.ncu-rep")?)?)?;

    shell.run(RECORD_RANKS)?;
    for rank in 0..2 {
        let capture = shell.read(&format!("ranks.{host}.rank{rank}.capture"))?;
        keep(&format!("mesh.{NEUTRAL_HOST}.rank{rank}.capture"), &with_neutral_host(&capture)?)?;
    }
    let (totals, _) = shell.run("python3 gpu/ncu_totals.py mesh.ncu-rep")?;
    Ok(keep("mesh-ncu-totals.csv.zst", &zstd::encode_all(totals.as_bytes(), 19)?)?)
}

/// A capture, the results of tuning its program, and what `tune` printed.
pub fn tunings(binary: &Binary) -> Result<()> {
    let (shell, folder) = (Shell::new(binary)?, testdata().join("tuning"));
    fs::create_dir_all(&folder)?;
    shell.run("nvcc -arch=sm_90 -lineinfo gpu/tets.cu -o tets; $SASSLENS record -o tets.capture ./tets")?;
    let (printed, _) = shell.run("$SASSLENS tune -k residual -o tets.json -- ./tets")?;
    fs::write(folder.join("tets.capture"), with_neutral_host(&shell.read("tets.capture")?)?)?;
    fs::write(folder.join("tets.json"), shell.read("tets.json")?)?;
    Ok(fs::write(folder.join("tets.txt"), printed)?)
}

/// Replaces the first frame, which describes the process.
fn with_neutral_host(capture: &[u8]) -> Result<Vec<u8>> {
    let recording = sasslens::capture::read(capture)?;
    let (header, mut rest) = capture.split_at(frames::header().len());
    CaptureFrame::take(&mut rest).context("the capture is empty")?;
    let (rank, sampling_period) = (recording.rank, recording.sampling_period);
    let process = Process { host: Some(NEUTRAL_HOST.into()), rank, sampling_period, run: None };
    Ok([header, &frames::encode([Entry::Process(process)]), rest].concat())
}

/// The fields of a block's header that say nothing about the machine. Decoding drops all others.
#[derive(Message)]
struct NeutralHeader {
    #[prost(uint32, optional, tag = "1")]
    modules: Option<u32>,
    #[prost(uint32, optional, tag = "2")]
    launches: Option<u32>,
    #[prost(bytes, optional, tag = "4")]
    metric_names: Option<Vec<u8>>,
    #[prost(uint32, optional, tag = "5")]
    payload_bytes: Option<u32>,
}

/// Drops the host's name, the command line and the environment, and compresses the rest.
fn scrubbed(report: &[u8]) -> Result<Vec<u8>> {
    let (magic, mut rest) = report.split_at(4);
    let mut neutral = [magic, &with_length(take_message(&mut rest)?)].concat();
    while !rest.is_empty() {
        let header = NeutralHeader::decode(take_message(&mut rest)?)?;
        neutral.extend(with_length(&header.encode_to_vec()));
        neutral.extend(rest.split_off(..header.payload_bytes() as usize).context("a block is cut short")?);
    }
    Ok(zstd::encode_all(&*neutral, 19)?)
}

fn take_message<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    let length = bytes.try_get_u32_le()?;
    bytes.split_off(..length as usize).context("a message is cut short")
}

fn with_length(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_le_bytes(), message].concat()
}
