//! The line editor, taught Pig Latin: keys in, the text of whole statements out.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use nu_ansi_term::{Color, Style};
use parking_lot::RwLock;
use pigiron::{Completions, Vocabulary};
use pigiron_syntax::pieces::{Piece, Role, pieces};
use reedline::{
    ColumnarMenu, Completer, CompletionResult, EditCommand, Emacs, Highlighter, KeyCode, KeyModifiers, MenuBuilder,
    Prompt, PromptEditMode, PromptHistorySearch, PromptHistorySearchStatus, Reedline, ReedlineEvent, ReedlineMenu,
    Signal, Span, StyledText, Suggestion, ValidationResult, Validator, default_emacs_keybindings,
};

use super::history::HistoryFile;
use super::{CONTINUATION, PROMPT, is_unfinished};
use crate::wants_colour;

const MENU: &str = "completions";

pub struct Editor {
    lines: Reedline,
    language: Language,
    history: HistoryFile,
}

#[derive(Clone, Default)]
struct Language(Arc<RwLock<Vocabulary>>);

impl Editor {
    pub fn new() -> Self {
        let mut keys = default_emacs_keybindings();
        let complete = ReedlineEvent::UntilFound(vec![ReedlineEvent::Menu(MENU.to_owned()), ReedlineEvent::MenuNext]);
        keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, complete);
        keys.add_binding(KeyModifiers::SHIFT, KeyCode::BackTab, ReedlineEvent::MenuPrevious);
        keys.add_binding(KeyModifiers::ALT, KeyCode::Enter, ReedlineEvent::Edit(vec![EditCommand::InsertNewline]));
        // What Enter becomes when it is typed ahead, while a job runs.
        keys.add_binding(KeyModifiers::CONTROL, KeyCode::Char('j'), ReedlineEvent::Enter);

        let menu = ColumnarMenu::default().with_name(MENU).with_marker(PROMPT).with_text_style(Style::new());
        let (language, history) = (Language::default(), HistoryFile::open());
        let lines = Reedline::create()
            .with_edit_mode(Box::new(Emacs::new(keys)))
            .with_history(Box::new(history.in_memory()))
            .with_validator(Box::new(language.clone()))
            .with_highlighter(Box::new(language.clone()))
            .with_completer(Box::new(language.clone()))
            .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
            .use_bracketed_paste(true)
            .with_quick_completions(true)
            .with_ansi_colors(wants_colour());
        Self { lines, language, history }
    }

    /// `None` after Ctrl-D. Ctrl-C drops what has been typed, and starts again.
    pub fn read(&mut self, vocabulary: Vocabulary) -> io::Result<Option<String>> {
        *self.language.0.write() = vocabulary;
        loop {
            match self.lines.read_line(&self.language)? {
                Signal::Success(text) => {
                    self.history.add(&text);
                    return Ok(Some(text));
                }
                Signal::CtrlD => return Ok(None),
                _ => {}
            }
        }
    }
}

impl Validator for Language {
    fn validate(&self, text: &str) -> ValidationResult {
        if is_unfinished(text, &self.0.read()) { ValidationResult::Incomplete } else { ValidationResult::Complete }
    }
}

impl Highlighter for Language {
    fn highlight(&self, text: &str, _: usize) -> StyledText {
        let (mut styled, mut end) = (StyledText::new(), 0);
        for Piece { role, range, .. } in pieces(text) {
            let style = match role {
                Role::Command | Role::Keyword => Color::Blue.bold(),
                Role::Type => Color::Cyan.normal(),
                Role::Quoted => Color::Green.normal(),
                Role::Number | Role::Parameter => Color::Magenta.normal(),
                Role::Comment => Style::new().dimmed(),
                Role::Argument | Role::Name | Role::Symbol => continue,
            };
            styled.push((Style::new(), text[end..range.start].to_owned()));
            end = range.end;
            styled.push((style, text[range].to_owned()));
        }
        styled.push((Style::new(), text[end..].to_owned()));
        styled
    }
}

impl Completer for Language {
    fn complete(&mut self, text: &str, cursor: usize) -> CompletionResult {
        let Completions { start, mut words } = self.0.read().complete(&text[..cursor]);
        // As in Bash, one Tab adds what all the words share, and the next lists them.
        if let Some(shared) = shared_start(&words).filter(|shared| shared.len() > cursor - start) {
            words = vec![shared.to_owned()];
        }
        let span = Span::new(start, cursor);
        let suggestion = |value| Suggestion { value, span, ..Suggestion::default() };
        CompletionResult::fresh(words.into_iter().map(suggestion).collect::<Vec<_>>())
    }
}

fn shared_start(words: &[String]) -> Option<&str> {
    let first = words.first()?;
    let mut starts = first.char_indices().map(|(at, c)| &first[..at + c.len_utf8()]);
    starts.rfind(|start| words.iter().all(|word| word.starts_with(start)))
}

impl Prompt for Language {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        PROMPT.into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        CONTINUATION.into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        let outcome =
            if matches!(search.status, PromptHistorySearchStatus::Failing) { "no match for" } else { "search" };
        format!("({outcome} `{}`) ", search.term).into()
    }

    fn get_prompt_multiline_color(&self) -> Color {
        Color::Cyan
    }
}
