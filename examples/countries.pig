-- How long the readers of each country stay.
%default least 5

visits = LOAD 'examples/visits.tsv'
    AS (user:chararray, page:chararray, seconds:int);
users = LOAD 'examples/users.csv' USING Csv();

stayed = FILTER visits BY seconds >= $least;
known = JOIN stayed BY user, users BY user;

grouped = GROUP known BY country;
countries = FOREACH grouped GENERATE
    group AS country,
    COUNT(known) AS visits,
    SUM(known.seconds) AS seconds;

STORE countries INTO 'countries';
