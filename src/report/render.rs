//! Filling in templates, so that text from the user stays text.

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};

/// Values are escaped if `name` ends in `.html`. Markdown takes them through `span`, `block` or `prose`.
pub fn render(name: &str, template: &str, data: impl Into<Value>) -> String {
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build();
    let mut environment = Environment::new();
    environment.set_syntax(syntax.expect("the syntax is valid"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_global(
        "style",
        Value::from_safe_string(include_str!("templates/style.css").into()),
    );
    environment.add_filter("counted", counted);
    environment.add_filter("span", code_span);
    environment.add_filter("block", code_block);
    environment.add_filter("prose", prose);
    environment.add_filter("brief", brief);
    environment.add_filter("head", head);
    environment.add_filter("ends", ends);
    let text = environment
        .render_named_str(name, template, data)
        .expect("the template fits its data");
    // An escaped slash protects nothing, and hides paths from grep.
    printable(&if name.ends_with(".html") {
        text.replace("&#x2f;", "/")
    } else {
        text
    })
}

fn counted(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One line of at most about this many bytes.
fn brief(text: &str, most: usize) -> String {
    let text = printable(text).replace('\n', " ");
    match text.len() > most {
        true => format!("{}…", &text[..text.floor_char_boundary(most)]),
        false => text,
    }
}

/// The whole lines in the first bytes, and where to find the rest.
fn head(text: &str, most: usize, file: Option<&str>) -> String {
    if text.len() <= most {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(most)];
    let start = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
    format!(
        "{start}\n[cut here; {} has more]",
        file.unwrap_or(super::PAGE)
    )
}

/// Both ends of a long text, since a failure may be told at either.
fn ends(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.into();
    }
    let [head, tail] = [most / 2, text.len() - most / 2].map(|at| text.floor_char_boundary(at));
    format!("{}\n[...]\n{}", &text[..head], &text[tail..])
}

/// Within a line of Markdown, with nothing left that could start markup, a link or a mention.
fn prose(text: &str) -> String {
    const LONGEST: usize = 1000;
    let mut escaped = String::new();
    for c in brief(text, LONGEST).chars() {
        match c {
            '<' => escaped += "&lt;",
            // An escape alone does not keep an issue tracker from notifying whoever has that name.
            '@' | '#' => escaped.extend([c, '\u{200B}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '&' | '~' | '$' | '|' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// More backticks than any run in the text, so that nothing in it can close them.
fn backticks(text: &str, at_least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .fold(at_least, usize::max),
    )
}

fn code_span(text: &str) -> String {
    const LONGEST: usize = 1000;
    let text = brief(text, LONGEST);
    let ticks = backticks(&text, 1);
    let gap = if ticks.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{ticks}{gap}{text}{gap}{ticks}")
}

fn code_block(text: &str, language: &str) -> String {
    let text = printable(text);
    let fence = backticks(&text, 3);
    format!(
        "{fence}{language}\n{}\n{fence}",
        text.trim_end_matches('\n')
    )
}

/// Drops a terminal's colours and carriage returns, and shows other control characters as symbols.
fn printable(text: &str) -> String {
    const SYMBOLS: u32 = 0x2400;
    let (mut shown, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest
        .bytes()
        .position(|byte| byte < b' ' && byte != b'\n' && byte != b'\t')
    {
        let (control, after) = (rest.as_bytes()[at], &rest[at + 1..]);
        let parameters = after.strip_prefix('[').filter(|_| control == 0x1b);
        let after_colour = parameters.and_then(|it| {
            it.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
                .strip_prefix(['m', 'K'])
        });
        shown.push_str(&rest[..at]);
        if after_colour.is_none() && control != b'\r' {
            shown.extend(char::from_u32(SYMBOLS + u32::from(control)));
        }
        rest = after_colour.unwrap_or(after);
    }
    shown + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text_in_html() {
        let page = render(
            "a.html",
            "<p title=\"{{ it }}\">",
            minijinja::context!(it => "\"></p>&#x2f;"),
        );
        assert_eq!(page, "<p title=\"&quot;&gt;&lt;/p&gt;&amp;#x2f;\">");
    }

    #[test]
    fn backticks_cannot_close_markdown_code() {
        assert_eq!(code_span("`a``\n# b"), "``` `a`` # b ```");
        assert_eq!(code_block("```\n<b>", "text"), "````text\n```\n<b>\n````");
        // Taking out the colour joins two runs.
        assert_eq!(code_block("``\x1b[0m`", ""), "````\n```\n````");
    }

    #[test]
    fn markup_stays_text_in_markdown_prose() {
        assert_eq!(prose("<b>*[a](b)\n`"), r"&lt;b>\*\[a\](b) \`");
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        assert_eq!(head("é\néé\n", 6, Some("a")), "é\n[cut here; a has more]");
        assert_eq!(ends("éééé", 6), "é\n[...]\néé");
        assert_eq!(brief("éé", 3), "é…");
    }

    #[test]
    fn control_characters_do_not_reach_the_reader() {
        assert_eq!(
            printable("\x1b[1;31merror\x1b[0m:\r\n\0\x1b[2J\té"),
            "error:\n␀␛[2J\té"
        );
    }
}
