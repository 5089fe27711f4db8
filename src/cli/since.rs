//! The flag `--since`, and the times that people type after it.

use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};

#[derive(clap::Args)]
pub struct Since {
    /// From then on: a time ago such as 10m, 1h or 2d, or a date such as 2027-01-15 or "2027-01-15 17:00"
    #[arg(long, value_name = "WHEN", value_parser = |text: &str| moment(text, &ZonedDateTime::now()))]
    pub since: Option<Timestamp>,
}

/// A date without an offset is in the zone of `now`.
fn moment(text: &str, now: &ZonedDateTime) -> Result<Timestamp, &'static str> {
    let text = text.trim();
    let local = || {
        Some(
            text.replace('/', "-")
                .parse::<DateTime>()
                .ok()?
                .to_zoned_datetime(now.time_zone().clone())
                .ok()?
                .timestamp(),
        )
    };
    let ago = || Some(now.checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp());
    text.parse()
        .ok()
        .or_else(local)
        .or_else(ago)
        .ok_or("it is neither a time ago such as 10m nor a date such as 2027-01-15")
}

#[cfg(test)]
#[test]
fn a_moment_is_a_time_ago_or_a_date_where_the_user_is() {
    let now = "2027-01-15T12:00Z"
        .parse::<Timestamp>()
        .unwrap()
        .to_zoned_datetime(jiff::tz::TimeZone::fixed(jiff::tz::offset(2)));
    let cases = [
        ("10m", "15T11:50"),
        (" 1 hour ago", "15T11:00"),
        ("2d", "13T12:00"),
        ("1h30m", "15T10:30"),
        ("2027-01-14", "13T22:00"),
        ("2027/01/14 17:00", "14T15:00"),
        ("2027-01-14T17:00:00Z", "14T17:00"),
    ];
    for (text, expected) in cases {
        assert_eq!(
            moment(text, &now).unwrap().to_string(),
            format!("2027-01-{expected}:00Z"),
            "{text}"
        );
    }
    assert!(["", "10", "soon", "2027-13-01"].iter().all(|text| moment(text, &now).is_err()));
}
