//! Typed rows in, a box of text for people to read out. Nothing in the data can move the cursor or break a line.

use comfy_table::{CellAlignment, Table, TableComponent, presets};
use console::Style;
use pigiron_data::{Field, Type, Value};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Columns are left out rather than cut narrower than this.
const NARROWEST: usize = 12;
/// What each column takes besides its text: a space on each side, and a border.
const MARGIN: usize = 3;
const ELLIPSIS: &str = "…";
/// Stands for a border until the cells have their styles. No harmless text has it.
const BORDER: char = '\u{1f}';

/// What the place where text goes can show. The default is for a pipe or a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub width: Option<usize>,
    pub colour: bool,
}

impl Look {
    pub(crate) fn dim(self, text: &str) -> String {
        self.styled(text, Style::new().dim())
    }

    pub(crate) fn bold(self, text: &str) -> String {
        self.styled(text, Style::new().bold())
    }

    fn styled(self, text: &str, style: Style) -> String {
        style.force_styling(self.colour).apply_to(text).to_string()
    }
}

pub(crate) enum Line {
    /// The mark is a short remark to the right of the box, or empty.
    Row { values: Vec<Value>, mark: String },
    /// Stands for rows that are left out.
    Gap,
}

pub(crate) struct Drawn {
    pub text: String,
    pub hidden_columns: usize,
}

#[derive(Clone, Copy)]
enum Ink {
    Plain,
    Bold,
    Dim,
}

struct Column {
    /// Its name, its type, and then one for each line.
    cells: Vec<(String, Ink)>,
    is_numeric: bool,
    width: usize,
}

/// With no `fields`, rows have any length, and columns go by their positions.
pub(crate) fn draw(fields: Option<&[Field]>, lines: &[Line], look: Look) -> Drawn {
    let rows = || {
        lines.iter().map(|line| match line {
            Line::Row { values, mark } => (values.len(), mark.as_str()),
            Line::Gap => (0, ""),
        })
    };
    let count = fields.map_or_else(|| rows().map(|(length, _)| length).max().unwrap_or(0), <[Field]>::len);
    let column = |position: usize| Column::of(position, fields.and_then(|fields| fields.get(position)), lines);
    let marks = rows().map(|(_, mark)| if mark.is_empty() { 0 } else { 1 + mark.width() }).max().unwrap_or(0);
    let (columns, hidden_columns) = match look.width {
        Some(width) => fit(count.max(1), column, width.saturating_sub(marks + 1)),
        None => ((0..count.max(1)).map(column).collect(), 0),
    };

    let mut marks = ["", ""].into_iter().chain(rows().map(|(_, mark)| mark)).enumerate();
    let mut text = String::new();
    for line in frame(&columns).lines() {
        let Some(((index, mark), cells)) = line.strip_prefix(BORDER).and_then(|cells| Some((marks.next()?, cells)))
        else {
            text += &(look.dim(&line) + "\n");
            continue;
        };
        for (cell, column) in cells.split(BORDER).zip(&columns) {
            text += &look.dim("│");
            text += &match column.cells[index].1 {
                Ink::Plain => cell.to_owned(),
                Ink::Bold => look.bold(cell),
                Ink::Dim => look.dim(cell),
            };
        }
        text += &(look.dim(format!("│ {mark}").trim_end()) + "\n");
    }
    Drawn { text, hidden_columns }
}

/// The text with escapes in place of the characters that a terminal would obey or hide.
pub fn harmless(text: &str) -> String {
    let is_unseen = |c| matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}');
    let rearranges = |c| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' | '\n' | '\r' => shown.extend(c.escape_default()),
            _ if c.is_control() || is_unseen(c) || rearranges(c) => shown += &format!("\\u{:04x}", u32::from(c)),
            _ => shown.push(c),
        }
    }
    shown
}

impl Column {
    fn of(position: usize, field: Option<&Field>, lines: &[Line]) -> Self {
        let name = field.and_then(|field| field.name.as_deref()).map_or_else(|| format!("${position}"), harmless);
        let ty = field.map_or(&Type::ByteArray, |field| &field.ty);
        let cell = |line: &Line| match line {
            Line::Gap => ("·".to_owned(), Ink::Dim),
            Line::Row { values, .. } => match values.get(position) {
                None => (String::new(), Ink::Plain),
                Some(Value::Null) => ("null".to_owned(), Ink::Dim),
                Some(value) => (harmless(&value.to_string()), Ink::Plain),
            },
        };
        let heading = [(name, Ink::Bold), (ty.keyword().to_owned(), Ink::Dim)];
        Self::new(heading.into_iter().chain(lines.iter().map(cell)).collect(), ty.is_numeric())
    }

    fn new(cells: Vec<(String, Ink)>, is_numeric: bool) -> Self {
        Self { width: cells.iter().map(|(text, _)| text.width()).max().unwrap_or(0), cells, is_numeric }
    }

    /// A number is never cut if it fits at all, as its last digits may be an exponent.
    fn least_width(&self) -> usize {
        if self.is_numeric { self.width } else { self.width.min(NARROWEST.max(self.cells[0].0.width())) }
    }
}

/// As many columns as fit in `room`, taken in turn from both ends, and how many that leaves out.
fn fit(count: usize, column: impl Fn(usize) -> Column, room: usize) -> (Vec<Column>, usize) {
    let (mut left, mut right, mut used) = (Vec::<Column>::new(), Vec::new(), 0);
    for taken in 0..count {
        let is_left = taken % 2 == 0;
        let next = column(if is_left { left.len() } else { count - 1 - right.len() });
        used += next.least_width() + MARGIN;
        let for_the_rest = if taken + 1 < count { ELLIPSIS.width() + MARGIN } else { 0 };
        if taken > 0 && used + for_the_rest > room {
            break;
        }
        if is_left { &mut left } else { &mut right }.push(next);
    }
    let (hidden, height) = (count - left.len() - right.len(), left.first().map_or(0, |first| first.cells.len()));
    left.extend((hidden > 0).then(|| Column::new(vec![(ELLIPSIS.to_owned(), Ink::Dim); height], false)));
    left.extend(right.into_iter().rev());

    // The widest give way first.
    let within = |column: &Column, cap: usize| column.width.min(cap.max(column.least_width()));
    let fits = |cap: &usize| left.iter().map(|column| within(column, *cap) + MARGIN).sum::<usize>() <= room;
    let cap = (1..=room).rev().find(fits);
    let only = room.saturating_sub(MARGIN * left.len() + left.len() - 1).max(1);
    for column in &mut left {
        column.width = cap.map_or(column.width.min(only), |cap| within(column, cap));
    }
    (left, hidden)
}

fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = ELLIPSIS.width();
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used <= width
    };
    text.graphemes(true).take_while(fits).chain([ELLIPSIS]).collect()
}

fn frame(columns: &[Column]) -> Table {
    let line = |index: usize| columns.iter().map(move |column| cut(&column.cells[index].0, column.width));
    let mut table = Table::new();
    table.load_preset(presets::UTF8_FULL_CONDENSED);
    for (part, character) in [
        (TableComponent::LeftBorder, BORDER),
        (TableComponent::VerticalLines, BORDER),
        (TableComponent::RightBorder, BORDER),
        (TableComponent::LeftHeaderIntersection, '├'),
        (TableComponent::HeaderLines, '─'),
        (TableComponent::MiddleHeaderIntersections, '┼'),
        (TableComponent::RightHeaderIntersection, '┤'),
    ] {
        table.set_style(part, character);
    }
    table.set_header(line(0).zip(line(1)).map(|(name, ty)| format!("{name}\n{ty}")));
    table.add_rows((2..columns.first().map_or(0, |first| first.cells.len())).map(line));
    for (drawn, _) in table.column_iter_mut().zip(columns).filter(|(_, column)| column.is_numeric) {
        drawn.set_cell_alignment(CellAlignment::Right);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(values: impl IntoIterator<Item = Value>) -> Line {
        Line::Row { values: values.into_iter().collect(), mark: String::new() }
    }

    fn text(text: &str) -> Value {
        Value::CharArray(text.to_owned())
    }

    #[test]
    fn wide_and_harmful_characters_stay_in_their_cells() {
        let fields = [Field::named("name", Type::CharArray), Field::unnamed(Type::Int)];
        let lines = [
            row([text("豚の鼻"), Value::Int(7)]),
            Line::Gap,
            row([text("\u{1b}[2J\n\u{1f}"), Value::Null]),
            Line::Row { values: vec![text("a│b"), Value::Int(-12)], mark: "made up".to_owned() },
        ];
        let expected = r"┌───────────────────┬──────┐
│ name              │   $1 │
│ chararray         │  int │
├───────────────────┼──────┤
│ 豚の鼻            │    7 │
│ ·                 │    · │
│ \u001b[2J\n\u001f │ null │
│ a│b               │  -12 │ made up
└───────────────────┴──────┘
";
        assert_eq!(draw(Some(&fields), &lines, Look::default()).text, expected);
    }

    #[test]
    fn a_table_fits_any_width() {
        let long = ["豚".repeat(40), "e\u{301}".repeat(30), "x".repeat(70_000), String::new()];
        for count in 0..12 {
            let lines = [row(long.iter().cycle().take(count).map(|cell| text(cell))), row([])];
            for width in (9..130).step_by(5) {
                let drawn = draw(None, &lines, Look { width: Some(width), colour: false });
                let widths: Vec<_> = drawn.text.lines().map(UnicodeWidthStr::width).collect();
                assert!(widths.iter().all(|line| *line == widths[0] && *line <= width), "{width}:\n{}", drawn.text);
            }
        }
    }
}
