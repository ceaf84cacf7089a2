"""PageRank: runs one Pig script again and again, until the ranks stop changing.

    pigiron examples/pagerank.py examples/links.tsv ranks

Each line of the input is a page and a page that it links to. This runs on Jython and on Python 3.
"""

import sys

from org.apache.pig.scripting import Pig

DAMPING = 0.85
TOLERANCE = 0.001
MOST_ROUNDS = 50

START = Pig.compile("""
links = LOAD '$links' AS (page:chararray, target:chararray);
ends  = FOREACH links GENERATE FLATTEN(TOBAG(page, target)) AS page;
names = DISTINCT ends;
both  = COGROUP names BY page, links BY page;
pages = FOREACH both GENERATE group AS page, 1.0 AS rank, links.target AS targets;
STORE pages INTO '$next/pages';
""")

ROUND = Pig.compile("""
before  = LOAD '$last/pages' AS (page:chararray, rank:double, targets:{(target:chararray)});
linking = FILTER before BY NOT IsEmpty(targets);
shares  = FOREACH linking GENERATE FLATTEN(targets), rank / COUNT(targets) AS share;
both    = COGROUP before BY page INNER, shares BY target;
ranked  = FOREACH both GENERATE
              FLATTEN(before),
              1 - $damping + $damping * (IsEmpty(shares) ? 0.0 : SUM(shares.share)) AS new_rank;
pages   = FOREACH ranked GENERATE page, new_rank AS rank, targets;
changes = FOREACH ranked GENERATE ABS(new_rank - rank);
largest = FOREACH (GROUP changes ALL) GENERATE MAX(changes);
STORE pages INTO '$next/pages';
STORE largest INTO '$next/change';
""")

FINISH = Pig.compile("""
pages = LOAD '$last/pages' AS (page:chararray, rank:double);
ranks = FOREACH pages GENERATE page, ROUND_TO(rank, 2) AS rank;
best  = ORDER ranks BY rank DESC, page;
STORE best INTO '$output';
""")

links, output = sys.argv[1:]
work = output + ".rounds"
if not START.bind({"links": links, "next": work + "/0"}).runSingle().isSuccessful():
    sys.exit("cannot read the links")

for number in range(1, MOST_ROUNDS + 1):
    folders = {"last": work + "/" + str(number - 1), "next": work + "/" + str(number)}
    stats = ROUND.bind(dict(folders, damping=DAMPING)).runSingle()
    if not stats.isSuccessful():
        sys.exit("a round has failed")
    if float(str(stats.result("largest").iterator().next().get(0))) < TOLERANCE:
        break

stats = FINISH.bind({"last": folders["next"], "output": output}).runSingle()
for row in stats.result("best").iterator():
    print(row.toDelimitedString(" "))
Pig.fs("rm -r " + work)
