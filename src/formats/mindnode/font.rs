//! Colours and fonts, in the two spellings that the app has for them: CSS and plist keys.

use super::rich_text;
use crate::document::Colour;
use crate::document::colour::INK;
use crate::document::slots::{Dict, Value, dict};

/// Reads a colour as a plist has it.
pub fn colour_of(value: &Value) -> Option<Colour> {
    value.as_numbers().map(|channels| Colour(channels.map(|c: f64| c.clamp(0.0, 1.0))))
}

fn css_colour(css: &str) -> Option<Colour> {
    let numbers = css.strip_prefix("rgba(")?.strip_suffix(')')?;
    let [r, g, b, a] = Value::from(numbers).as_numbers()?;
    Some(Colour([r / 255.0, g / 255.0, b / 255.0, a].map(|c| c.clamp(0.0, 1.0))))
}

impl From<Colour> for Value {
    fn from(Colour([r, g, b, a]): Colour) -> Self {
        format!("{{{r:.6}, {g:.6}, {b:.6}, {a:.6}}}").as_str().into()
    }
}

const ALIGNMENTS: [&str; 3] = ["left", "center", "right"];

/// The style of a text as a whole: what an empty title remembers and a new node takes over.
#[derive(Clone, Debug)]
pub struct Font {
    pub colour: Colour,
    pub size: f64,
    pub family: String,
    pub postscript_name: String,
    pub bold: bool,
    pub italic: bool,
    /// An index into [`ALIGNMENTS`]. Notes have none.
    pub alignment: Option<usize>,
}

impl Default for Font {
    fn default() -> Self {
        Self {
            colour: INK,
            size: 18.0,
            family: "Helvetica Neue".into(),
            postscript_name: "HelveticaNeue".into(),
            bold: false,
            italic: false,
            alignment: Some(0),
        }
    }
}

impl Font {
    /// The look of most of a title or a label.
    pub fn of(title: &Dict) -> Self {
        let mut font = Self::default();
        match (title.text("text").unwrap_or_default(), title.dict("fontStyle")) {
            ("", Some(font_style)) => font.read_font_style(font_style),
            (html, _) => rich_text::main_styles(html).for_each(|css| font.read_css(css)),
        }
        font.size = font.size.clamp(1.0, 500.0);
        font
    }

    /// The look that this CSS gives, outermost first.
    pub fn of_styles<'a>(styles: impl Iterator<Item = &'a str>) -> Self {
        let mut font = Self::default();
        styles.for_each(|css| font.read_css(css));
        font
    }

    /// The look of a new note. The app shows notes on a light card.
    pub fn for_notes() -> Self {
        Self { colour: Colour::BLACK, size: 15.0, alignment: None, ..Self::default() }
    }

    fn read_font_style(&mut self, style: &Dict) {
        self.colour = style.get("color").and_then(colour_of).unwrap_or(self.colour);
        self.size = style.get("fontSize").and_then(Value::as_real).unwrap_or(self.size);
        self.bold = style.get("bold") == Some(&true.into());
        self.italic = style.get("italic") == Some(&true.into());
        let alignment = style.get("alignment").and_then(Value::as_int);
        self.alignment =
            Some(alignment.filter(|index| (0..3).contains(index)).unwrap_or(0) as usize);
        if let Some(name) = style.text("fontName") {
            self.postscript_name = font_name(name);
            self.family = family_of(&self.postscript_name);
        }
    }

    fn read_css(&mut self, css: &str) {
        for (property, value) in css.split(';').filter_map(|rule| rule.split_once(':')) {
            let value = value.trim();
            match property.trim() {
                "color" => self.colour = css_colour(value).unwrap_or(self.colour),
                "text-align" => {
                    self.alignment = ALIGNMENTS.iter().position(|name| *name == value).or(Some(0));
                }
                "-cocoa-font-postscriptname" => self.postscript_name = font_name(value),
                "font" => {
                    let Some((before, family)) = value.split_once("px") else { continue };
                    let size = before.rsplit(' ').next().and_then(|size| size.parse().ok());
                    self.size = size.filter(|size: &f64| size.is_finite()).unwrap_or(self.size);
                    (self.bold, self.italic) = (before.contains("bold"), before.contains("italic"));
                    self.family = font_name(family.split(',').next().unwrap_or_default());
                    self.postscript_name = self.family.replace(' ', "");
                }
                _ => {}
            }
        }
    }

    pub fn css(&self) -> String {
        let Self { size, family, postscript_name, .. } = self;
        let ([r, g, b], opacity) = (self.colour.bytes(), self.colour.0[3]);
        let bold = if self.bold { "bold " } else { "" };
        let italic = if self.italic { "italic " } else { "" };
        let alignment = self.alignment.map(|index| format!("text-align: {}; ", ALIGNMENTS[index]));
        format!(
            "color: rgba({r}, {g}, {b}, {opacity:.6}); font: {bold}{italic}{size}px \"{family}\"; \
             {}-cocoa-font-postscriptname: \"{postscript_name}\"; ",
            alignment.unwrap_or_default()
        )
    }

    pub fn font_style(&self) -> Dict {
        dict![
            "alignment" => self.alignment.unwrap_or(0) as i64,
            "bold" => self.bold,
            "italic" => self.italic,
            "color" => self.colour,
            "fontName" => self.postscript_name.as_str(),
            "fontSize" => self.size,
            "strikethrough" => false,
            "underline" => false,
        ]
    }

    /// A title or a label in this look.
    pub fn title(&self, text: &str, max_width: f64) -> Dict {
        let html = rich_text::edit("", text, &self.css());
        let mut title =
            dict!["text" => html.as_str(), "maxWidth" => max_width, "allowToShrinkWidth" => true];
        title.set_or_remove("fontStyle", html.is_empty().then(|| self.font_style().into()));
        title
    }
}

/// A font's name without anything that could end the attribute or the rule that it goes into.
fn font_name(text: &str) -> String {
    text.trim().chars().filter(|c| !c.is_control() && !"\"'<>&;".contains(*c)).collect()
}

/// `fontStyle` has only the PostScript name, which is also what the app picks the font by.
fn family_of(postscript_name: &str) -> String {
    let stem = postscript_name.split('-').next().unwrap_or_default();
    let mut family = String::new();
    for c in stem.trim_end_matches("MT").trim_end_matches("PS").chars() {
        if c.is_uppercase() && family.ends_with(char::is_lowercase) {
            family.push(' ');
        }
        family.push(c);
    }
    family.replace("Ping Fang", "PingFang")
}

/// The same CSS in the plain, bold or italic face of its font.
pub fn with_face(css: &str, is_bold: bool, is_italic: bool) -> String {
    /// The usual families, by the PostScript names of their plain, bold, italic and bold italic faces.
    const FACES: [(&str, [&str; 4]); 4] = [
        (
            "Helvetica Neue",
            [
                "HelveticaNeue",
                "HelveticaNeue-Bold",
                "HelveticaNeue-Italic",
                "HelveticaNeue-BoldItalic",
            ],
        ),
        (
            "Helvetica",
            ["Helvetica", "Helvetica-Bold", "Helvetica-Oblique", "Helvetica-BoldOblique"],
        ),
        ("Arial", ["ArialMT", "Arial-BoldMT", "Arial-ItalicMT", "Arial-BoldItalicMT"]),
        ("PingFang SC", ["PingFangSC-Regular", "PingFangSC-Semibold", "", ""]),
    ];
    let Font { bold, italic, size, family, .. } = Font::of_styles([css].into_iter());
    if (bold, italic) == (is_bold, is_italic) {
        return css.into();
    }
    let faces = FACES.iter().find(|(known, _)| *known == family);
    let name =
        faces.map_or("", |(_, names)| names[usize::from(is_bold) + 2 * usize::from(is_italic)]);
    let (bold, italic) =
        (if is_bold { "bold " } else { "" }, if is_italic { "italic " } else { "" });
    let rule = |rule: &str| match rule.split(':').next().map(str::trim) {
        Some("font") => format!("font: {bold}{italic}{size}px \"{family}\"; "),
        // The old name would bring the old face back. Without one, the family and the face remain.
        Some("-cocoa-font-postscriptname") if name.is_empty() => String::new(),
        Some("-cocoa-font-postscriptname") => format!("-cocoa-font-postscriptname: \"{name}\"; "),
        _ => format!("{rule}; "),
    };
    css.split(';').map(str::trim).filter(|rule| !rule.is_empty()).map(rule).collect()
}
