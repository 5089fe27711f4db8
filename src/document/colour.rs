//! Colours.

/// Red, green, blue and opacity, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour(pub [f64; 4]);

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

    pub fn bytes(self) -> [u8; 3] {
        [0, 1, 2].map(|channel| (self.0[channel] * 255.0).round() as u8)
    }
}

/// The colours of a new map's branches, and of new tags.
pub const PALETTE: [Colour; 6] = [
    Colour::rgb(0x3b82c4),
    Colour::rgb(0xe07a3f),
    Colour::rgb(0x43a074),
    Colour::rgb(0xc2528b),
    Colour::rgb(0x8468c9),
    Colour::rgb(0xc79a1e),
];

/// The colour of text that has none of its own.
pub const INK: Colour = Colour::rgb(0x2b2f36);
