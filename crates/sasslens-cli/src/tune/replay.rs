//! The launcher's end of the socket: one method for each step that the injected library takes.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use sasslens_capture::replay::{
    self, Answer, Begin, Check, Checked, Crash, Load, Numbers, Obstacle, ObstacleKind, Offer, Reply, Request,
    Step,
};

/// Why a replay ended early.
pub enum Interruption {
    /// The program goes on unharmed.
    Declined(String),
    /// The program is over.
    Crashed(Crash),
}

/// A step's result, or why that step alone could not be taken.
pub type Attempt<T> = Result<Result<T, String>, Interruption>;

/// A launch at which the program waits. It goes on when this is dropped.
pub struct Replay {
    pub offer: Offer,
    stream: UnixStream,
    library: PathBuf,
}

impl Replay {
    /// `patience` is how long the library may take over one step.
    pub fn accept(stream: UnixStream, library: PathBuf, patience: Duration) -> io::Result<Self> {
        stream.set_read_timeout(Some(patience))?;
        Ok(Self { offer: replay::receive(&stream)?, stream, library })
    }

    pub fn begin(&self, begin: Begin) -> Result<(), Interruption> {
        self.ask(Step::Begin(begin))?.map(drop).map_err(Interruption::Declined)
    }

    /// Gives the number by which later steps name the cubin's kernel.
    pub fn load(&self, cubin: &[u8], symbol: &str) -> Attempt<u32> {
        self.expect(
            Step::Load(Load { cubin: cubin.to_vec(), symbol: symbol.into() }),
            |answer| match answer {
                Answer::Loaded(number) => Some(number),
                _ => None,
            },
        )
    }

    pub fn check(&self, check: Check) -> Attempt<Checked> {
        self.expect(Step::Check(check), |answer| match answer {
            Answer::Checked(checked) => Some(checked),
            _ => None,
        })
    }

    /// Nanoseconds for each launch.
    pub fn time(&self, kernels: impl Iterator<Item = u32>) -> Attempt<Vec<u64>> {
        self.expect(Step::Time(Numbers { values: kernels.map(u64::from).collect() }), |answer| match answer {
            Answer::Timed(times) => Some(times.values),
            _ => None,
        })
    }

    /// How many warps executed the instruction at each offset of the shipped kernel.
    pub fn count(&self) -> Attempt<BTreeMap<u32, u64>> {
        self.expect(Step::Count(self.offer.cubin.clone()), |answer| match answer {
            Answer::Counted(executions) => {
                Some(executions.offsets.into_iter().zip(executions.warps).collect())
            }
            _ => None,
        })
    }

    fn expect<T>(&self, step: Step, read: fn(Answer) -> Option<T>) -> Attempt<T> {
        Ok(self
            .ask(step)?
            .and_then(|answer| read(answer).ok_or_else(|| "the answer was to another step".into())))
    }

    /// In a container the number may be that of another process here, which would not have our library.
    fn kill_program(&self) {
        let maps = std::fs::read(format!("/proc/{}/maps", self.offer.process)).unwrap_or_default();
        if String::from_utf8_lossy(&maps).contains(&*self.library.to_string_lossy())
            && let Some(process) = Pid::from_raw(self.offer.process as i32)
        {
            let _ = kill_process(process, Signal::KILL);
        }
    }

    fn ask(&self, step: Step) -> Attempt<Answer> {
        let kernel = match &step {
            Step::Check(check) => check.kernel,

            _ => replay::ORIGINAL,
        };
        let sent = replay::send(&self.stream, &Request { step: Some(step) });
        match sent.and_then(|()| replay::receive::<Reply>(&self.stream)).map(|reply| reply.answer) {
            Ok(Some(Answer::Refused(reason))) => Ok(Err(reason)),
            Ok(Some(Answer::Declined(obstacle))) => Err(Interruption::Declined(explain(&obstacle))),
            Ok(Some(Answer::Crashed(crash))) => Err(Interruption::Crashed(crash)),
            Ok(Some(answer)) => Ok(Ok(answer)),
            // The library is stuck in the driver, as with CUDA_LAUNCH_BLOCKING and a kernel that hangs.
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                self.kill_program();
                Err(Interruption::Crashed(Crash { kernel, fault: None }))
            }
            Ok(None) | Err(_) => Err(Interruption::Declined("the program ended during the replay".into())),
        }
    }
}

/// Says why a kernel was declined, and what would help.
pub fn explain(obstacle: &Obstacle) -> String {
    let detail = &obstacle.detail;
    match obstacle.kind() {
        ObstacleKind::Driver => format!("the driver failed with {detail}"),
        ObstacleKind::GraphCapture => IN_GRAPH.into(),
        ObstacleKind::GpuBusy => {
            "earlier work on the GPU did not end, and may be waiting for this launch; if it is \
                                  only slow, raise --timeout"
                .into()
        }
        ObstacleKind::HostThreads => {
            "it uses pinned or managed memory while other host threads run, and their \
                                      writes cannot be told from its own"
                .into()
        }
        ObstacleKind::SharedMemory => {
            "it can reach peer or IPC memory, where another GPU or process would see every replay".into()
        }
        ObstacleKind::WaitsForHost => {
            "it polls memory and can reach pinned or managed memory, so it may wait for \
                                       the host, which stands still during a replay"
                .into()
        }
        ObstacleKind::PageableMemory => {
            "an argument points into ordinary host memory, which cannot be restored; \
                                         register that memory with cudaHostRegister"
                .into()
        }
        ObstacleKind::DeviceHeap => {
            "the program has device code that calls malloc, and the device heap cannot be restored".into()
        }
        ObstacleKind::OutOfMemory => format!(
            "the GPU has too little free memory for a copy of the program's ({detail}); tune a smaller problem"
        ),
        ObstacleKind::HiddenVariable => format!("the driver does not tell where its variable {detail} is"),
        ObstacleKind::UnknownCubin => "the driver did not tell which cubin it is in".into(),
    }
}

pub const IN_GRAPH: &str =
    "it runs in a CUDA graph, whose launches cannot be replayed; run once with graphs off";
