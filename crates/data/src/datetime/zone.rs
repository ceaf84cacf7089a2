//! A time zone in four bytes: a fixed offset, or a region of the time zone database.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use foldhash::HashMap;
use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use serde::{Deserialize, Serialize};

use super::calendar::DAYS_PER_400_YEARS;

/// Milliseconds east of UTC; or, from `REGION` up, a hash of a region's name, which means the same in every process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Zone(pub i32);

const REGION: i32 = 1 << 30;

/// The database ignores case, and Joda does not.
static REGION_NAMES: LazyLock<HashMap<String, Zone>> = LazyLock::new(|| {
    jiff::tz::db().available().map(|name| (name.as_str().to_owned(), Zone::region(name.as_str()))).collect()
});

thread_local! {
    static REGIONS: RefCell<HashMap<Zone, TimeZone>> = RefCell::default();
}

impl Zone {
    pub const UTC: Self = Self(0);

    /// The machine's zone, which is Pig's default.
    pub fn system() -> Self {
        // Servers are in UTC, and opening the database takes a sixth of the time of a small script.
        let is_utc = |link: PathBuf| link.ends_with("zoneinfo/UTC") || link.ends_with("zoneinfo/Etc/UTC");
        if env::var_os("TZ").is_none() && fs::read_link("/etc/localtime").is_ok_and(is_utc) {
            return Self::UTC;
        }
        let zone = TimeZone::system();
        let offset_now = || Self(zone.to_offset(Timestamp::now()).seconds() * 1000);
        zone.iana_name().and_then(Self::named).unwrap_or_else(offset_now)
    }

    /// `UTC`, an offset such as `+05:30`, or a region such as `Europe/Oslo`.
    pub fn named(name: &str) -> Option<Self> {
        if matches!(name, "UTC" | "Etc/UTC") {
            return Some(Self::UTC);
        }
        if name.starts_with(['+', '-']) {
            return Self::leading_offset(name.as_bytes()).filter(|(_, rest)| rest.is_empty()).map(|(zone, _)| zone);
        }
        REGION_NAMES.get(name).copied()
    }

    fn region(name: &str) -> Self {
        let hash = name.bytes().fold(0x811C_9DC5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        Self(REGION | (hash >> 2) as i32)
    }

    pub fn is_fixed(self) -> bool {
        self.0 < REGION
    }

    /// Calls `read` with the zone's rules.
    pub fn with_rules<T>(self, read: impl FnOnce(&TimeZone) -> T) -> T {
        if self.is_fixed() {
            return read(&TimeZone::fixed(Offset::from_seconds(self.0 / 1000).unwrap_or(Offset::UTC)));
        }
        let look_up = || {
            let entry = REGION_NAMES.iter().find(|(_, zone)| **zone == self);
            entry.and_then(|(name, _)| jiff::tz::db().get(name).ok()).unwrap_or(TimeZone::UTC)
        };
        REGIONS.with_borrow_mut(|regions| read(regions.entry(self).or_insert_with(look_up)))
    }

    /// Milliseconds east of UTC at an instant.
    #[inline]
    pub fn offset_at(self, millis: i64) -> i32 {
        if self.is_fixed() {
            return self.0;
        }
        self.with_rules(|rules| rules.to_offset(within_rules(millis)).seconds() * 1000)
    }

    /// The instant at which a clock here shows `local_millis`: the earlier if twice, and none if it skips that time.
    #[inline]
    pub fn instant_of(self, local_millis: i64) -> Option<i64> {
        let (offset, is_skipped) = self.offset_of_clock(local_millis);
        local_millis.checked_sub(offset.into()).filter(|_| !is_skipped)
    }

    /// As [`Self::instant_of`], but a skipped time moves forward by the length of the gap.
    #[inline]
    pub fn instant_near(self, local_millis: i64) -> i64 {
        local_millis.saturating_sub(self.offset_of_clock(local_millis).0.into())
    }

    /// The offset with which a clock here first reaches a time, and whether it jumps over that time.
    #[inline]
    fn offset_of_clock(self, local_millis: i64) -> (i32, bool) {
        if self.is_fixed() {
            return (self.0, false);
        }
        let clock = Offset::UTC.to_datetime(within_rules(local_millis));
        match self.with_rules(|rules| rules.to_ambiguous_timestamp(clock).offset()) {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { before: offset, .. } => {
                (offset.seconds() * 1000, false)
            }
            AmbiguousOffset::Gap { before, .. } => (before.seconds() * 1000, true),
        }
    }

    /// Calls `read` with the database's abbreviation for the zone at an instant, such as `CEST` or `-03`.
    pub fn with_abbreviation<T>(self, millis: i64, read: impl FnOnce(&str) -> T) -> T {
        self.with_rules(|rules| read(rules.to_offset_info(within_rules(millis)).abbreviation()))
    }
}

/// An instant with the same offset that the database can look up. It stops at the year 9999, but offsets change only
/// on whole seconds, and the calendar repeats every 400 years.
fn within_rules(millis: i64) -> Timestamp {
    const CYCLE: i64 = DAYS_PER_400_YEARS * 86_400;
    let seconds = millis.div_euclid(1000);
    Timestamp::from_second(seconds.min(CYCLE + seconds % CYCLE)).unwrap_or(Timestamp::MIN)
}
