-- Only the used part of a tuple, a bag or a map goes through the join.
j = JOIN a BY k, c BY k;
out = FOREACH j GENERATE t.p, SUM(b.m), m#'u', y;

-- Positions and casts of an untyped LOAD become typed columns of the scan.
f = FILTER raw BY $1 > 3;
out = FOREACH (GROUP f BY $0) GENERATE group, SUM(f.$1);

-- A cast behind a condition stays there.
out = FOREACH raw GENERATE ($0 == '1' ? (int)$1 : 0);

-- A LIMIT passes the FOREACH and meets the ORDER.
out = LIMIT (FOREACH (ORDER a BY x) GENERATE x + 1) 2;

-- An ORDER before a DISTINCT cannot be seen.
out = DISTINCT (FOREACH (ORDER a BY x) GENERATE s);

-- Only the parts that are read go through a UNION.
out = FOREACH (UNION (FILTER a BY x < 5), (FILTER a BY x > 55)) GENERATE t.p, m#'u';

-- With no schema too.
out = FOREACH (UNION raw, raw) GENERATE (int)$1;
