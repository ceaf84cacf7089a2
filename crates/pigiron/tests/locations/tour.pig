-- Runs unchanged on every file system. $root is a folder that does not exist yet.
fs -mkdir -p $root/in;
fs -put visits.tsv numbers.txt macros.pig library.jar udfs.py $root/in;
REGISTER '$root/in/library.jar';
REGISTER '$root/in/udfs.py' USING python AS my;
IMPORT '$root/in/macros.pig';

visits = LOAD '$root/in/vis*.tsv' AS (user:chararray, seconds:int);
totals = total_by_user(visits);
STORE totals INTO '$root/totals' USING PigStorage(',', '-schema');
again = LOAD '$root/totals' USING PigStorage(',');
ordered = ORDER again BY total DESC PARALLEL 2;
STORE ordered INTO '$root/days/day=2024-01-01/ordered.gz';
STORE ordered INTO '$root/days/day=2024-01-02';
cat $root/days/day=2024-01-02;

days = LOAD '$root/days' AS (user, total:long, day:chararray);
first_day = FILTER days BY day < '2024-01-02' AND my.is_first(day);
DUMP first_day;

numbers = LOAD '$root/in/numbers.txt' AS (number:long);
STORE numbers INTO '$root/columns' USING ParquetStorer();
columns = LOAD '$root/columns' USING ParquetLoader();
sums = FOREACH (GROUP columns ALL) GENERATE COUNT(columns), SUM(columns.number);
STORE sums INTO '$root/days/day=2024-01-02' USING PigStorage('|', '-overwrite true');
mv $root/days/day=2024-01-02 $root/moved;
fs -cp $root/moved $root/copied;
rmf $root/moved;
fs -test -d $root/copied;
fs -cat $root/{moved,copied}/part*;
fs -getmerge $root/totals/part* merged.csv;
