#![no_main]
#![allow(clippy::unwrap_used, reason = "a panic is how a target reports")]
libfuzzer_sys::fuzz_target!(|input: &[u8]| pigiron_fuzzing::csv(input).unwrap());
