"""The Polars forms of the jobs in `pigmix.toml`."""

import polars as pl
from polars import col

from peers.polars import Inputs


def total(values: pl.Expr) -> pl.Expr:
    """A sum that is null, as Pig's and SQL's are, where there is nothing to add up."""
    return pl.when(values.count() > 0).then(values.sum()).name.keep()


def l01_explode(data: Inputs) -> pl.LazyFrame:
    links = data["views"].select(
        "v_action",
        section=col("v_info").str.extract("section#([^,]*)"),
        link=col("v_links").str.extract_all("target#[^,]*"),
    )
    place = pl.when(col("v_action") == 1).then("section").otherwise(col("link").str.strip_prefix("target#"))
    return links.explode("link").group_by(place).len()


def l02_replicated_join(data: Inputs) -> pl.LazyFrame:
    return data.join(data["power_users"], data["views"], u_name="v_user").select("u_name", "v_revenue", "u_city")


def l03_join(data: Inputs) -> pl.LazyFrame:
    return data.join(l16_ordered_bags(data), data["users"], v_user="u_name").select("v_user", "v_revenue")


def l04_distinct_aggregate(data: Inputs) -> pl.LazyFrame:
    return data["views"].group_by("v_user").agg(pl.n_unique("v_action"))


def l05_anti_join(data: Inputs) -> pl.LazyFrame:
    return data["views"].group_by("v_user").len().join(data["users"], left_on="v_user", right_on="u_name", how="anti")


def l06_large_key(data: Inputs) -> pl.LazyFrame:
    return data["views"].group_by("v_user", "v_query", "v_address", "v_time").agg(total(col("v_seconds")))


def l07_nested_split(data: Inputs) -> pl.LazyFrame:
    time = col("v_time")
    return data["views"].group_by("v_user").agg(morning=(time < 43200).sum(), afternoon=(time >= 43200).sum())


def l08_group_all(data: Inputs) -> pl.LazyFrame:
    return data["views"].select(pl.sum("v_seconds"), pl.mean("v_revenue"))


def l09_order(data: Inputs) -> pl.LazyFrame:
    return data["views"].sort("v_query")


def l10_order_by_several(data: Inputs) -> pl.LazyFrame:
    descending = [False, True, False]
    return data["views"].sort("v_query", "v_revenue", "v_seconds", descending=descending, nulls_last=descending)


def l11_distinct_union(data: Inputs) -> pl.LazyFrame:
    return pl.concat([data["views"].select(name="v_user"), data["wide"].select(name="w_user")]).unique().drop_nulls()


def l12_multi_store(data: Inputs) -> pl.LazyFrame:
    anonymous, visit, seconds = col("v_user").is_null(), col("v_query").is_null(), col("v_seconds")
    kind = pl.when(anonymous).then(pl.lit("query")).when(visit).then(pl.lit("action")).otherwise(pl.lit("user"))
    name = pl.when(anonymous).then("v_query").when(visit).then(col("v_action").cast(pl.String)).otherwise("v_user")
    groups = data["views"].group_by(kind=kind, name=name).agg(user=seconds.max(), query=total(seconds), action=pl.len())
    value = pl.when(col("kind") == "user").then("user").when(col("kind") == "query").then("query").otherwise("action")
    return groups.select("kind", "name", value)


def l13_outer_join(data: Inputs) -> pl.LazyFrame:
    joined = data["views"].join(data["power_users"], left_on="v_user", right_on="u_name", how="left")
    return joined.select("v_user", "v_revenue", "u_phone")


def l14_merge_join(data: Inputs) -> pl.LazyFrame:
    users, views = data["users"], data["sorted_views"]
    if data.joins_as_written:
        users, views = users.set_sorted("u_name"), views.set_sorted("v_user")
    return views.join(users, left_on="v_user", right_on="u_name").select("v_user", "v_revenue", "u_phone")


def l15_several_distincts(data: Inputs) -> pl.LazyFrame:
    sums = (total(col(name).unique()) for name in ("v_revenue", "v_seconds"))
    return data["views"].group_by("v_user").agg(pl.n_unique("v_action"), *sums)


def l16_ordered_bags(data: Inputs) -> pl.LazyFrame:
    return data["views"].group_by("v_user").agg(total(col("v_revenue")))


def l17_wide_key(data: Inputs) -> pl.LazyFrame:
    keys = ["w_user", *(f"w_{number}" for number in range(1, 12))]
    return data["wide"].group_by(keys).agg(pl.sum("w_40", "w_70"), pl.mean("w_100"))
