-- A semi join.
out = FOREACH (FILTER (COGROUP c BY k, a BY k) BY NOT IsEmpty(a)) GENERATE FLATTEN(c);

-- An anti join.
out = FOREACH (FILTER (COGROUP c BY k, a BY k) BY COUNT_STAR(a) == 0) GENERATE FLATTEN(c);

-- An inner join.
out = FOREACH (COGROUP c BY k, a BY k) GENERATE FLATTEN(c.y), FLATTEN(a.x);

-- An outer join with an aggregated side.
out = FOREACH (COGROUP c BY k, a BY k) GENERATE FLATTEN(c), COUNT(a);

-- COUNT skips a tuple whose first field is null, so a count of 0 does not mean that the bag is empty.
out = FOREACH (FILTER (COGROUP c BY k, a BY k) BY COUNT(a) == 0) GENERATE group, COUNT_STAR(a);

-- A tuple that stands in for an empty bag makes an outer join.
out = FOREACH (COGROUP c BY k, a BY k) GENERATE FLATTEN(c.y), FLATTEN((IsEmpty(a) ? {(-1)} : a.x));

-- On both sides, a full one.
g = COGROUP c BY k, a BY x;
out = FOREACH g GENERATE group, FLATTEN((IsEmpty(c) ? null : c)), FLATTEN((NOT IsEmpty(a) ? a.s : {('none')}));

-- Beside a side that is required, it is an anti join with the rows that are counted.
out = FOREACH (FILTER (COGROUP c BY k, a BY k) BY COUNT(a) == 0) GENERATE FLATTEN(c);

-- Alone it is not: a group whose rows are all uncounted is still there.
out = FOREACH (FILTER (COGROUP c BY k, a BY k) BY COUNT(a) == 0) GENERATE group;
