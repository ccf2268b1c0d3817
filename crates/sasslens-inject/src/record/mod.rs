//! `sasslens record`: collects timings, samples and clocks while the program runs, and writes its capture.
//!
//! `timings`, `samples` and `clocks` each collect one thing. `writer` takes what they hold from time to time,
//! has the `ledger` turn it into records, and appends those to the `capture_file`.

mod activity;
mod capture_file;
mod clocks;
mod launches;
mod ledger;
mod pending;
mod ranges;
mod reservation;
mod rivals;
mod sampler;
mod samples;
mod timings;
mod triton_cache;
mod writer;

use std::cell::Cell;
use std::sync::{Mutex, Once};

use clocks::Clocks;
use launches::LaunchCall;
use ranges::LaunchRanges;
use samples::SampleCollector;
pub(crate) use samples::try_sampler;
use sasslens_capture::records::{Problem, ProblemKind};
use timings::TimingCollector;
use writer::Writer;

use crate::cupti::Cupti;
use crate::host::{self, lock};
use crate::modules::Origin;
use crate::private_folder::PrivateFolder;
use crate::subscription::{
    DriverCall, Event, GRAPH_LAUNCH_CALLS, Launch, Listener, Subscription, cannot_start,
};
use crate::tracker::ModuleTracker;

struct ProcessRecorder {
    cupti: &'static Cupti,
    folder: &'static PrivateFolder,
    tracker: &'static ModuleTracker,
    timings: &'static TimingCollector,
    samples: SampleCollector,
    /// `None` unless launches are picked by number.
    ranges: Option<LaunchRanges>,
    clocks: Mutex<Clocks>,
    writer: Mutex<Writer>,
}

/// What is known of the launch call that this thread is in.
#[derive(Clone, Copy, Default)]
struct OngoingLaunch {
    is_picked: bool,
    began: Option<u64>,
    graph_node: Option<u64>,
}

thread_local! {
    static ONGOING: Cell<OngoingLaunch> = Cell::default();
}

pub(crate) fn start(folder: &'static PrivateFolder, cupti: &'static Cupti) -> Result<(), String> {
    let settings = &folder.settings;
    let subscription = Subscription::new(cupti)?;
    subscription.switch(&GRAPH_LAUNCH_CALLS, true).map_err(cannot_start)?;
    let tracker = &*Box::leak(Box::new(ModuleTracker::new(subscription)?));
    let ranges = LaunchRanges::of(settings);
    if ranges.is_some() || settings.launch_overhead {
        tracker.watch_all_launches();
    }
    let timings = TimingCollector::start(cupti, tracker, settings.launch_overhead, ranges.is_some());
    let recorder = Box::leak(Box::new(ProcessRecorder {
        cupti,
        folder,
        tracker,
        timings: timings.map_err(cannot_start)?,
        samples: SampleCollector::new(cupti, settings.period, ranges.is_some()),
        ranges,
        clocks: Mutex::default(),
        writer: Mutex::new(Writer::new(folder)),
    }));
    subscription.deliver_to(recorder);
    rivals::watch();
    Ok(())
}

impl Listener for ProcessRecorder {
    fn on_event(&'static self, event: &Event) {
        match *event {
            Event::ContextCreated(context) => {
                self.samples.begin_context(context);
                self.start_background_work();
            }
            Event::ContextEnding(context) => {
                if let Some(ranges) = &self.ranges {
                    ranges.end_context(context);
                }
                self.samples.end_context(context);
            }
            Event::ModuleLoaded { .. } => triton_cache::note(self.folder),
            // Another module may take this one's addresses, so its samples are fetched first.
            Event::ModuleUnloading { context, .. } => self.samples.try_drain(context),
            Event::GraphNodeCreated { node } => {
                ONGOING.set(OngoingLaunch { graph_node: node, ..ONGOING.get() })
            }
            Event::GraphNodeCloned { original, clone } => {
                self.timings.calls().clone_graph_node(original, clone)
            }
        }
        self.tracker.on_event(event);
    }

    fn on_call(&'static self, call: &DriverCall) {
        self.tracker.on_call(call);
        match call.launch() {
            Some(launch) if call.is_entry => self.begin_launch(&launch),
            Some(launch) => self.end_launch(&launch, call),
            None if call.is_entry && call.is_any_of(&GRAPH_LAUNCH_CALLS) => {
                activity::give_way_to_flush();
                if let Some(ranges) = &self.ranges {
                    ranges.before_unpicked_work(call.context, &self.samples);
                }
            }
            None => {}
        }
    }
}

impl ProcessRecorder {
    fn start_background_work(&'static self) {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            host::at_end(|| self.finish());
            // Two threads, so that samples keep coming while a flush of timings waits for the driver.
            host::repeat("sasslens-write", || self.tick());
            host::repeat("sasslens-time", || self.timings.flush(false));
        });
    }

    /// Now, if the cost of launch calls is wanted.
    fn now(&self) -> Option<u64> {
        if self.folder.settings.launch_overhead { self.cupti.timestamp() } else { None }
    }

    fn begin_launch(&self, launch: &Launch) {
        activity::give_way_to_flush();
        let is_picked =
            self.ranges.as_ref().is_some_and(|ranges| ranges.before_launch(launch, &self.samples));
        ONGOING.set(OngoingLaunch { is_picked, began: self.now(), graph_node: None });
    }

    /// Notes what the record of the kernel's execution will not tell.
    fn end_launch(&self, launch: &Launch, call: &DriverCall) {
        let (returned, ongoing) = (self.now(), ONGOING.take());
        if let Some(ranges) = self.ranges.as_ref().filter(|_| ongoing.is_picked) {
            ranges.after_picked_launch(launch);
        }
        if !call.has_succeeded() {
            return;
        }
        let Origin { cubin, is_usual } = self.tracker.origin(launch);
        let interval = ongoing.began.zip(returned);
        let needs_note =
            if self.ranges.is_some() { ongoing.is_picked } else { !is_usual || interval.is_some() };
        if let Some((node, cubin)) = ongoing.graph_node.zip(cubin) {
            self.timings.calls().add_graph_node(node, cubin);
        } else if needs_note {
            self.timings.calls().add(call.correlation, LaunchCall { cubin, interval });
        }
    }

    fn tick(&self) {
        let mut writer = lock(&self.writer);
        if writer.is_closed() {
            return;
        }
        if activity::is_flush_starved() {
            self.tracker.watch_all_launches();
        }
        lock(&self.clocks).read(self.timings.take_active_devices());
        self.samples.drain();
        if writer.is_due(self.timings.pending_launches()) {
            self.gather(&mut writer);
            writer.write();
        }
    }

    fn finish(&self) {
        // Other threads may still be launching, and must give way to the last flush.
        self.tracker.watch_all_launches();
        // Waits for a tick that is under way, and keeps another from starting.
        let mut writer = lock(&self.writer);
        if let Some(ranges) = &self.ranges {
            ranges.finish(&self.samples);
        }
        self.timings.flush(true);
        lock(&self.clocks).read(self.timings.take_active_devices());
        self.samples.finish();
        self.gather(&mut writer);
        writer.finish();
    }

    /// Moves everything that has been collected to the writer.
    fn gather(&self, writer: &mut Writer) {
        let (mut samples, mut launches) = (self.samples.take(), self.timings.take());
        let cubins = self.tracker.cubins();
        if let Some(ranges) = &self.ranges {
            ranges.drop_unpicked(&mut samples, &cubins);
        }
        if let Some(status) = self.tracker.failure() {
            let text = format!(
                "cannot follow launch calls ({status}), so launches and times may belong to other kernels of \
                 the same name; name another CUPTI with --cupti"
            );
            launches.report(Problem::new(ProblemKind::Other, text));
        }
        if let Some(problem) = rivals::problem() {
            launches.report(problem);
        }
        writer.add([samples, launches], &cubins, self.cupti);
        writer.add_devices(lock(&self.clocks).take_changed());
    }
}
