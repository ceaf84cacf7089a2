//! Contests' results in, an SVG chart out: a panel for each, with a bar for each job's ratio to its fastest peer.

use crate::contest::Results;
use crate::report::Ratio;

const PANEL_WIDTH: f64 = 440.0;
const ROW_HEIGHT: f64 = 15.0;
/// Above the first bar, for the title and the scale.
const TOP: f64 = 62.0;
const TICKS: [f64; 5] = [0.5, 1.0, 2.0, 4.0, 8.0];

pub fn svg(contests: &[Results]) -> String {
    let rows = contests.iter().map(|results| results.jobs.len()).max().unwrap_or(0);
    let (width, height) = (PANEL_WIDTH * contests.len() as f64, TOP + ROW_HEIGHT * (rows + 1) as f64);
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="11">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
    ];
    for (place, results) in contests.iter().enumerate() {
        lines.push(format!(r#"<g transform="translate({})">"#, PANEL_WIDTH * place as f64));
        lines.extend(panel(results));
        lines.push("</g>".to_owned());
    }
    lines.join("\n") + "\n</svg>\n"
}

/// The scale is logarithmic, so that twice as slow is as long a bar as twice as fast.
fn position(ratio: f64) -> f64 {
    (200.0 + 56.0 * ratio.log2().clamp(-1.1, 3.5)).round()
}

fn text(x: f64, y: f64, style: &str, content: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" {style}>{content}</text>"#)
}

fn panel(results: &Results) -> Vec<String> {
    let ratio = &Ratio::FASTEST_PEER;
    let mut bars: Vec<_> = results.jobs.iter().filter_map(|job| Some((ratio.of(job)?, &job.name))).collect();
    bars.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mean = ratio.mean(results).map(|mean| format!(": {mean:.2}x in geometric mean")).unwrap_or_default();
    let mut lines = vec![
        text(10.0, 20.0, r#"font-size="13" font-weight="bold""#, &results.title),
        text(10.0, 36.0, r#"fill="dimgray""#, &format!("{}{mean}", ratio.heading)),
    ];
    let bottom = TOP + ROW_HEIGHT * bars.len() as f64;
    for tick in TICKS {
        let (x, colour) = (position(tick), if tick == 1.0 { "black" } else { "gainsboro" });
        lines.push(format!(r#"<path d="M{x} {TOP}V{bottom}" stroke="{colour}"/>"#));
        lines.push(text(x, TOP - 6.0, r#"text-anchor="middle" fill="dimgray""#, &format!("{tick}x")));
    }
    for (row, (value, name)) in bars.into_iter().enumerate() {
        let (middle, even, end) = (TOP + ROW_HEIGHT * (row as f64 + 0.5), position(1.0), position(value));
        let colour = if value < 1.0 { "chocolate" } else { "steelblue" };
        lines.push(text(132.0, middle + 4.0, r#"text-anchor="end""#, name));
        lines.push(format!(r#"<path d="M{even} {middle}H{end}" stroke="{colour}" stroke-width="11"/>"#));
        lines.push(text(end.max(even) + 4.0, middle + 4.0, r#"fill="dimgray""#, &format!("{value:.2}")));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Engine::{Pigiron, Polars};
    use crate::report::tests::job;

    #[test]
    fn a_win_and_a_loss_by_the_same_factor_are_equal_bars_on_either_side() {
        let jobs = vec![job("loss", &[(Pigiron, 2.0), (Polars, 1.0)]), job("win", &[(Pigiron, 1.0), (Polars, 2.0)])];
        let chart = svg(&[Results { title: String::new(), runs: 1, whole_process: false, engines: [].into(), jobs }]);
        assert!(chart.contains(r#"<path d="M200 69.5H256" stroke="steelblue""#), "{chart}");
        assert!(chart.contains(r#"<path d="M200 84.5H144" stroke="chocolate""#), "{chart}");
    }
}
