-- A FOREACH between two joins moves above them.
j = FOREACH (JOIN a BY k, c BY k) GENERATE x + y AS total, x * 2 AS twice;
out = FOREACH (JOIN j BY twice, (FOREACH c GENERATE y AS z) BY z) GENERATE total;

-- It stays if the next key would come from both its inputs.
j = FOREACH (JOIN a BY k, c BY k) GENERATE x, x + y AS total;
out = FOREACH (JOIN j BY total, (FOREACH c GENERATE y AS z) BY z) GENERATE x;

-- And if it can fail.
j = FOREACH (JOIN a BY k, c BY k) GENERATE x, y % (x + 1) AS rest;
out = FOREACH (JOIN j BY x, (FOREACH c GENERATE y AS z) BY z) GENERATE rest;
