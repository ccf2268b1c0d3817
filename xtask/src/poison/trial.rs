//! The experiments on one kernel.

use std::collections::HashSet;

use anyhow::{Result, anyhow, ensure};
use sasslens::model::{Direction, MemoryOperation, MemorySpace, RegisterFile, RegisterSet, Role};

use super::encode;
use super::subject::{Site, Subject};
use super::worker::{CaseId, MARKS, Output, Worker};

/// As a float and as the high half of a double, the first is an ordinary number that no sum swallows.
pub const POISONS: [u32; 3] = [0x4d5a_a5c3, 0, u32::MAX];
const CONTROLS: usize = 8;

/// A worker, started again after each kernel that fails.
#[derive(Default)]
pub struct Gpu(Option<Worker>);

impl Gpu {
    pub fn worker(&mut self) -> Result<&mut Worker> {
        let worker = self.0.take().map_or_else(Worker::start, Ok)?;
        Ok(self.0.insert(worker))
    }

    fn run(&mut self, case: CaseId, subject: &Subject, cubin: &[u8]) -> Result<Result<Output, String>> {
        let outcome = self.worker()?.run(case, &subject.kernel.name.symbol, cubin)?;
        self.0.take_if(|_| outcome.is_err());
        Ok(outcome)
    }
}

pub struct Trials<'a> {
    case: CaseId,
    subject: &'a Subject<'a>,
    expected: u64,
}

/// What a detour does.
#[derive(Clone, Copy, Debug)]
pub enum Payload {
    Nothing,
    /// Records that it ran, through a dead pair of registers.
    Mark,
    Poison(u32),
}

/// A site by its position, and the registers that may be overwritten there.
type Target = (usize, RegisterSet);

impl<'a> Trials<'a> {
    pub fn new(gpu: &mut Gpu, case: CaseId, subject: &'a Subject) -> Result<Self> {
        ensure!(subject.sites.len() <= MARKS, "it has more than {MARKS} sites");
        let mut unpatched = || {
            gpu.run(case, subject, &subject.kernel.module.bytes)?
                .map_err(|fault| anyhow!("unpatched: {fault}"))
        };
        let (expected, _) = unpatched()?;
        ensure!(unpatched()?.0 == expected, "its output varies from run to run");
        Ok(Self { case, subject, expected })
    }

    fn dead(&self) -> Vec<Target> {
        self.subject.sites.iter().map(|site| site.dead).enumerate().collect()
    }

    /// Returns the marks if the output is as expected, and otherwise what happened.
    fn attempt(
        &self,
        gpu: &mut Gpu,
        targets: &[Target],
        payload: Payload,
    ) -> Result<Result<Vec<usize>, String>> {
        let marks = gpu.worker()?.marks_address;
        let detour = |&(site, registers): &Target| {
            let pair = registers.iter().find(|&first| first % 2 == 0 && registers.contains(first + 1));
            let extra = match payload {
                Payload::Nothing => Vec::new(),
                Payload::Mark => pair.map(|pair| encode::mark(pair, marks + site as u64)).unwrap_or_default(),
                Payload::Poison(value) => encode::overwrite(registers, value),
            };
            (&self.subject.sites[site], extra)
        };
        let outcome =
            gpu.run(self.case, self.subject, &self.subject.with_detours(targets.iter().map(detour))?)?;
        Ok(outcome.and_then(
            |(hash, marks)| if hash == self.expected { Ok(marks) } else { Err("the output changed".into()) },
        ))
    }

    /// Poisons all sites at once. Returns those that the inputs reach, or the first payload that did harm.
    pub fn poison_dead(&self, gpu: &mut Gpu) -> Result<Result<Vec<usize>, (Payload, String)>> {
        let sites = &self.subject.sites;
        let mut blocks = HashSet::new();
        for payload in
            [Payload::Nothing].into_iter().chain(POISONS.map(Payload::Poison)).chain([Payload::Mark])
        {
            match self.attempt(gpu, &self.dead(), payload)? {
                Ok(marks) => blocks.extend(marks.into_iter().filter_map(|site| Some(sites.get(site)?.block))),
                Err(harm) => return Ok(Err((payload, harm))),
            }
        }
        Ok(Ok((0..sites.len()).filter(|&site| blocks.contains(&sites[site].block)).collect()))
    }

    /// Poisons one live register at a time. Returns how many attempts changed the output, and how many there were.
    pub fn poison_live(&self, gpu: &mut Gpu, reached: &[usize]) -> Result<(usize, usize)> {
        let target =
            |&site: &usize| Some((site, RegisterSet::range(data_register(&self.subject.sites[site])?, 1)));
        let targets: Vec<Target> = reached.iter().filter_map(target).collect();
        let (mut changed, mut tried) = (0, 0);
        for &target in targets.iter().rev().step_by(targets.len().div_ceil(CONTROLS).max(1)) {
            changed += usize::from(self.attempt(gpu, &[target], Payload::Poison(POISONS[0]))?.is_err());
            tried += 1;
        }
        Ok((changed, tried))
    }

    /// Narrows a harmful payload down to a site and a register.
    pub fn culprit(&self, gpu: &mut Gpu, payload: Payload) -> Result<String> {
        let mut targets = self.dead();
        if let Err(harm) = self.attempt(gpu, &[], payload)? {
            return Ok(format!("no detour is needed: {harm}"));
        }
        let count = self.shortest_harmful(gpu, targets.len(), payload, |count| targets[..count].to_vec())?;
        targets.truncate(count);
        let (site, dead) = targets.pop().unwrap_or_default();
        let with_first = |count| [&targets[..], &[(site, dead.iter().take(count).collect())]].concat();
        let count = self.shortest_harmful(gpu, dead.len().into(), payload, with_first)?;
        let register: RegisterSet = dead.iter().take(count).last().into_iter().collect();
        let site = &self.subject.sites[site];
        let offset = site.function.offset(site.index);
        Ok(format!(
            "{register} before the {} at {offset:#x} of {}",
            site.instruction().mnemonic(),
            site.function.label
        ))
    }

    /// The least count whose targets do harm, given that 0 does none and `most` does.
    fn shortest_harmful(
        &self,
        gpu: &mut Gpu,
        most: usize,
        payload: Payload,
        targets: impl Fn(usize) -> Vec<Target>,
    ) -> Result<usize> {
        let (mut harmless, mut harmful) = (0, most);
        while harmful - harmless > 1 {
            let middle = harmless.midpoint(harmful);
            match self.attempt(gpu, &targets(middle), payload)? {
                Ok(_) => harmless = middle,
                Err(_) => harmful = middle,
            }
        }
        Ok(harmful)
    }
}

/// A register that the site reads as data. Poison in an address or a counter would crash or hang the kernel.
fn data_register(site: &Site) -> Option<u8> {
    let instruction = site.instruction();
    let is_data = match instruction.role() {
        Role::Memory(access) => {
            access.operation == MemoryOperation::Store
                && matches!(access.space, MemorySpace::Global | MemorySpace::Generic)
        }
        _ => matches!(
            instruction.mnemonic(),
            "FADD" | "FMUL" | "FFMA" | "DADD" | "DMUL" | "DFMA" | "HMMA" | "IMMA" | "DMMA"
        ),
    };
    let mut reads = instruction
        .operands()
        .into_iter()
        .filter(|each| each.file == RegisterFile::General && each.access == Direction::Read);
    let last = reads.next_back().filter(|_| is_data)?;
    let is_address = matches!(instruction.role(), Role::Memory(access) if access.address == Some(last.first));
    (!is_address).then_some(last.first + last.count - 1)
}
