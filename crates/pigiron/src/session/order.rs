//! The order within a batch: STOREs in, waves out. A STORE's wave follows those of the STOREs whose output it reads.

use pigiron_plan::Source;
use pigiron_storage::Access;

use super::reach::reach;
use super::scope::{Pending, Scope};

pub(super) fn waves<'a>(batch: &'a [Pending], scope: &Scope, access: &Access) -> Vec<Vec<&'a Pending>> {
    let sources: Vec<_> = batch.iter().map(|pending| scope.binder.dataflow().sources(pending.store.relation)).collect();
    // A LOAD sees what is stored above it. It waits for a STORE below it only if it has nothing to read otherwise.
    let waits_for = |source: &Source, writer: usize| {
        batch[writer].makes(source)
            || !sources[writer].contains(&source)
                && reach(source, &batch[writer].path).is_some()
                && (scope.loads.follows(source, batch[writer].number)
                    || access.place(&source.base, &source.location).files().is_err())
    };
    let writers = |read: &Vec<&Source>| {
        (0..batch.len()).filter(|&writer| read.iter().any(|source| waits_for(source, writer))).collect()
    };
    let needs: Vec<Vec<usize>> = sources.iter().map(writers).collect();

    let mut waiting: Vec<_> = (0..batch.len()).collect();
    let mut waves = Vec::new();
    while !waiting.is_empty() {
        let (mut ready, mut later) = (Vec::new(), Vec::new());
        for &index in &waiting {
            let lacks_input = needs[index].iter().any(|writer| waiting.binary_search(writer).is_ok());
            // Old data stays until the STOREs above have had their chance to read it.
            let is_held = !later.is_empty() && batch[index].is_taken(access);
            if lacks_input || is_held { &mut later } else { &mut ready }.push(index);
        }
        // Those that wait for one another go in the script's order, and fail on their missing inputs.
        if ready.is_empty() {
            ready.push(later.remove(0));
        }
        waves.push(ready.into_iter().map(|index| &batch[index]).collect());
        waiting = later;
    }
    waves
}
