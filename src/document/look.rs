//! Colours and fonts, in the two spellings that the app has for them: CSS and plist keys.

use super::rich_text;
use super::value::{Dict, Value, dict};

/// Red, green, blue and opacity, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour([f64; 4]);

impl Colour {
    pub const WHITE: Self = Self::rgb(0xffffff);
    pub const BLACK: Self = Self::rgb(0);

    pub const fn rgb(hex: u32) -> Self {
        let [_, r, g, b] = hex.to_be_bytes();
        Self([r as f64 / 255.0, g as f64 / 255.0, b as f64 / 255.0, 1.0])
    }

    /// Reads `#rrggbb`.
    pub fn from_hex(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        let is_hex = digits.len() == 6 && digits.bytes().all(|b| b.is_ascii_hexdigit());
        u32::from_str_radix(digits, 16).ok().filter(|_| is_hex).map(Self::rgb)
    }

    pub fn hex(self) -> String {
        let [r, g, b] = self.bytes();
        format!("#{r:02x}{g:02x}{b:02x}")
    }

    pub fn is_transparent(self) -> bool {
        self.0[3] < 0.1
    }

    /// The contrast ratio of WCAG, from 1 to 21, with the usual gamma for its curve.
    pub fn contrast(self, other: Self) -> f64 {
        let luminance = |Self([r, g, b, _]): Self| {
            0.05 + 0.2126 * r.powf(2.2) + 0.7152 * g.powf(2.2) + 0.0722 * b.powf(2.2)
        };
        let ratio = luminance(self) / luminance(other);
        ratio.max(1.0 / ratio)
    }

    /// This colour if text in it can be read on `background`, or else black or white.
    pub fn legible_on(self, background: Self) -> Self {
        if self.contrast(background) >= 2.5 {
            self
        } else if Self::BLACK.contrast(background) > 6.0 {
            Self::rgb(0x1d1d1f)
        } else {
            Self::WHITE
        }
    }

    fn bytes(self) -> [u8; 3] {
        [0, 1, 2].map(|channel| (self.0[channel] * 255.0).round() as u8)
    }

    pub(super) fn from_value(value: &Value) -> Option<Self> {
        value.as_numbers().map(|channels| Self(channels.map(|c: f64| c.clamp(0.0, 1.0))))
    }

    fn from_css(css: &str) -> Option<Self> {
        let numbers = css.strip_prefix("rgba(")?.strip_suffix(')')?;
        let [r, g, b, a] = Value::from(numbers).as_numbers()?;
        Some(Self([r / 255.0, g / 255.0, b / 255.0, a].map(|c| c.clamp(0.0, 1.0))))
    }
}

impl From<Colour> for Value {
    fn from(Colour([r, g, b, a]): Colour) -> Self {
        format!("{{{r:.6}, {g:.6}, {b:.6}, {a:.6}}}").as_str().into()
    }
}

const ALIGNMENTS: [&str; 3] = ["left", "center", "right"];

/// The style of a text as a whole: what an empty title remembers and a new node takes over.
#[derive(Clone, Debug)]
pub struct Look {
    pub colour: Colour,
    pub size: f64,
    pub family: String,
    pub postscript_name: String,
    pub bold: bool,
    pub italic: bool,
    /// An index into [`ALIGNMENTS`]. Notes have none.
    pub alignment: Option<usize>,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            colour: Colour::rgb(0x2b2f36),
            size: 18.0,
            family: "Helvetica Neue".into(),
            postscript_name: "HelveticaNeue".into(),
            bold: false,
            italic: false,
            alignment: Some(0),
        }
    }
}

impl Look {
    /// The look of most of a title or a label.
    pub fn of(title: &Dict) -> Self {
        let mut look = Self::default();
        match (title.text("text").unwrap_or_default(), title.dict("fontStyle")) {
            ("", Some(font_style)) => look.read_font_style(font_style),
            (html, _) => rich_text::main_styles(html).for_each(|css| look.read_css(css)),
        }
        look.size = look.size.clamp(1.0, 500.0);
        look
    }

    /// The look of a new note. The app shows notes on a light card.
    pub fn for_notes() -> Self {
        Self { colour: Colour::BLACK, size: 15.0, alignment: None, ..Self::default() }
    }

    fn read_font_style(&mut self, style: &Dict) {
        self.colour = style.get("color").and_then(Colour::from_value).unwrap_or(self.colour);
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
                "color" => self.colour = Colour::from_css(value).unwrap_or(self.colour),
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
