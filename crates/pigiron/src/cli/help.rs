//! The texts of `-help` and `-version`.

use pigiron_plan::rewrite::RULES;

use crate::options::{COMMANDS, Command, FLAGS, Flag};

pub const VERSION: &str =
    concat!("pigiron ", env!("CARGO_PKG_VERSION"), ", for the Pig Latin of Apache Pig version 0.18.0\n");

const USAGE: &str = "\
pigiron runs Pig Latin scripts, straight on files.

Usage: pigiron [OPTIONS] SCRIPT
       pigiron [OPTIONS] -e STATEMENTS
       pigiron [OPTIONS] < SCRIPT
       pigiron [OPTIONS]                    (the interactive shell)
       pigiron [OPTIONS] DRIVER.py [ARGUMENTS]
       pigiron COMMAND [OPTIONS] [OPERANDS]
";

const ENVIRONMENT: &str = "\
Environment:
  PIG_CONF_DIR, PIG_HOME    Where pig.properties is; PIG_HOME also gives Pig's jars
  PIG_CLASSPATH, PIG_OPTS   Jars and options for the JVM that runs your Java code
  HADOOP_CONF_DIR           Where core-site.xml and hdfs-site.xml are
  TMPDIR                    Where work spills
  NO_COLOR                  Switches colours off
";

const EXAMPLES: &str = "\
Examples:
  pigiron examples && pigiron examples/top_pages.pig
  pigiron -p day=2024-01-01 --report run.html daily.pig
  pigiron -e 'ILLUSTRATE -script daily.pig -out rows.html'
  pigiron check --json old-scripts/
";

const STATUSES: &str = "\
Exit status:
  0  Success                       5  A missing script or parameter, or a failed command
  2  All STOREs or a test failed   6  An invalid script, an existing output or a failed DUMP
  3  Some STOREs failed            7  An unknown option
  4  Options that conflict         8  A bad setting, or a bug in pigiron
";

pub const PROPERTIES: &str = "\
Set a property with SET in a script, with -D or -P, or in pig.properties.

  default_parallel              How many part files a grouped, joined or sorted output has
  output.compression.enabled    true compresses what STORE writes
  output.compression.codec      org.apache.hadoop.io.compress.GzipCodec or BZip2Codec
  pig.datetime.default.tz       The zone of times that name none, such as +08:00 or Europe/Oslo
  udf.import.list               Packages whose functions need no prefix, separated by colons
  pig.import.search.path        Folders in which IMPORT looks, separated by commas
  pig.load.default.statements   A script to run first, in place of ~/.pigbootup
  pig.optimizer.rules.disabled  As -t, separated by commas
  pig.streaming.environment     Properties that STREAM commands get as variables, separated by commas
  pig.logfile                   As -l
  stop.on.failure               true is as -F
  opt.multiquery                false is as -M
  pigiron.scheduler             As --scheduler
  pigiron.certificates          As --certificates
  pigiron.threads               How many threads do the work; by default, one for each core
  pigiron.batch.rows            How many rows pass between operators at a time
  pigiron.split.bytes           How much of a file one task reads
  pigiron.memory.limit          As --memory-limit
  pigiron.spill.bytes           What one operator may hold before it spills, to test spilling
  pigiron.check.separator       false loads a file even if it plainly has another separator
  pigiron.jython                cpython runs files that say USING jython on your Python 3
  pigiron.dump.table            false has DUMP print Pig's format on a terminal too
  pigiron.dump.rows             The most rows that such a table shows; by default, 40
  pigiron.slow.ms               When a job counts as slow, and shows progress; by default, after 500 ms
  pigiron.reuse                 false has the shell compute each DUMP afresh
  pigiron.protobuf              true serialises every plan and reads it back, for testing
  pigiron.strict                true makes any lost value or record an error, as --strict does

Any other property, such as one that tunes Hadoop, is accepted and changes nothing.
";

pub fn usage() -> String {
    let names = |flag: &Flag| {
        let names: Vec<_> =
            [flag.short, flag.long].iter().filter(|name| !name.is_empty()).map(|name| format!("-{name}")).collect();
        format!("{} {}", names.join(", "), flag.value).trim_end().to_owned()
    };
    let (inert, active): (Vec<_>, Vec<_>) = FLAGS.iter().partition(|flag| flag.help.is_empty());
    let active: String = active.into_iter().map(|flag| format!("  {:<26}{}\n", names(flag), flag.help)).collect();
    let inert: String = inert.into_iter().map(|flag| format!("  {}\n", names(flag))).collect();
    let rule = |name, pig_names: &[&str]| format!("  {name:<20}{}", pig_names.join(", ")).trim_end().to_owned() + "\n";
    let rules: String = RULES.iter().map(|it| rule(it.name, it.pig_names)).collect();
    let command = |it: &Command| format!("  {:<26}{}\n", format!("{} {}", it.name, it.operands), it.help);
    let commands: String = COMMANDS.iter().map(command).collect();
    format!(
        "{USAGE}\nCommands:\n{commands}\nOptions, with one dash or two:\n{active}\nAccepted for Pig's sake, with no effect:\n{inert}\n\
         Rewrites for -t, with Pig's names for them:\n{rules}\n{ENVIRONMENT}\n{STATUSES}\n{EXAMPLES}"
    )
}
