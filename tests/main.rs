//! The tests of the command and of the library as users meet them, in one program so that it is linked once.

mod attribution;
mod audit;
mod audit_diff;
mod audit_files;
mod audit_output;
mod auditing;
mod capture;
mod cases;
mod common;
mod damage;
mod decoder;
mod docs;
mod fake_cuda;
mod injected;
mod inputs;
mod liveness;
mod ncu;
mod occupancy;
mod output;
mod output_files;
mod record;
mod record_gpu;
mod report;
mod schemas;
mod sources;
mod what_if;
