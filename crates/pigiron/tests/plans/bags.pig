-- Aggregates stay algebraic behind FILTER, ORDER, LIMIT and FOREACH.
g = FOREACH (GROUP a BY s) GENERATE group, a.(x, k) AS pairs;
top = LIMIT (ORDER (FILTER g BY COUNT(pairs) > 1) BY group) 2;
out = FOREACH top GENERATE group, MAX(pairs.x) - AVG(pairs.k);

-- A nested FILTER is the filter of an aggregate, and a nested DISTINCT a second grouping.
out = FOREACH (GROUP a BY s) { f = FILTER a BY x > 9; d = DISTINCT f.k; GENERATE group, COUNT(d), SUM(f.x); };

-- A nested ORDER with LIMIT keeps only the first rows of only the used fields.
top = FOREACH (GROUP a BY s) { o = ORDER a BY x DESC; l = LIMIT o 2; GENERATE FLATTEN(l); };
out = FOREACH top GENERATE k;

-- So does TOP.
out = FOREACH (GROUP c BY k) GENERATE TOP(1, 1, c);

-- An aggregate beside FLATTEN is a window.
w = FOREACH (GROUP a BY k) GENERATE FLATTEN(a), MAX(a.x) AS most;
out = FOREACH (FILTER w BY x == most) GENERATE s, x;

-- A GROUP that is only flattened stays, as it brings the rows of each key together.
out = FOREACH (GROUP c BY k) GENERATE FLATTEN(c);

-- Where only some fields of its result are used, TOP reads no others.
out = FOREACH (FOREACH (GROUP a BY s) GENERATE FLATTEN(TOP(2, 2, a))) GENERATE k;

-- A GROUP with two users is aggregated for each.
g = FOREACH (GROUP c BY k) GENERATE group, c;
out = UNION (FOREACH g GENERATE COUNT(c)), (FOREACH g GENERATE SUM(c.y));

-- Unless both take the same sum of doubles, which could round differently each time.
q = FOREACH c GENERATE k, y / 4.0 AS d;
g = GROUP q BY k;
most = FOREACH (GROUP (FOREACH g GENERATE SUM(q.d) AS d) ALL) GENERATE MAX($1.d) AS d;
out = FILTER (FOREACH g GENERATE group, SUM(q.d) AS d) BY d == most.d;

-- Two nested DISTINCTs of one field share the first grouping.
out = FOREACH (GROUP a BY k) {
    low = FILTER a BY x < 9; all_s = DISTINCT a.s; low_s = DISTINCT low.s;
    GENERATE group, COUNT(all_s), COUNT(low_s);
};

-- Beside a FLATTEN, the finished groups are joined with a second scan. Null keys match there.
out = FOREACH (GROUP a BY k) { d = DISTINCT a.s; GENERATE FLATTEN(a.x), COUNT(d); };
