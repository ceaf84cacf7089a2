-- An OR and a join key each imply something for both sides.
j = JOIN a BY k, c BY k;
f = FILTER j BY a::k > 1 AND ((x < 9 AND y == 1) OR (x > 20 AND y > 2));
out = FOREACH f GENERATE x, y;

-- A condition passes UNION, DISTINCT, ORDER and the key of a GROUP.
u = UNION c, (FOREACH a GENERATE k, x);
g = GROUP (ORDER (DISTINCT u) BY y) BY k;
out = FILTER (FOREACH g GENERATE group, COUNT($1)) BY group == 2;

-- CROSS and then an equality is a join.
out = FOREACH (FILTER (CROSS a, c) BY a::k == c::k) GENERATE x, y;

-- A condition that rejects nulls makes an outer join inner.
out = FOREACH (FILTER (JOIN c BY k LEFT, a BY k) BY x > 50) GENERATE x, y;

-- One that accepts them stays above it.
out = FOREACH (FILTER (JOIN c BY k LEFT, a BY k) BY x IS NULL) GENERATE y;

-- So does one that can fail, and any above a LIMIT.
j = JOIN (LIMIT (ORDER c BY y) 5) BY k, a BY k;
out = FOREACH (FILTER j BY y > 1 AND 7 % x > 0) GENERATE x;

-- What every branch of an OR says is tested once.
out = FOREACH (FILTER a BY (k == 1 AND x > 5) OR (x > 5 AND s == 'w2') OR (s == 'w1' AND x > 5)) GENERATE x;

-- A nested FILTER of a GROUP ALL reaches the scan, and the group is still there when no row passes.
out = FOREACH (GROUP c ALL) { none = FILTER c BY y > 99; GENERATE COUNT_STAR(none), SUM(none.k); };

-- Equal datetimes have the same instant, so that is a key; their zones are then compared.
l = FOREACH c GENERATE y, ToDate((long)k) AS t;
r = FOREACH a GENERATE x, ToDate((long)k) AS u;
out = FOREACH (FILTER (CROSS l, r) BY t == u) GENERATE x, y;
