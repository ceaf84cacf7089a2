"""The Polars forms of the jobs in `everyday.toml`."""

import polars as pl
from polars import col

from peers.polars import Inputs


def word_count(data: Inputs) -> pl.LazyFrame:
    return data["prose"].select(col("line").str.split(" ").explode()).group_by("line").len()


def parse_logs(data: Inputs) -> pl.LazyFrame:
    pattern = r'^\S+ \S+ \S+ \[([^\]]+)\] "(\S+) \S+ [^"]*" ([0-9]{3}) ([0-9]+) '
    parts = data["access_log"].select(col("line").str.extract_groups(pattern)).unnest("line").drop_nulls("1")
    hour = col("1").str.to_datetime("%d/%b/%Y:%H:%M:%S %z").dt.hour()
    return parts.group_by(hour, "2", "3").agg(pl.len(), col("4").cast(pl.Int64).sum())


def slow_events(events: pl.LazyFrame, *keys: str | pl.Expr) -> pl.LazyFrame:
    return events.filter(col("e_millis") > 200).group_by(keys).agg(pl.len(), pl.mean("e_millis"), pl.max("e_url"))


def json_lines(data: Inputs) -> pl.LazyFrame:
    return slow_events(data["json_events"], "e_country", "e_kind")


def quoted_csv(data: Inputs) -> pl.LazyFrame:
    return slow_events(data["csv_events"], "e_kind", col("e_note").str.len_bytes())


def gzip_input(data: Inputs) -> pl.LazyFrame:
    return data["zipped_events"].group_by("e_country", "e_kind").agg(pl.len(), pl.max("e_millis"))


def without_schema(data: Inputs) -> pl.LazyFrame:
    slow = data["events"].filter(col("e_millis") > 200, col("e_kind") != "error")
    return slow.group_by("e_url").agg(pl.len(), pl.sum("e_millis"))


def sort_and_store(data: Inputs) -> pl.LazyFrame:
    return data["events"].sort("e_url", "e_time")


def filter_and_store(data: Inputs) -> pl.LazyFrame:
    wanted = data["events"].filter(col("e_kind") != "error", col("e_millis").is_not_null())
    return wanted.select(
        "e_id",
        col("e_user").str.to_uppercase(),
        ("https://example.com" + col("e_url")).alias("url"),
        col("e_token").str.slice(0, 8),
        col("e_millis") / 1000,
        pl.when(col("e_millis") > 500).then(pl.lit("slow")).otherwise(pl.lit("fast")),
    )


def unique_keys(data: Inputs) -> pl.LazyFrame:
    return data["events"].group_by("e_token").agg(pl.len(), pl.max("e_time"))


def distinct_per_key(data: Inputs) -> pl.LazyFrame:
    pairs = data["events"].group_by("e_url", "e_user").len()
    return pairs.group_by("e_url").agg(pl.count("e_user"), pl.sum("len"))


def top_3_per_key(data: Inputs) -> pl.LazyFrame:
    slowest = col("e_millis", "e_id").top_k_by(["e_millis", "e_id"], 3)
    return data["events"].drop_nulls("e_millis").group_by("e_user").agg(slowest).explode("e_millis", "e_id")


def anti_join(data: Inputs) -> pl.LazyFrame:
    purchases = data["events"].filter(col("e_kind") == "purchase")
    unpaid = purchases.join(data["payments"], left_on="e_token", right_on="p_token", how="anti")
    return unpaid.select("e_id", "e_user", "e_amount")


def text_join(data: Inputs) -> pl.LazyFrame:
    joined = data.join(data["payments"], data["events"], p_token="e_token")
    return joined.select("e_id", "e_user", "p_method", "p_cents")


def sessions(data: Inputs) -> pl.LazyFrame:
    times = data["events"].drop_nulls("e_user").group_by("e_user").agg(col("e_time").sort())
    steps = times.with_columns(gap=col("e_time").list.diff()).explode("e_time", "gap")
    return steps.filter((col("gap") > 1800).fill_null(True)).group_by("e_user").agg(pl.len(), pl.max("e_time"))


def maps_and_bags(data: Inputs) -> pl.LazyFrame:
    counted = data["views"].select(
        language=col("v_info").str.extract("language#([^,]*)"),
        links=col("v_links").str.count_matches("(", literal=True),
        adverts=col("v_links").str.count_matches("kind#advert", literal=True),
    )
    return counted.group_by("language").sum()


def three_stores(data: Inputs) -> pl.LazyFrame:
    kind = col("e_kind")
    detail = pl.when(kind == "purchase").then("e_user").when(kind == "error").then("e_url").otherwise("e_country")
    return data["events"].filter(kind.is_in(["purchase", "error", "click"])).select("e_id", "e_time", detail)
